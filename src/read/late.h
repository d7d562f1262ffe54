/* Blocks that are recorded after the fact, on a thread or a GPU queue. */
#ifndef PROF_READ_LATE_H
#define PROF_READ_LATE_H

#include "timeline.h"

/* The latest blocks of a queue or thread that no block has enclosed yet. */
struct nesting {
    struct registered entry;
    uint32_t count;
    struct stretch {
        uint64_t begin_ns, end_ns;
        uint64_t busy_ns; /* less than the difference if it stands for several */
    } stretches[256];
};

/* False if it is malformed. */
INTERNAL bool late_run(struct timeline *timeline, struct lane *lane, uint32_t site,
                       const uint64_t *values);

#endif
