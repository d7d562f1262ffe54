/* Decides when to drain which ring. */
#include "collector.h"

/* A reader holds about two rounds in memory. */
#define ROUND_BYTES (2 * MIB)
/* Small chunks keep a small history from being evicted all at once. */
#define HISTORY_BYTES_PER_RECORD 64
/* A thread that has written this many records is likely to go round its ring. */
#define BUSY_RECORDS 2048

static size_t streams_size(const struct region *region) {
    return region->ring_count * sizeof(struct stream);
}

INTERNAL bool collector_open(struct collector *collector, struct region *region,
                             uint64_t history_bytes, uint64_t interval_ns,
                             const struct allocator *allocator) {
    struct store *store = &collector->store;
    collector->interval_ns = interval_ns;
    store->region = region;
    store->start = clock_point_now(&region->clock);
    store->history = history_over(region_at(region, region->history_offset), history_bytes);
    store->stalled_pin = NO_PIN;
    store->streams = os_map(streams_size(region));
    store->drain = os_map(sizeof *store->drain);
    if (!store->streams || !store->drain)
        return false;
    store->drain->encoder.origin = store->start.ticks;
    store->drain->max_records =
        history_bytes
            ? (uint32_t)min_u64(history_bytes / HISTORY_BYTES_PER_RECORD, DRAIN_MAX_RECORDS)
            : DRAIN_MAX_RECORDS;
    return packer_open(&store->packer, ENCODER_MAX_BODY, allocator);
}

INTERNAL void collector_close(struct collector *collector, const struct allocator *allocator) {
    struct store *store = &collector->store;
    const struct region *region = store->region;
    for (uint32_t i = region_next_ring(region, 0); i < region->ring_count;
         i = region_next_ring(region, i + 1))
        if (store->streams[i].id)
            stream_close(&store->streams[i]);
    packer_close(&store->packer, allocator);
    os_unmap(store->streams, streams_size(region));
    os_unmap(store->drain, sizeof *store->drain);
}

/* How many quarters of the ring are full. */
static uint32_t quarters_full(const struct ring *ring) {
    return (LOAD_RELAXED(&ring->head) - ring->tail) / (ring->capacity / 4);
}

static void drain_ring(struct collector *collector, uint32_t index) {
    struct store *store = &collector->store;
    struct ring *ring = &store->region->rings[index];
    struct stream *stream = &store->streams[index];
    void *records = region_at(store->region, ring->records_offset);
    struct ring_view view = ring_look(ring, records);
    if (!stream->id)
        stream_open(stream, ++store->last_stream, ring->tid, store->start.ticks);
    if (!ring_read_name(ring, stream->name, &stream->name_version) &&
        !drain_has_news(stream, &view))
        return;
    /* Page faults are cheaper here, all at once, than one by one on the program's thread. */
    if (view.head >= BUSY_RECORDS && !view.retired && !collector->populated[index]) {
        collector->populated[index] = true;
        os_populate(records, ring->capacity * sizeof(prof_impl_record));
    }
    do {
        const struct body body = drain_chunk(store->drain, stream, &view);
        ring_consume(ring, view.tail);
        /* Behind, it is better to store more bytes than to lose events. */
        store_events(store, &body, quarters_full(ring) < 2);
        if (view.tail == view.head && view.retired) {
            stream_close(stream);
            region_free_ring(store->region, index);
        }
        store_checkpoint_if_due(store);
    } while (view.tail != view.head);
}

/* Drains, fullest first, the rings that are retired or at least this full. Returns whether there
 * were any. */
static bool drain_rings(struct collector *collector, uint32_t least_quarters) {
    const struct region *region = collector->store.region;
    bool any = false;
    memset(collector->drained, 0, region->ring_count);
    for (uint32_t quarters = 4; quarters-- > least_quarters;) {
        for (uint32_t i = region_next_ring(region, 0); i < region->ring_count;
             i = region_next_ring(region, i + 1)) {
            const struct ring *ring = &region->rings[i];
            const bool retired = quarters == 1 && LOAD_RELAXED(&ring->state) == RING_RETIRED;
            if (!collector->drained[i] && (retired || quarters_full(ring) >= quarters)) {
                collector->drained[i] = any = true;
                drain_ring(collector, i);
            }
        }
    }
    return any;
}

/* The horizon trails by a round: a thread may have read the clock and not yet published. */
static void full_round(struct collector *collector) {
    const uint64_t horizon = collector->round_began;
    collector->round_began = collector->store.region->clock.ticks();
    drain_rings(collector, 0);
    store_sync(&collector->store, horizon);
}

static void serve_dump(struct collector *collector, uint32_t wanted) {
    struct store *store = &collector->store;
    collector->pinned = (struct pinned){store->history.tail, store->history.log.head, store->sync};
    store->stalled_pin = NO_PIN;
    STORE_RELAXED(&store->history.pin, store->history.tail);
    STORE_RELEASE(&collector->dumps_served, wanted); /* Pairs with the acquire in collector_pin. */
    os_wake(&collector->dumps_served);
}

static void collector_main(void *argument) {
    struct collector *collector = argument;
    struct region *region = collector->store.region;
    uint64_t due = os_monotonic_ns() + collector->interval_ns;
    bool stopping = false;
    while (!stopping) {
        uint64_t now;
        uint32_t wanted;
        /* Cleared before looking, so that no ring of it is missed. */
        (void)EXCHANGE(&region->doorbell, 0);
        stopping = LOAD_ORDERED(&collector->stopping);
        wanted = LOAD_ORDERED(&collector->dumps_wanted);
        now = os_monotonic_ns();
        if (stopping || wanted != collector->dumps_served || now >= due ||
            collector->store.raw_since_sync >= ROUND_BYTES) {
            due = now + collector->interval_ns;
            full_round(collector);
            if (wanted != collector->dumps_served)
                serve_dump(collector, wanted);
        } else if (!drain_rings(collector, 1)) {
            os_wait(&region->doorbell, 0, due - now);
        }
    }
}

INTERNAL int collector_start(struct collector *collector) {
    collector->thread = (struct os_thread){"prof collector", collector_main, collector, 0};
    return os_thread_start(&collector->thread);
}

INTERNAL void collector_stop(struct collector *collector) {
    STORE_ORDERED(&collector->stopping, true);
    region_wake_collector(collector->store.region);
    os_thread_join(&collector->thread);
}

INTERNAL struct pinned collector_pin(struct collector *collector) {
    const uint32_t before = FETCH_ADD(&collector->dumps_wanted, 1);
    region_wake_collector(collector->store.region);
    while (LOAD_ACQUIRE(&collector->dumps_served) == before)
        os_wait(&collector->dumps_served, before, OS_FOREVER);
    return collector->pinned;
}

INTERNAL void collector_move_pin(struct collector *collector, uint64_t position) {
    /* Pairs with the acquire in history_add. */
    STORE_RELEASE(&collector->store.history.pin, position);
    beacon_raise(&collector->store.pin_moved);
}
