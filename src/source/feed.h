/* A ring for what the system reports, whose stream is no thread's. Its events have times of their
 * own. */
#ifndef PROF_SOURCE_FEED_H
#define PROF_SOURCE_FEED_H

#include "../region/region.h"

struct feed {
    struct region *region;
    struct ring *ring;
    prof_impl_thread place;
};

/* False if the pool has no ring. */
INTERNAL bool feed_open(struct feed *feed, struct region *region);
/* False if the ring is full. Times must not go back. */
INTERNAL bool feed_put(struct feed *feed, enum op_kind kind, uint64_t ticks, const uint64_t *values,
                       struct text text);

#endif
