/* Runs one thread's chunks. */
#ifndef PROF_READ_LANE_H
#define PROF_READ_LANE_H

#include "timeline.h"

/* Adds the lane's next events to the batch, stopping at the first that has to wait for `limit`, and
 * updates `next_ticks`. The lane has a chunk, and `next_ticks` is not past the limit. */
INTERNAL void lane_run(struct timeline *timeline, struct lane *lane, uint64_t limit);
INTERNAL void lane_free(struct lane *lane);

#endif
