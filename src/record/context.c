/* What runs on a thread: its fiber, its activity and its muting. These follow the program whether
 * or not the recording runs. In a signal handler that interrupted an event, they stay as they are.
 */
#include "event.h"

bool prof_mute(bool mute) {
    struct thread *self = thread_self();
    const uint64_t gate = thread_enter(self);
    const bool was = self->running.muted;
    if (gate != PROF_IMPL_BUSY) {
        self->running.muted = mute;
        thread_leave(self);
    }
    return was;
}

uint64_t prof_set_activity(uint64_t id, uint64_t parent) {
    struct thread *self = thread_self();
    const uint64_t gate = thread_enter(self);
    const uint64_t was = self->running.activity;
    event_write(self, gate,
                &(struct event){.word = long_word(OP_ACTIVITY, 0, 2, 0),
                                .values = (const uint64_t[]){id, parent}});
    if (gate != PROF_IMPL_BUSY) {
        self->running.activity = id;
        self->running.parent = parent;
        thread_leave(self);
    }
    return was;
}

uint64_t prof_activity(void) {
    return thread_self()->running.activity;
}

/* A saved thread has turn 1 and no id, which tells it from a new fiber. */
static prof_fiber next_turn(const struct thread *self, const prof_fiber *to) {
    prof_fiber next;
    if (!to || (!to->id && to->turn))
        return self->running.id ? self->own : self->running;
    next = *to;
    if (!next.id)
        next.id = FETCH_ADD(&prof_impl_recorder.fibers, 1) + 1;
    next.turn++;
    return next;
}

void prof_fiber_switch(prof_fiber *from, const prof_fiber *to) {
    struct thread *self = thread_self();
    const uint64_t gate = thread_enter(self);
    const prof_fiber next = next_turn(self, to);
    const bool is_finished = !from && self->running.id;
    event_write(self, gate,
                &(struct event){.word = RECORD_SWITCH | (uint32_t)is_finished << 8, .to = &next});
    if (gate == PROF_IMPL_BUSY)
        return;
    if (!self->running.id)
        self->own = self->running;
    if (from) {
        *from = self->running;
        from->turn += !from->id;
    }
    self->running = next;
    self->unseen = 0;
    thread_leave(self);
}
