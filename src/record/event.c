/* The functions that macros call: everything that the inline fast path does not do. They run on
 * the program's threads, maybe in a signal handler or a malloc hook. */
#include "../region/names.h"
#include "thread.h"
#include "trigger.h"
#include "write.h"

/* A black box has the site before any thread can record an event at it. */
static uint32_t define_site(const char *name, const char *file, uint32_t line, bool at_run_time) {
    struct definitions *all = prof_impl_recorder.definitions;
    const uint32_t site = definitions_site(all, name, file, line, at_run_time);
    const uint32_t serial = LOAD_ORDERED(&prof_impl_recorder.box_serial);
    const bool is_due =
        serial && site != SITE_OVERFLOW && LOAD_ACQUIRE(&all->sites[site].boxed) != serial;
    struct region *region = is_due ? thread_hold_region() : NULL;
    if (region && region->is_box)
        names_keep(region, serial, all, site);
    if (region)
        region_release(region);
    return site << 8;
}

static uint32_t site_tag(prof_impl_site *site) {
    uint32_t tag = site ? LOAD_ACQUIRE(&site->tag) : 0;
    if (site && !tag) {
        tag = define_site(site->name, site->file, site->line, false);
        STORE_RELEASE(&site->tag, tag); /* Pairs with the acquire in prof_impl_event. */
    }
    return tag;
}

/* Takes note that an event is lost, and returns as how many it counts. */
static uint32_t lose(uint32_t kind) {
    if (kind == RECORD_FRAME) {
        FETCH_ADD(&prof_impl_recorder.frames, 1);
        FETCH_ADD(&prof_impl_recorder.frame_breaks, 1);
    }
    return kind == PROF_IMPL_NEXT ? 2 : 1;
}

/* The same where there is no gap to tally it in. A scoped block then does not try to end either. */
static uint32_t lose_unseen(uint32_t kind) {
    return kind == PROF_IMPL_BEGIN_SCOPED ? 2 : lose(kind);
}

static void drop_scoped_end(struct gap *gap, uint64_t word, uint32_t head) {
    if (is_dropped_handle(word) && RECORD_POSITION(word) == head) {
        /* Bare blocks that were left open inside it end with it. */
        gap->pushes = (uint32_t)min_u64(gap->pushes, RECORD_SITE(word) - SITE_DROPPED);
    } else if (!gap->scoped_end ||
               head - RECORD_POSITION(word) >= head - RECORD_POSITION(gap->scoped_end)) {
        /* It began before the gap, so all that was tallied is inside it. */
        *gap = (struct gap){.pending = true, .scoped_end = word};
    }
}

/* Returns the handle for a scoped begin. */
static uint64_t drop(struct thread *self, uint64_t word) {
    const uint32_t kind = RECORD_KIND(word);
    const uint32_t head = LOAD_RELAXED(&self->ring->head);
    struct gap *gap = &self->gap;
    gap->pending = true;
    if (kind == PROF_IMPL_END || kind == PROF_IMPL_NEXT) {
        if (gap->pushes)
            gap->pushes--;
        else
            gap->pops++;
    }
    if (kind == PROF_IMPL_BEGIN || kind == PROF_IMPL_NEXT)
        gap->pushes++;
    if (kind == PROF_IMPL_END_SCOPED)
        drop_scoped_end(gap, word, head);
    /* Pairs with the acquire in ring_look. */
    STORE_RELEASE(&self->ring->dropped, LOAD_RELAXED(&self->ring->dropped) + lose(kind));
    return (uint64_t)head << 32 | (SITE_DROPPED + min_u64(gap->pushes, MOST_DROPPED_PUSHES)) << 8 |
           kind;
}

/* The breaks are the ones at the instant of the timestamp, however long the thread is held up. */
static void write_frame(struct thread *self) {
    prof_impl_record first = {0, RECORD_FRAME};
    prof_impl_record second = {0, FETCH_ADD(&prof_impl_recorder.frames, 1)};
    do {
        second.ticks = LOAD_ORDERED(&prof_impl_recorder.frame_breaks);
        first.ticks = self->region->clock.ticks();
    } while (second.ticks != LOAD_ORDERED(&prof_impl_recorder.frame_breaks));
    write_record(self, first, second);
}

/* Finishes an event once the gate is closed; `gate` is what it was. Returns the word written. */
static uint64_t finish_event(struct thread *self, uint64_t gate, uint64_t word, uint64_t value) {
    const uint64_t state = LOAD_ACQUIRE(&prof_impl_state_v1); /* Pairs with set_state. */
    const uint32_t kind = RECORD_KIND(word);
    uint64_t written = 0;
    /* A block that began inside the interrupting handler has no handle to end. So a scoped end
     * means that a longjmp has left the handler, and that the interrupted event will never finish.
     */
    if (gate == PROF_IMPL_BUSY && kind != PROF_IMPL_END_SCOPED) {
        thread_count_nested(self, lose_unseen(kind));
        return 0;
    }
    if (!(state & STATE_RECORDING)) {
        /* It was switched off just now. */
    } else if (!thread_join(self, state)) {
        thread_count_ringless(self, lose_unseen(kind));
    } else if (!write_prepare(self, kind)) {
        written = drop(self, word);
    } else if (kind == RECORD_FRAME) {
        write_frame(self);
    } else {
        written = write_record(self, (prof_impl_record){self->region->clock.ticks(), word},
                               (prof_impl_record){0, value});
    }
    thread_leave(self);
    return written;
}

/* The acquire makes the definitions visible. Pairs with set_state. */
static bool is_recording(void) {
    return LOAD_ACQUIRE(&prof_impl_state_v1) & STATE_RECORDING;
}

uint64_t prof_impl_cold_v1(prof_impl_site *site, uint64_t kind, uint64_t value, uint64_t gate) {
    uint64_t word = RECORD_WITH_KIND(value, kind);
    (void)is_recording();
    if (kind != PROF_IMPL_END_SCOPED)
        word = kind | site_tag(site);
    return finish_event(thread_self(), gate, word, value);
}

#undef prof_impl_event
uint64_t prof_impl_event_v1(prof_impl_site *site, uint64_t kind, uint64_t value) {
#if PROF_IMPL_INLINE_PATH
    return prof_impl_event(site, kind, value);
#else
    return is_recording() ? prof_impl_cold_v1(site, kind, value, thread_enter(thread_self())) : 0;
#endif
}

uint64_t prof_impl_begin_named_v1(const char *text, const char *file, uint32_t line) {
    prof_impl_site site = {NULL, NULL, 0, 0};
    if (!is_recording())
        return 0;
    site.tag = define_site(text ? text : "(null)", file, line, true);
    return prof_impl_event_v1(&site, PROF_IMPL_BEGIN_SCOPED, 0);
}

void prof_impl_frame_v1(void) {
    if (is_recording()) {
        struct thread *self = thread_self();
        finish_event(self, thread_enter(self), RECORD_FRAME, 0);
        trigger_end_frame();
    }
}
