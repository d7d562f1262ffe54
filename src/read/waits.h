/* Waits, and the signals and locks that end them. */
#ifndef PROF_READ_WAITS_H
#define PROF_READ_WAITS_H

#include "timeline.h"

#define LOCK_HOLDS 8

struct signal {
    struct registered entry;
    uint64_t fired_ns;
    uint64_t woke_ns; /* when the first wait ended after that; 0 if none has */
    struct job_part job;
    uint32_t thread;
};

struct hold {
    uint64_t begin_ns;
    union {
        uint64_t end_ns; /* of one that is over */
        uint64_t pauses; /* of one that is not: the timeline's, as it began */
    };
    uint64_t fiber;
    uint32_t thread, site, block;
};

struct lock {
    struct registered entry;
    uint32_t open_count, past_count;
    bool has_overflowed;
    uint64_t pauses;              /* the timeline's, at its latest release */
    struct hold open[LOCK_HOLDS]; /* several, for shared and recursive locks */
    struct hold past[LOCK_HOLDS]; /* each is longer than all after it */
};

/* A wait, a signal, an acquire or a release. */
INTERNAL void waits_run(struct timeline *timeline, struct lane *lane, const struct lane_op *op,
                        uint64_t id);
/* Begins a wait that a checkpoint repeats, or one that the lane begins now. */
INTERNAL void waits_begin(struct timeline *timeline, const struct lane *lane, struct waits *waits,
                          struct wait wait, bool carried);
INTERNAL void waits_acquire(struct timeline *timeline, struct lane *lane, uint64_t id,
                            struct hold hold, bool carried);
/* Ends the waits of what runs on the lane. */
INTERNAL void waits_give_up(struct timeline *timeline, struct lane *lane, prof_cause cause);
/* As the capture ends, for each lock of the registry. */
INTERNAL void waits_finish_lock(struct timeline *timeline, void *item);

#endif
