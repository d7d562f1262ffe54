/* It never waits: the system would only drop its own records meanwhile. */
#include "feed.h"

INTERNAL bool feed_open(struct feed *feed, struct region *region) {
    const struct thread_label label = {.name = "system", .flags = EVENTS_SYSTEM};
    struct ring *ring = region_claim_ring(region);
    if (!ring)
        return false;
    *feed = (struct feed){region,
                          ring,
                          {.records = region_at(region, ring->place.records_offset),
                           .head = &ring->head,
                           .mask = ring->place.capacity - 1}};
    LATCH_WRITE(&ring->label, &label);
    STORE_RELEASE(&ring->state, RING_LIVE); /* Pairs with the acquire in region_next_ring. */
    return true;
}

INTERNAL bool feed_put(struct feed *feed, enum op_kind kind, uint64_t ticks, const uint64_t *values,
                       struct text text) {
    struct ring *ring = feed->ring;
    const uint64_t word = long_word(kind, 0, op_traits(kind).values, text.size);
    const uint32_t head = LOAD_RELAXED(&ring->head) + record_count(word);
    const uint32_t used =
        head - LOAD_ORDERED(&ring->tail); /* Pairs with the store in ring_consume. */
    if (used >= ring->place.capacity / 4)
        region_wake_collector(feed->region);
    if (used > ring->place.capacity)
        return false;
    put_long_event(&feed->place, word, values, text.bytes)->ticks = ticks;
    STORE_RELEASE(&ring->head, head); /* Pairs with the acquire in ring_look. */
    return true;
}
