/* Records one event of any kind on the calling thread. Signal-safe. */
#ifndef PROF_RECORD_EVENT_H
#define PROF_RECORD_EVENT_H

#include "thread.h"

#define NULL_TEXT "(null)"

struct event {
    uint64_t word;
    uint64_t value;         /* of a counter or an argument */
    const uint64_t *values; /* a long event's */
    const char *text;       /* a long event's */
    bool is_off;            /* its category is */
    const prof_fiber *to;   /* of a switch */
};

/* The acquire makes the definitions visible. Pairs with set_state. */
static inline bool event_is_recording(void) {
    return LOAD_ACQUIRE(&prof_impl_state_v1) & STATE_RECORDING;
}

/* Finishes an event once the gate is closed; `gate` is what it was. Leaves the gate closed. Returns
 * a scoped begin's handle, or 0 if the block did not begin. */
INTERNAL uint64_t event_write(struct thread *self, uint64_t gate, const struct event *event);
/* All of it, with no fast path. */
INTERNAL uint64_t event_record(const struct event *event);

/* An op with one number, if its kind has any, and no text. `site` may be 0. */
INTERNAL void event_simple(enum op_kind kind, uint32_t site, uint64_t value);
/* Any long event. The text is within FORMAT_MAX_TEXT. */
INTERNAL uint64_t event_long(enum op_kind kind, uint32_t site, bool is_off, const uint64_t *values,
                             struct text text);

static inline void event_misuse(enum misuse misuse, uint32_t site) {
    event_simple(OP_MISUSE, is_site(site) ? site : 0, misuse);
}

#endif
