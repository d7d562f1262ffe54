/* A capture's statistics: by name, and if asked for by call path too. Threads are added together.
 */
#ifndef PROF_CLI_SUMS_TALLY_H
#define PROF_CLI_SUMS_TALLY_H

#include "groups.h"
#include "../input/input.h"
#include "paths.h"
#include "stacks.h"

struct block_tally {
    const char *name;
    struct durations whole;
    /* Of the whole ones. Unknown is what lies outside the time of which the capture has the
     * switches. */
    uint64_t self_ns, waiting_ns, preempted_ns, blocked_ns, unknown_ns;
    uint64_t open, longest_open_ns;
};

struct counter_tally {
    struct range values;
    uint64_t carried; /* of those */
    uint64_t last_ns;
    prof_number last;
    const char *unit;
    double minimum;
};

/* All that has one name. */
struct name_tally {
    struct block_tally block;
    struct counter_tally counter;
    uint64_t marks;
};

struct open_paths {
    ARRAY(uint32_t) by_depth;
};

/* All zero is empty. */
struct tally {
    uint64_t since_ns; /* events before this are passed over */
    /* If set, it also gets each event that is no begin or end. */
    void (*also)(void *user, const prof_reader *reader, const prof_event *event);
    void *user;
    struct paths tree;
    ARRAY(struct name_tally) names;  /* by the tree's, from 0 */
    ARRAY(struct block_tally) paths; /* the same */
    struct durations frames;
    uint64_t broken_frames; /* left out of `frames`: they span a pause or a loss */
    struct stacks stacks;
    struct groups groups;
    bool has_fibers, has_switches, has_unknown;

    const prof_capture *capture;
    ARRAY(struct open_paths) threads;
    uint64_t *due[256]; /* buckets that are yet to be raised */
    size_t due_count;
};

static inline bool tally_has_blocks(const struct block_tally *block) {
    return block->whole.count || block->open;
}

static inline uint64_t tally_running_ns(const struct block_tally *block) {
    return minus_u64(block->whole.total, block->waiting_ns + block->preempted_ns +
                                             block->blocked_ns + block->unknown_ns);
}

/* Reads to the end. The reader gives begins if and only if paths are wanted. */
void tally_read(struct tally *tally, struct input *input, bool with_paths);
void tally_free(struct tally *tally);

#endif
