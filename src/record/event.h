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

/* Any long event, once the gate is closed; `gate` is what it was. */
INTERNAL uint64_t event_finish_long(uint64_t gate, uint64_t word, bool is_off,
                                    const uint64_t *values, const char *text);

/* memcpy, without a call for the usual sizes. */
HOT_INLINE void copy_text(uint8_t *to, struct text text) {
    if (text.size >= 16 && text.size <= 32) {
        memcpy(to, text.bytes, 16);
        memcpy(to + text.size - 16, text.bytes + text.size - 16, 16);
    } else if (text.size >= 8 && text.size < 16) {
        memcpy(to, text.bytes, 8);
        memcpy(to + text.size - 8, text.bytes + text.size - 8, 8);
    } else {
        put_bytes(to, text.bytes, text.size);
    }
}

/* A long event of a kind that is known at compile time, by the steps of the inline fast path. The
 * text is within FORMAT_MAX_TEXT. Returns a handle, as for a scoped begin. */
HOT_INLINE uint64_t event_long(enum op_kind kind, uint32_t site, bool is_off,
                               const uint64_t *values, struct text text) {
    const size_t value_count = op_value_count(kind, values, FORMAT_MAX_VALUES);
    const uint64_t word = long_word(kind, site, value_count, text.size);
    const uint32_t count = long_record_count(value_count, text.size);
    struct thread *self = thread_self();
    const uint64_t gate = thread_enter(self);
    prof_impl_record *record;
    uint32_t head;
    if (UNLIKELY(is_off || !thread_has_way(self, gate, count) ||
                 ((head = LOAD_RELAXED(self->fast.head)) & self->fast.mask) + count >
                     self->fast.mask))
        return event_finish_long(gate, word, is_off, values, text.bytes);
    record = &self->fast.records[head & self->fast.mask];
    record->word = word;
    copy_text(put_bytes((uint8_t *)(record + 1), values, value_count * sizeof *values), text);
    if (op_has(kind, TRAIT_RECEIVES))
        os_counter_fence();
    record->ticks = os_counter();
    STORE_RELEASE(self->fast.head, head + count); /* Pairs with the acquire in ring_look. */
    thread_reopen(self, gate);
    return scoped_handle(site, head);
}

/* One with a single number, if its kind has any, and no text. `site` may be 0. */
HOT_INLINE void event_simple(enum op_kind kind, uint32_t site, uint64_t value) {
    if (event_is_recording())
        event_long(kind, site, false, &value, (struct text){"", 0});
}

INTERNAL NO_INLINE void event_misuse(enum misuse misuse, uint32_t site);

#endif
