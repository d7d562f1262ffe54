/* The frames of a capture, and which of them are hitches. A hitch is compared with the typical
 * frames of its own segment of the run, since a game's load changes. */
#ifndef PROF_CLI_HITCHES_FRAMES_H
#define PROF_CLI_HITCHES_FRAMES_H

#include "../cli.h"

#define SEGMENT_FRAMES 64
#define MOST_EXPLAINED 1000

struct frame {
    uint64_t number, begin_ns, duration_ns;
    uint64_t fiber;  /* the one that ends both it and the frame before, or 0 */
    uint32_t thread; /* that ends it */
    bool is_hitch, is_explained, is_typical;
    bool is_unfinished;
};

/* It has only whole frames, and the one in which a hung or dead program stood. */
struct frames {
    const struct arguments *arguments;
    uint64_t budget_ns; /* 0 for none */
    ARRAY(struct frame) list;
    ARRAY(size_t) medians; /* by segment: the index of its middle frame */
    ARRAY(size_t) hitches; /* the worst first */
    uint64_t median_ns;
    struct frame last; /* the one that is under way, if that is unfinished */
    bool has_last;
    uint64_t left_out; /* those that span a pause or a loss */

    ARRAY(uint64_t) fiber_of_thread;
};

/* False, having said why, if --budget is wrong. */
bool frames_open(struct frames *frames, const struct arguments *arguments);
/* Takes any event. `user` is the frames. */
void frames_add(void *user, const prof_reader *reader, const prof_event *event);
/* After the last event. `end_ns` is the window's. */
void frames_finish(struct frames *frames, const prof_capture *capture, uint64_t end_ns);
/* The same, and finds the hitches and the typical frames. */
void frames_judge(struct frames *frames, const prof_capture *capture, uint64_t end_ns);
/* A new string on a long last frame that is not among them, or NULL. */
char *frames_tail_note(const struct frames *frames);
void frames_free(struct frames *frames);

/* The last one takes in the rest. */
static inline size_t segment_of(const struct frames *frames, size_t index) {
    return (size_t)min_u64(index / SEGMENT_FRAMES,
                           minus_u64(frames->list.count / SEGMENT_FRAMES, 1));
}

static inline const struct frame *typical_for(const struct frames *frames, size_t index) {
    return &frames->list.items[frames->medians.items[segment_of(frames, index)]];
}

#endif
