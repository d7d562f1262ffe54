/* The lanes of a capture, and which of them goes next. */
#ifndef PROF_READ_MERGE_H
#define PROF_READ_MERGE_H

#include "lane.h"

/* All zero is empty. */
struct merge {
    ARRAY(struct lane *) lanes;
    ARRAY(struct lane *) waiting; /* those that have a chunk, as a heap by `next_ticks` */
    ARRAY(struct lane *) system;  /* the system's streams, whose index is PROF_NONE */
    struct map system_by_stream;
    struct map lane_by_stream; /* to the index + 1 */
};

/* NULL if the stream has none. */
INTERNAL struct lane *merge_find(const struct merge *merge, uint64_t stream);
/* The stream's lane, which is new and has no name if the stream is; NULL if memory runs out. */
INTERNAL struct lane *merge_lane(struct merge *merge, uint64_t stream);
/* NULL if memory runs out. */
INTERNAL struct lane *merge_system_lane(struct merge *merge, uint64_t stream);
/* The lane takes the chunk over. */
INTERNAL void merge_queue(struct merge *merge, struct lane *lane, struct queued_chunk *chunk);
/* Runs the earliest lane. False if no lane has anything up to the horizon. */
INTERNAL bool merge_run(struct merge *merge, struct timeline *timeline, uint64_t horizon);
INTERNAL void merge_free(struct merge *merge);

#endif
