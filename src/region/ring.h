/* A ring: records that one thread writes and the collector reads. Positions count records from the
 * ring's claim and wrap at 2^32. */
#ifndef PROF_REGION_RING_H
#define PROF_REGION_RING_H

#include "../os/os.h"
#include "layout.h"

#include "../../include/prof/prof.h"

#define CACHE_LINE 64
#define THREAD_NAME_SIZE 128

/* Kinds of record that only the library writes; the rest are in prof/impl_event.h. */
enum {
    /* Takes two records: the second has the frame's breaks in `ticks` and its number in `word`. */
    RECORD_FRAME = PROF_IMPL_DOUBLE + 1,
    /* Sums up dropped events, in two records. Above its kind, the first has the handle of the
     * outermost scoped block that ended, or 0. The second has the ring's `dropped` in `ticks`, and
     * in `word` how many bare blocks then ended (low half) and how many began (high half). */
    RECORD_GAP,
    /* Events went unrecorded for a time: no end from here on belongs to a block open now. */
    RECORD_CUT,
    RECORD_PAUSE,
    RECORD_RESUME
};

#define RECORD_KIND(word) ((uint32_t)(word)&0xffU)
#define RECORD_SITE(word) ((uint32_t)(word) >> 8)
#define RECORD_POSITION(word) ((uint32_t)((word) >> 32))
#define RECORD_WITH_KIND(word, kind) (((word) & ~UINT64_C(0xff)) | (kind))

/* In the handle of a scoped block whose begin was dropped, the site is this plus the gap's `pushes`
 * at that moment. */
#define SITE_DROPPED 0x800000U
#define MOST_DROPPED_PUSHES 0x400000U

static inline bool is_dropped_handle(uint64_t word) {
    return RECORD_SITE(word) - SITE_DROPPED <= MOST_DROPPED_PUSHES;
}

/* How many records an event takes. */
static inline uint32_t record_count(uint32_t kind) {
    return kind >= PROF_IMPL_INT && kind <= RECORD_GAP ? 2 : 1;
}

enum ring_state { RING_FREE, RING_LIVE, RING_RETIRED };

struct ring {
    _Alignas(CACHE_LINE) uint32_t head;

    /* Written by the collector. */
    _Alignas(CACHE_LINE) uint32_t tail;
    uint32_t awaited; /* the thread sleeps on `tail` */

    /* Written by the thread, rarely. */
    _Alignas(CACHE_LINE) uint32_t state;
    uint32_t tid;
    uint32_t generation;   /* rises when the collector frees it */
    uint32_t name_version; /* odd while the name changes */
    struct ring_place place;
    uint64_t dropped; /* events that found the ring full */
    uint64_t nested;  /* events from a signal handler that interrupted another */
    uint64_t exit_ticks;
    char name[THREAD_NAME_SIZE];
};

/* A ring as the collector saw it at one moment. */
struct ring_view {
    const prof_impl_record *records;
    uint32_t mask, tail, head;
    bool retired;
    uint64_t dropped, nested, exit_ticks;
};

/* The head is read last, so that it covers whatever led up to the other values. */
static inline struct ring_view ring_look(const struct ring *ring, const prof_impl_record *records,
                                         uint32_t capacity) {
    struct ring_view view = {records, capacity - 1, LOAD_ACQUIRE(&ring->tail), 0, false, 0, 0, 0};
    /* Pairs with the release in retire_ring. */
    view.retired = LOAD_ACQUIRE(&ring->state) == RING_RETIRED;
    view.exit_ticks = view.retired ? ring->exit_ticks : 0;
    view.dropped = LOAD_ACQUIRE(&ring->dropped); /* Pairs with the release in drop. */
    view.nested = LOAD_ACQUIRE(&ring->nested);
    view.head = LOAD_ACQUIRE(&ring->head); /* Pairs with the release in prof_impl_event. */
    return view;
}

/* Hands the records before `tail` back to the thread. */
static inline void ring_consume(struct ring *ring, uint32_t tail) {
    STORE_ORDERED(&ring->tail, tail); /* Pairs with the load in room_left. */
    if (LOAD_ORDERED(&ring->awaited)) {
        STORE_RELAXED(&ring->awaited, 0);
        os_wake(&ring->tail);
    }
}

/* On the ring's thread. The releases pair with the acquires in ring_read_name. */
static inline void ring_write_name(struct ring *ring, const char name[THREAD_NAME_SIZE]) {
    const uint32_t version = LOAD_RELAXED(&ring->name_version);
    STORE_RELAXED(&ring->name_version, version + 1);
    for (size_t i = 0; i < THREAD_NAME_SIZE; i++)
        STORE_RELEASE(&ring->name[i], name[i]);
    STORE_RELEASE(&ring->name_version, version + 2);
}

/* Updates `name` and `version`, and returns true, if there is a whole new name. */
static inline bool ring_read_name(const struct ring *ring, char name[THREAD_NAME_SIZE],
                                  uint32_t *version) {
    char copy[THREAD_NAME_SIZE];
    const uint32_t seen = LOAD_ACQUIRE(&ring->name_version);
    if (seen == *version || seen % 2)
        return false;
    for (size_t i = 0; i < THREAD_NAME_SIZE; i++)
        copy[i] = LOAD_ACQUIRE(&ring->name[i]);
    if (LOAD_RELAXED(&ring->name_version) != seen)
        return false;
    memcpy(name, copy, THREAD_NAME_SIZE - 1);
    *version = seen;
    return true;
}

#endif
