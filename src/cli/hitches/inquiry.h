/* The second pass over a capture: it keeps accounts of the hitches and of the typical frames near
 * them, and explains the ones by the others. */
#ifndef PROF_CLI_HITCHES_INQUIRY_H
#define PROF_CLI_HITCHES_INQUIRY_H

#include "../sums/calls.h"
#include "account.h"
#include "frames.h"

struct watched_thread {
    ARRAY(uint32_t) paths; /* of its open blocks */
    uint64_t charged_ns, fiber;
    prof_thread_state state;
    uint32_t rival;
    bool is_listed;
};

struct suspect {
    size_t frame;
    struct account account;
};

struct inquiry {
    const struct frames *frames;
    const prof_reader *reader;
    struct calls calls; /* has all the names */
    json_t **hitches;   /* by frame: an explanation, or NULL */

    size_t next;             /* the frame that is under way, or comes next */
    struct account *account; /* of that frame, or NULL if it needs none */
    bool segment_has_hitch;
    struct account typical;
    ARRAY(struct suspect) suspects; /* of this segment */

    ARRAY(struct watched_thread) threads;
    ARRAY(uint32_t) busy;  /* those that may be in a block */
    uint64_t suspended_ns; /* since when the frame's fiber has been, or 0 */
    uint32_t suspended_path;
    uint32_t driver_waits; /* that are under way */
    ARRAY(struct last_value {
        double value;
        bool is_known;
    })
    counters; /* by name */
};

/* The frames are judged. The reader gives begins, and goes by time. */
void inquiry_open(struct inquiry *inquiry, const struct frames *frames, const prof_reader *reader);
void inquiry_add(struct inquiry *inquiry, const prof_event *event);
/* After the last event. */
void inquiry_finish(struct inquiry *inquiry);
/* A new object for a hitch, with no causes if it is not among those explained. */
json_t *inquiry_result(const struct inquiry *inquiry, size_t frame);
void inquiry_free(struct inquiry *inquiry);

#endif
