/* What an event has beyond its kind, name and times, by the names that prof events and the exports
 * give it. */
#ifndef PROF_CLI_OUTPUT_DETAILS_H
#define PROF_CLI_OUTPUT_DETAILS_H

#include "json.h"

static inline bool is_switch(const prof_event *event) {
    return event->kind == PROF_EVENT_SWITCH_OUT || event->kind == PROF_EVENT_SWITCH_IN;
}

/* Whether details_of could find anything. It is quick. */
bool has_details(const prof_reader *reader, const prof_event *event);
/* A new object, with all but the arguments. */
json_t *details_of(const prof_reader *reader, const prof_event *event);

/* For a viewer: those and the arguments, the stack, and why it is not whole. NULL if it has none.
 */
json_t *args_and_details_of(const prof_reader *reader, const prof_event *event);

/* Whether the stretch that a switch ends is known. A new thread has recorded nothing as it first
 * gets a core. */
static inline bool ends_known_stretch(const prof_event *event) {
    return event->cause == PROF_CAUSE_NONE ||
           (event->cause == PROF_CAUSE_OPEN && event->thread != PROF_NONE);
}

/* Up to when a thread's state is known, once the capture has been read. */
static inline uint64_t end_of_switches(const prof_reader *reader, uint32_t thread,
                                       uint64_t window_end_ns) {
    const uint64_t exit_ns = prof_reader_thread(reader, thread)->exit_ns;
    return min_u64(min_u64(exit_ns ? exit_ns : UINT64_MAX, window_end_ns),
                   prof_reader_capture(reader)->switches_until_ns);
}

#endif
