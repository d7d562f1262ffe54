/* The ops of the system's stream: context switches and usage. */
#ifndef PROF_READ_SWITCHES_H
#define PROF_READ_SWITCHES_H

#include "timeline.h"

/* What is known of one of the system's thread ids. */
struct system_thread {
    struct registered entry;
    struct lane *lane; /* NULL if it has recorded nothing */
    prof_thread_state state;
    uint64_t since_ns; /* 0 if its state is not known */
    uint64_t gaps;     /* the timeline's, by then */
};

/* The lane begins a chunk. */
INTERNAL void switches_meet_lane(struct timeline *timeline, struct lane *lane);
INTERNAL void switches_run(struct timeline *timeline, const struct lane *system, enum op_kind kind,
                           const struct payload *payload);
/* Adds the lane's time without a core to its innermost block, ahead of its own event at `ns`. */
INTERNAL void switches_charge(struct timeline *timeline, struct lane *lane, uint64_t ns);

#endif
