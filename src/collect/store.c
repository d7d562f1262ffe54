/* Frames chunks and hands them to the history and the output. */
#include "store.h"

/* The history is evicted a checkpoint at a time, so this many keep it nearly full. */
#define CHECKPOINTS_IN_HISTORY 32
#define CHECKPOINT_BYTES_MAX (4 * MIB)
#define CHECKPOINT_INTERVAL SECOND
/* Checkpoints take at most a fifth of a capture, however many threads there are. */
#define CHECKPOINT_SPACING 4
#define COUNTERS_IN_CHUNK 1024

/* Returns whether a dump in the way has moved on, or may have. */
static bool wait_for_dump(struct store *store, uint32_t ticket) {
    const uint64_t pin = LOAD_ACQUIRE(&store->history.pin);
    const uint64_t began = os_monotonic_ns();
    if (!store->region->wait || pin == store->stalled_pin)
        return false;
    beacon_wait(&store->pin_moved, ticket, STALL_LIMIT);
    if (os_monotonic_ns() - began >= STALL_LIMIT)
        store->stalled_pin = pin;
    return true;
}

/* A chunk that the history cannot take is missing from later dumps, which count it as lost. */
static void add_to_history(struct store *store, struct chunk_label label, const uint8_t *bytes) {
    enum history_result result;
    uint32_t ticket;
    do {
        ticket = beacon_ticket(&store->pin_moved);
        result = history_add(&store->history, label, bytes);
    } while (result == HISTORY_PINNED && wait_for_dump(store, ticket));
    if (result == HISTORY_NEEDS_CHECKPOINT)
        store->checkpoint_needed = true;
}

static void add_chunk(struct store *store, enum chunk_kind kind, unsigned flags,
                      const struct body *body, bool compress) {
    const struct chunk chunk = packer_pack(&store->packer, kind, flags, body, compress);
    const struct chunk_label label = {(uint32_t)chunk.size, (flags & CHUNK_CHECKPOINT) != 0,
                                      store->sync.ticks};
    store->bytes_since_checkpoint += chunk.size;
    if (store->history.log.capacity)
        add_to_history(store, label, chunk.bytes);
    output_add(&store->output, label, chunk.bytes,
               store->region->wait || LOAD_ACQUIRE(&store->output.stopping));
}

static void take_time(struct store *store) {
    const struct clock_point now = clock_point_now(&store->region->clock);
    store->sync.ticks = minus_u64(now.ticks, store->start.ticks);
    store->sync.ns = minus_u64(now.monotonic_ns, store->start.monotonic_ns);
    store->sync.wall_ns = now.wall_ns;
}

static void take_sync(struct store *store) {
    struct sync_record *sync = &store->sync;
    take_time(store);
    sync->horizon = store->drain->horizon;
    sync->ringless = LOAD_ORDERED(&store->region->ringless);
    sync->emitted = store->drain->emitted + sync->ringless;
    sync->streams = store->last_stream;
}

static void write_sync(struct store *store, unsigned flags) {
    uint8_t bytes[RECORD_MAX];
    const struct body body = {bytes, (size_t)(sync_put(bytes, &store->sync) - bytes), {0}, 0};
    add_chunk(store, CHUNK_SYNC, flags, &body, false);
    store->sync_unwritten = false;
}

INTERNAL void store_events(struct store *store, const struct body *body, bool compress) {
    if (!store->sync.ticks) { /* A file cut after its first chunk still needs the clock's rate. */
        take_time(store);
        store->sync_unwritten = true;
    }
    if (store->sync_unwritten)
        write_sync(store, 0);
    add_chunk(store, CHUNK_EVENTS, 0, body, compress);
    store->raw_since_sync += body->size;
}

INTERNAL void store_sync(struct store *store, uint64_t horizon) {
    const uint64_t emitted = store->sync.emitted;
    store->drain->horizon = minus_u64(horizon, store->start.ticks);
    take_sync(store);
    store->sync_unwritten = true;
    /* An idle program's history is not pushed out by sync points. */
    if (store->raw_since_sync || store->sync.emitted != emitted)
        write_sync(store, 0);
    store->raw_since_sync = 0;
}

static void write_counters(struct store *store) {
    struct drain *drain = store->drain;
    uint8_t *const bytes = drain->encoder.body;
    for (uint32_t next = 0; next < drain->counter_count;) {
        const uint32_t end = (uint32_t)min_u64(next + COUNTERS_IN_CHUNK, drain->counter_count);
        uint8_t *at = bytes;
        for (; next < end; next++) {
            const uint32_t site = drain->counter_sites[next];
            const struct last_value *last = &drain->last_values[site];
            at = counter_put(at, &(struct counter_record){site, last->kind,
                                                          last->ticks - store->start.ticks,
                                                          last->bits});
        }
        add_chunk(store, CHUNK_COUNTERS, 0, &(struct body){bytes, (size_t)(at - bytes), {0}, 0},
                  true);
    }
}

static bool checkpoint_is_due(const struct store *store) {
    const uint64_t capacity = store->history.log.capacity;
    const uint64_t spacing = capacity
                                 ? min_u64(capacity / CHECKPOINTS_IN_HISTORY, CHECKPOINT_BYTES_MAX)
                                 : CHECKPOINT_BYTES_MAX;
    return store->checkpoint_needed ||
           (store->bytes_since_checkpoint > CHECKPOINT_SPACING * store->checkpoint_bytes &&
            (store->bytes_since_checkpoint >= spacing ||
             store->sync.ns >= store->checkpoint_ns + CHECKPOINT_INTERVAL));
}

INTERNAL void store_checkpoint_if_due(struct store *store) {
    const struct region *region = store->region;
    if (!checkpoint_is_due(store))
        return;
    store->bytes_since_checkpoint = 0;
    take_sync(store);
    write_sync(store, CHUNK_CHECKPOINT);
    write_counters(store);
    for (uint32_t i = region_next_ring(region, 0); i < region->ring_count;
         i = region_next_ring(region, i + 1)) {
        if (store->streams[i].id) {
            const struct body body = drain_state(store->drain, &store->streams[i]);
            add_chunk(store, CHUNK_EVENTS, 0, &body, true);
        }
    }
    store->checkpoint_bytes = store->bytes_since_checkpoint;
    store->checkpoint_ns = store->sync.ns;
    store->bytes_since_checkpoint = 0;
    store->checkpoint_needed = false;
}
