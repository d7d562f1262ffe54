/* One thread of a capture: the chunks that wait to be read, and its open blocks. */
#ifndef PROF_READ_LANE_H
#define PROF_READ_LANE_H

#include "sites.h"
#include "timebase.h"

struct queued_chunk {
    struct queued_chunk *next;
    uint64_t offset; /* in the file */
    size_t size;
    struct events_record header;
    struct cursor columns;
    uint8_t body[];
};

struct lane_block {
    uint64_t begin_ticks, begin_ns;
    uint64_t inner_ns; /* the part of it so far that is not its own */
    uint32_t site;
};

struct lane_op {
    uint32_t kind; /* OP_KIND_COUNT for any that is unknown */
    uint32_t site;
    uint32_t weight;
    uint32_t flags;
};

struct lane {
    prof_thread thread;
    char *name;
    uint32_t index;
    struct queued_chunk *first, *last;
    uint64_t next_ticks;    /* of what it does next, if it has a chunk */
    uint64_t next_sequence; /* no chunk that is yet to be queued has a lower one */
    uint64_t earlier;       /* its events before the capture, stored or lost */

    /* The first chunk, once it is begun. */
    bool begun;
    bool in_leaf; /* a leaf has begun, and ends at `ticks` */
    struct cursor columns[COLUMN_COUNT];
    ARRAY(struct lane_op) table;
    uint64_t ticks;

    uint64_t ns;       /* of its latest event */
    uint64_t alive_ns; /* of the latest that shows its blocks were still open */
    ARRAY(struct lane_block) stack;
};

/* What the lanes share. */
struct timeline {
    struct outcome outcome;
    struct sites sites;
    struct timebase timebase;
    bool by_time, skip_begins;
    uint64_t queued_bytes;
    ARRAY(prof_event) batch; /* events that are yet to be handed out */

    bool chunks_missing;
    bool has_frame;
    uint64_t frame_ns, frame_number, frame_breaks;
    uint64_t pause_ns, earlier_pause_ns; /* of the latest two pauses */
};

/* Adds an event to the batch, or returns NULL if memory runs out. `lane` may be NULL. */
INTERNAL prof_event *timeline_add(struct timeline *timeline, const struct lane *lane,
                                  prof_event_kind kind, uint64_t ns);

/* Adds the lane's next events to the batch, stopping at the first that has to wait for `limit`, and
 * updates `next_ticks`. The lane has a chunk, and `next_ticks` is not past the limit. */
INTERNAL void lane_run(struct timeline *timeline, struct lane *lane, uint64_t limit);
INTERNAL void lane_report_loss(struct timeline *timeline, struct lane *lane, uint64_t count,
                               prof_cause cause);
/* Ends the blocks that are open as the capture ends. */
INTERNAL void lane_finish(struct timeline *timeline, struct lane *lane);
INTERNAL void lane_free(struct lane *lane);

/* The value that a counter's 64 bits stand for. */
static inline prof_number number_from_bits(uint64_t kind, uint64_t bits) {
    const prof_number_type type = kind == OP_INT      ? PROF_NUMBER_INT
                                  : kind == OP_DOUBLE ? PROF_NUMBER_DOUBLE
                                                      : PROF_NUMBER_UINT;
    return (prof_number){type, {bits}};
}

#endif
