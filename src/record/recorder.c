/* Changes the state that the fast path reads. */
#include "recorder.h"

#include "thread.h"
#include "write.h"

#define JOIN_POLL (100 * MICROSECOND)
#define JOIN_POLLS 1000

INTERNAL int recorder_load(void) {
    struct os_exit_watch *watch = &prof_impl_recorder.exit_watch;
    return LOAD_RELAXED(&watch->open) ? 0 : os_exit_watch_open(watch, thread_exit);
}

INTERNAL void recorder_unload(void) {
    os_exit_watch_close(&prof_impl_recorder.exit_watch);
}

INTERNAL struct definitions *recorder_definitions(void) {
    if (!prof_impl_recorder.definitions)
        prof_impl_recorder.definitions = os_map(sizeof(struct definitions));
    return prof_impl_recorder.definitions;
}

/* Pairs with the acquires in event.c. */
static void set_state(uint64_t flags) {
    const uint64_t epoch = LOAD_RELAXED(&prof_impl_state_v1) & ~(STATE_EPOCH - 1);
    STORE_ORDERED(&prof_impl_state_v1, epoch + STATE_EPOCH + flags);
}

INTERNAL void recorder_start(struct region *region) {
    STORE_RELAXED(&prof_impl_recorder.frames, 0);
    STORE_RELAXED(&prof_impl_recorder.frame_breaks, 0);
    STORE_ORDERED(&prof_impl_recorder.region, region);
    set_state(STATE_STARTED | STATE_RECORDING);
}

/* Brings the calling thread up to date, and writes a record of this kind unless it is 0. */
static void catch_up_and_note(uint32_t kind) {
    struct thread *self = thread_self();
    if (thread_enter(self) == PROF_IMPL_BUSY)
        return;
    if (thread_join(self, LOAD_RELAXED(&prof_impl_state_v1)) && kind && write_prepare(self, kind))
        write_record(self, (prof_impl_record){self->region->clock.ticks(), kind},
                     (prof_impl_record){0, 0});
    thread_leave(self);
}

/* `stopped` is set before the state changes, so a thread that sees the change lets go. */
static void withdraw_region(void) {
    struct region *region = EXCHANGE(&prof_impl_recorder.region, NULL);
    if (region) {
        STORE_ORDERED(&region->stopped, 1);
        set_state(0);
    }
    catch_up_and_note(0);
}

INTERNAL bool recorder_stop(void) {
    withdraw_region();
    for (int poll = 0; poll < JOIN_POLLS; poll++) {
        const uint32_t joining = LOAD_ORDERED(&prof_impl_recorder.joining);
        if (!joining)
            return true;
        os_wait(&prof_impl_recorder.joining, joining, JOIN_POLL);
    }
    return false;
}

INTERNAL void recorder_after_fork(void) {
    prof_impl_recorder.joining = 0;
    withdraw_region();
}

INTERNAL void recorder_set_paused(bool paused) {
    if (paused == !(LOAD_RELAXED(&prof_impl_state_v1) & STATE_RECORDING))
        return;
    if (paused)
        set_state(STATE_STARTED);
    FETCH_ADD(&prof_impl_recorder.frame_breaks, 1);
    catch_up_and_note(paused ? RECORD_PAUSE : RECORD_RESUME);
    if (!paused)
        set_state(STATE_STARTED | STATE_RECORDING);
}

INTERNAL bool recorder_set_inside(bool inside) {
    struct thread *self = thread_self();
    const bool was = self->inside;
    self->inside = inside;
    SIGNAL_FENCE();
    return was;
}

INTERNAL bool recorder_name_thread(struct text name) {
    struct thread *self = thread_self();
    if (thread_enter(self) == PROF_IMPL_BUSY)
        return false;
    memset(self->name, 0, sizeof self->name);
    memcpy(self->name, name.bytes, name.size);
    if (thread_join(self, LOAD_ACQUIRE(&prof_impl_state_v1)))
        ring_write_name(self->ring, self->name);
    thread_leave(self);
    return true;
}
