/* The memory of one recording, as one mapping: this header, the rings' headers, their records and
 * the history. It is unmapped when the session and every thread that used it have let go. */
#ifndef PROF_REGION_REGION_H
#define PROF_REGION_REGION_H

#include "../os/clock.h"
#include "ring.h"

#define MIN_RING_BYTES (4 * KIB)
#define MAX_RINGS 4096
#define RING_TIERS 6

/* Rings of one size. The tiers run from large to small. */
struct tier {
    uint32_t first, count;
    uint64_t ring_bytes;
    uint64_t offset;
};

struct region {
    _Alignas(CACHE_LINE) uint32_t doorbell; /* 1 when the collector has work */

    _Alignas(CACHE_LINE) uint32_t references;
    uint64_t ringless; /* events lost by threads that have no ring */
    uint32_t claimed[MAX_RINGS / 32];

    _Alignas(CACHE_LINE) uint32_t stopped;
    bool wait; /* whether a full ring makes its thread wait */
    struct clock clock;
    uint32_t ring_count;
    struct tier tiers[RING_TIERS];
    uint64_t history_offset;
    uint64_t size;

    struct ring rings[];
};

/* `ring_bytes` is a power of two, from MIN_RING_BYTES to half the pool. The caller holds the one
 * reference. NULL if there is no memory. */
INTERNAL struct region *region_create(uint64_t ring_bytes, uint64_t pool_bytes,
                                      uint64_t history_bytes);
/* Gives back all but the headers. A thread that is still in mid-event can finish harmlessly. */
INTERNAL void region_shrink(struct region *region);
/* Lets go of a reference. Signal-safe. */
INTERNAL void region_release(struct region *region);

/* The largest free ring, for the calling thread to fill in and make live; or NULL. Signal-safe. */
INTERNAL struct ring *region_claim_ring(struct region *region);
/* For the collector: frees a retired ring that it has drained. */
INTERNAL void region_free_ring(struct region *region, uint32_t index);
/* The first live or retired ring at or after `index`, or ring_count. */
INTERNAL uint32_t region_next_ring(const struct region *region, uint32_t index);

static inline void *region_at(struct region *region, uint64_t offset) {
    return (uint8_t *)region + offset;
}

/* Signal-safe. */
static inline void region_wake_collector(struct region *region) {
    if (!LOAD_ORDERED(&region->doorbell) && !EXCHANGE(&region->doorbell, 1))
        os_wake(&region->doorbell);
}

#endif
