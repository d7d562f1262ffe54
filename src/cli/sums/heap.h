/* A capture's allocations, added up. Memory grows with how many are live at once. */
#ifndef PROF_CLI_SUMS_HEAP_H
#define PROF_CLI_SUMS_HEAP_H

#include "calls.h"
#include "durations.h"
#include "../input/input.h"

#define HEAP_STEPS 24

enum use_kind { USE_POOL, USE_BLOCK, USE_STACK, USE_KINDS };

struct use {
    uint32_t name; /* of a pool or a block, or a stack's path; 0 for none */
    uint32_t line; /* of a stack: that of its innermost function outside the allocator */
    uint64_t count, bytes, live_count, live_bytes, peak_bytes;
};

struct allocation {
    uint64_t address; /* 0 if the place is free */
    uint64_t size;
    uint32_t uses[USE_KINDS];
};

/* All zero is empty. */
struct heap {
    struct calls calls; /* has all the names */
    struct use all;
    uint64_t peak_ns, frees, unknown_frees, missed_frees, pauses;
    struct {
        ARRAY(struct use) list;
        struct map by_key; /* to the index + 1 */
    } uses[USE_KINDS];

    /* The most that was live in each step of time. */
    uint64_t first_ns, step_ns, steps[HEAP_STEPS];
    size_t step_count;

    struct durations frame_counts, frame_bytes;
    struct use at_frame; /* `all`, as the frame began */

    struct allocation *live;
    size_t live_mask;
};

void heap_read(struct heap *heap, struct input *input, const struct arguments *arguments);
void heap_free(struct heap *heap);

#endif
