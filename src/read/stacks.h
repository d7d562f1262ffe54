/* The ops that have a call stack, and those that go with them: frees and modules. */
#ifndef PROF_READ_STACKS_H
#define PROF_READ_STACKS_H

#include "timeline.h"

/* Both return false if the chunk is malformed. */
INTERNAL bool stacks_take_column(struct timeline *timeline, struct lane *lane);
/* An op from OP_STACK on. */
INTERNAL bool stacks_run(struct timeline *timeline, struct lane *lane, const struct lane_op *op,
                         const uint64_t *values);

#endif
