/* Where the collector's chunks go: the history and the output. Adds the sync points and the
 * checkpoints between them. Runs on the collector. */
#ifndef PROF_COLLECT_STORE_H
#define PROF_COLLECT_STORE_H

#include "../region/drain.h"
#include "../region/history.h"
#include "../region/region.h"
#include "output.h"

struct store {
    struct region *region;
    struct drain *drain;
    struct stream *streams; /* by ring */
    uint64_t last_stream;   /* the highest id given out */
    struct clock_point start;
    struct packer packer;

    struct history history; /* its capacity is 0 if it is off */
    struct beacon pin_moved;
    uint64_t stalled_pin; /* where a dump was when the collector gave up waiting for it */
    struct output output;

    struct sync_record sync; /* the latest */
    bool sync_unwritten;     /* it is written only if events follow it */
    uint64_t raw_since_sync;

    uint64_t bytes_since_checkpoint;
    uint64_t checkpoint_bytes; /* the size of the latest */
    uint64_t checkpoint_ns;
    bool checkpoint_needed;
};

INTERNAL void store_events(struct store *store, const struct body *body, bool compress);
/* Ends a round in which every ring was drained. No later event is before `horizon`, unless its
 * thread was held up in mid-event. */
INTERNAL void store_sync(struct store *store, uint64_t horizon);
/* Writes a checkpoint if one is due. The encoder must not be in use. */
INTERNAL void store_checkpoint_if_due(struct store *store);

#endif
