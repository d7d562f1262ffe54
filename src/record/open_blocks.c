/* prof_open_blocks. The fast path keeps no stack, so this drains the calling thread's ring into the
 * void, from the collector's latest bookmark, and sees what is left open. Signal-safe. */
#include "../region/drain.h"
#include "thread.h"
#include "write.h"

/* Against a collector that saves both bookmarks while they are read. */
#define BOOKMARK_LOADS 1000

struct replay {
    struct stream stream;
    struct drain drain;
};

static void replay_view(struct replay *replay, struct ring_view view) {
    while (view.tail != view.head)
        drain_chunk(&replay->drain, &replay->stream, &view);
}

/* Records after any bookmark that is not behind the ring's tail are intact: only this thread would
 * overwrite them. */
static bool replay_ring(struct replay *replay, const struct thread *self) {
    const struct ring *ring = self->ring;
    for (int load = 0; load < BOOKMARK_LOADS; load++) {
        struct ring_view view = ring_look(ring, self->fast.records, ring->place.capacity);
        struct bookmark mark;
        bookmark_load(self->region, ring->place, LOAD_RELAXED(&ring->generation), UINT64_MAX, &mark,
                      &replay->stream);
        if ((uint32_t)mark.tail - view.tail <= view.head - view.tail) {
            view.tail = (uint32_t)mark.tail;
            view.retired = false;
            replay_view(replay, view);
            return true;
        }
        stream_close(&replay->stream);
    }
    return false;
}

static void visit_stack(const struct stream *stream, prof_block_fn visit, void *user) {
    const struct definitions *all = prof_impl_recorder.definitions;
    for (const struct open_block *block = stream->stack + 1; block <= stream->top; block++) {
        const struct site_fields *site =
            is_stored_block(block) ? &all->sites[block->site].site : NULL;
        const struct text name = stream_name_of(stream, block);
        if (site)
            visit(user, name.size ? name.bytes : definitions_text(all, site->name).bytes,
                  definitions_text(all, site->file).bytes, site->line);
    }
}

static prof_status visit_open_blocks(const struct thread *self, prof_block_fn visit, void *user) {
    struct replay *replay = os_map(sizeof *replay);
    prof_impl_record pending[8];
    bool replayed;
    if (!replay)
        return PROF_ERR_NO_MEMORY;
    drain_open(&replay->drain, 0, DRAIN_MAX_RECORDS, 0);
    replayed = replay_ring(replay, self);
    if (replayed) {
        const struct stream *stream = &replay->stream;
        replay_view(replay, (struct ring_view){.records = pending,
                                               .mask = COUNT_OF(pending) - 1,
                                               .head = pending_records(self, 0, pending)});
        visit_stack(stream, visit, user);
        stream_close(&replay->stream);
    }
    os_unmap(replay, sizeof *replay);
    return replayed ? PROF_OK : PROF_ERR_SYSTEM;
}

prof_status prof_open_blocks(prof_block_fn visit, void *user) {
    struct thread *self = thread_self();
    const uint64_t gate = thread_enter(self); /* so that nothing is recorded meanwhile */
    const uint64_t state = LOAD_ACQUIRE(&prof_impl_state_v1);
    prof_status status = state & STATE_STARTED ? PROF_OK : PROF_ERR_NOT_STARTED;
    if (!visit)
        status = PROF_ERR_INVALID;
    /* After a change of state that the thread has not seen, its blocks are cut. */
    else if (state & STATE_RECORDING && LOAD_RELAXED(&self->ring) && self->state == state)
        status = visit_open_blocks(self, visit, user);
    thread_reopen(self, gate);
    return status;
}
