/* Lays the region out, and hands out its rings. */
#include "region.h"

/* The pool is divided once, so that a claim is one compare-and-swap and nothing fragments. With
 * the defaults: 8 rings of 4 MiB, 8 of 1 MiB, 16 of 256 KiB, 64 of 64 KiB, 768 of 16 KiB and 1,024
 * of 4 KiB. Returns the bytes used. */
static uint64_t divide_pool(struct tier tiers[RING_TIERS], uint64_t ring_bytes,
                            uint64_t pool_bytes) {
    static const uint8_t sixteenths[RING_TIERS] = {8, 2, 1, 1, 3, 1};
    uint64_t share = 0;
    uint64_t used = 0;
    uint32_t rings = 0;
    for (unsigned i = 0; i < RING_TIERS; i++) {
        const uint64_t bytes =
            i + 1 < RING_TIERS ? max_u64(ring_bytes >> 2 * i, MIN_RING_BYTES) : MIN_RING_BYTES;
        uint32_t count;
        share += pool_bytes / 16 * sixteenths[i];
        count = (uint32_t)min_u64((share - used) / bytes, MAX_RINGS - rings);
        tiers[i] = (struct tier){rings, count, bytes, used};
        rings += count;
        used += count * bytes;
    }
    return used;
}

INTERNAL struct region *region_create(uint64_t ring_bytes, uint64_t pool_bytes,
                                      uint64_t history_bytes) {
    struct tier tiers[RING_TIERS];
    const uint64_t records = round_up(divide_pool(tiers, ring_bytes, pool_bytes), OS_PAGE_MAX);
    const uint32_t ring_count = tiers[RING_TIERS - 1].first + tiers[RING_TIERS - 1].count;
    const uint64_t headers =
        round_up(sizeof(struct region) + ring_count * sizeof(struct ring), OS_PAGE_MAX);
    const uint64_t size = headers + records + round_up(history_bytes, OS_PAGE_MAX);
    struct region *region = size == (size_t)size ? os_map((size_t)size) : NULL;
    if (!region)
        return NULL;
    region->references = 1;
    region->ring_count = ring_count;
    region->history_offset = headers + records;
    region->size = size;
    for (unsigned i = 0; i < RING_TIERS; i++) {
        region->tiers[i] = tiers[i];
        region->tiers[i].offset += headers;
    }
    return region;
}

INTERNAL void region_shrink(struct region *region) {
    const uint64_t records = region->tiers[0].offset;
    os_discard(region_at(region, records), (size_t)(region->history_offset - records));
    os_unmap(region_at(region, region->history_offset),
             (size_t)(region->size - region->history_offset));
    region->size = region->history_offset;
}

INTERNAL void region_release(struct region *region) {
    if (FETCH_SUB(&region->references, 1) == 1)
        os_unmap(region, (size_t)region->size);
}

static uint32_t claim_index(struct region *region) {
    for (uint32_t word = 0; word * 32 < region->ring_count; word++) {
        uint32_t bits = LOAD_RELAXED(&region->claimed[word]);
        while (~bits) {
            const uint32_t bit = (uint32_t)__builtin_ctz(~bits);
            if (word * 32 + bit >= region->ring_count)
                break;
            /* Pairs with the read-modify-write in region_free_ring. */
            if (COMPARE_EXCHANGE(&region->claimed[word], &bits, bits | 1U << bit))
                return word * 32 + bit;
        }
    }
    return region->ring_count;
}

INTERNAL struct ring *region_claim_ring(struct region *region) {
    const uint32_t index = claim_index(region);
    const struct tier *tier = region->tiers;
    struct ring *ring = &region->rings[index];
    if (index == region->ring_count)
        return NULL;
    while (index >= tier->first + tier->count)
        tier++;
    ring->capacity = (uint32_t)(tier->ring_bytes / sizeof(prof_impl_record));
    ring->records_offset = tier->offset + (index - tier->first) * tier->ring_bytes;
    return ring;
}

INTERNAL void region_free_ring(struct region *region, uint32_t index) {
    memset(&region->rings[index], 0, sizeof(struct ring));
    FETCH_AND(&region->claimed[index / 32], ~(1U << index % 32));
}

INTERNAL uint32_t region_next_ring(const struct region *region, uint32_t index) {
    for (; index < region->ring_count; index++) {
        const uint32_t bits = LOAD_ACQUIRE(&region->claimed[index / 32]) >> index % 32;
        if (!bits)
            index |= 31;
        /* Pairs with the release in claim_ring. */
        else if (bits & 1 && LOAD_ACQUIRE(&region->rings[index].state) != RING_FREE)
            return index;
    }
    return region->ring_count;
}
