/* Room in a ring, and the records that stand for what is missing from it. */
#include "write.h"

/* Events leave this much free, for pauses and for the thread's exit. */
#define RESERVED_RECORDS 16
/* Only a safety net: the collector wakes a thread that waits. */
#define WAIT_SLICE (10 * MILLISECOND)

static uint32_t head_of(const struct thread *self) {
    return LOAD_RELAXED(&self->ring->head);
}

static uint32_t room_left(const struct thread *self, uint32_t *tail) {
    *tail = LOAD_ORDERED(&self->ring->tail); /* Pairs with the store in ring_consume. */
    return self->ring->place.capacity - (head_of(self) - *tail);
}

static bool make_room(struct thread *self, uint32_t needed) {
    struct region *region = self->region;
    uint32_t tail;
    while (room_left(self, &tail) < needed) {
        region_wake_collector(region);
        if (!region->wait || self->inside || LOAD_ACQUIRE(&region->stopped))
            return false;
        STORE_ORDERED(&self->ring->awaited, 1);
        os_wait(&self->ring->tail, tail, WAIT_SLICE);
    }
    return true;
}

INTERNAL uint64_t write_record(struct thread *self, prof_impl_record first,
                               prof_impl_record second) {
    const uint32_t head = head_of(self);
    const uint32_t count = record_count(RECORD_KIND(first.word));
    if (RECORD_KIND(first.word) == PROF_IMPL_BEGIN_SCOPED)
        first.word |= (uint64_t)head << 32;
    self->fast.records[head & self->fast.mask] = first;
    if (count == 2)
        self->fast.records[(head + 1) & self->fast.mask] = second;
    STORE_RELEASE(&self->ring->head, head + count); /* Pairs with the acquire in ring_look. */
    return first.word;
}

INTERNAL uint32_t pending_records(const struct thread *self, uint64_t ticks,
                                  prof_impl_record records[PENDING_RECORDS]) {
    const struct gap *gap = &self->gap;
    uint32_t count = 0;
    if (self->cut_pending)
        records[count++] = (prof_impl_record){ticks, RECORD_CUT};
    if (gap->pending) {
        records[count++] = (prof_impl_record){ticks, RECORD_WITH_KIND(gap->scoped_end, RECORD_GAP)};
        records[count++] = (prof_impl_record){LOAD_RELAXED(&self->ring->dropped),
                                              gap->pops | (uint64_t)gap->pushes << 32};
    }
    return count;
}

INTERNAL void write_pending(struct thread *self) {
    const uint32_t head = head_of(self);
    prof_impl_record records[PENDING_RECORDS];
    uint32_t count;
    if (!self->cut_pending && !self->gap.pending)
        return;
    count = pending_records(self, self->region->clock.ticks(), records);
    for (uint32_t i = 0; i < count; i++)
        self->fast.records[(head + i) & self->fast.mask] = records[i];
    STORE_RELEASE(&self->ring->head, head + count); /* Pairs with the acquire in ring_look. */
    self->cut_pending = false;
    self->gap = (struct gap){0};
}

INTERNAL bool write_prepare(struct thread *self, uint32_t kind) {
    const bool is_event = kind <= RECORD_FRAME;
    const uint32_t kept_free = is_event ? RESERVED_RECORDS : PENDING_RECORDS;
    if (!make_room(self, PENDING_RECORDS + record_count(kind) + kept_free))
        return false;
    write_pending(self);
    return true;
}

INTERNAL uint32_t write_limit(struct thread *self) {
    const uint32_t quarter = self->ring->place.capacity / 4;
    uint32_t tail;
    const uint32_t room = room_left(self, &tail);
    const uint32_t used = self->ring->place.capacity - room;
    if (used >= quarter)
        region_wake_collector(self->region);
    if (self->gap.pending || self->cut_pending)
        return head_of(self);
    return head_of(self) + (uint32_t)min_u64(minus_u64(room, RESERVED_RECORDS),
                                             used < quarter ? quarter - used : quarter / 2);
}
