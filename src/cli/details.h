/* What an event has beyond its kind, name and times, by the names that prof events and the exports
 * give it. */
#ifndef PROF_CLI_DETAILS_H
#define PROF_CLI_DETAILS_H

#include "json.h"

static inline bool is_switch(const prof_event *event) {
    return event->kind == PROF_EVENT_SWITCH_OUT || event->kind == PROF_EVENT_SWITCH_IN;
}

/* Whether details_of could find anything. It is quick. */
bool has_details(const prof_reader *reader, const prof_event *event);
/* A new object, with all but the arguments. */
json_t *details_of(const prof_reader *reader, const prof_event *event);

#endif
