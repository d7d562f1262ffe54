/* Where things lie in a region. It follows from four sizes, so a black box's reader need not trust
 * any offset in the box. In order: headers, records, bookmarks, names, history. */
#ifndef PROF_REGION_LAYOUT_H
#define PROF_REGION_LAYOUT_H

#include "../base/base.h"

#define MIN_RING_BYTES (4 * KIB)
#define MAX_RING_BYTES GIB
#define MAX_AREA_BYTES (64 * GIB)
#define MAX_RINGS 4096
#define RING_TIERS 6

struct sizes {
    uint64_t ring_bytes; /* a power of two, up to half the pool */
    uint64_t pool_bytes, history_bytes, names_bytes;
};

struct ring_place {
    uint64_t records_offset;
    uint64_t bookmarks_offset; /* of two, one after the other */
    uint32_t capacity;         /* in records */
    uint32_t bookmark_depth;   /* how many open blocks a bookmark holds */
};

/* Rings of one size. The tiers run from large to small. */
struct tier {
    uint32_t first, count;
    struct ring_place place; /* of the first */
};

struct layout {
    uint32_t ring_count;
    struct tier tiers[RING_TIERS];
    uint64_t records_offset, names_offset, history_offset, size;
};

/* False if the sizes are out of range. */
INTERNAL bool layout_make(struct layout *layout, const struct sizes *sizes);
INTERNAL struct ring_place layout_place(const struct layout *layout, uint32_t ring);

#endif
