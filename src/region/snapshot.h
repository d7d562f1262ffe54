/* A consistent private copy of a black box, whose process may be dead, stopped or running. It only
 * reads the box, and trusts nothing in it. */
#ifndef PROF_REGION_SNAPSHOT_H
#define PROF_REGION_SNAPSHOT_H

#include "definitions.h"
#include "region.h"

struct ring_copy {
    bool usable;
    bool seems_free; /* by its state, which may be a scribble */
    uint32_t generation;
    uint32_t copied_from; /* the position of the first record that was copied */
    uint32_t tid;
    struct thread_label label;
    struct ring_view view; /* from the bookmark's tail */
    struct stream stream;
};

/* Large and sparse: map it. */
struct snapshot {
    struct identity identity;
    struct layout layout;
    struct commit commit;
    uint64_t ringless, switched;
    struct metadata metadata;
    bool muted;
    bool damaged;
    bool mid_run;
    struct chunk history; /* labels and chunks in one piece */
    uint8_t *memory;      /* laid out like the box */
    struct ring_copy rings[MAX_RINGS];
    struct definitions definitions;
};

/* Fills a zeroed snapshot. With `recent_ns`, it may leave out history that is older than that. On
 * failure, sets `why` to a phrase. Free it whatever the result. */
INTERNAL prof_status snapshot_take(struct snapshot *snapshot, const struct os_view *box,
                                   uint64_t recent_ns, const char **why);
INTERNAL void snapshot_free(struct snapshot *snapshot);

#endif
