/* The collector's view of the clock. It learns the counter's rate, and when the counter jumps back,
 * as after a suspend on some machines, it shifts the ticks so that time goes on. */
#ifndef PROF_COLLECT_TIMEKEEPER_H
#define PROF_COLLECT_TIMEKEEPER_H

#include "../os/clock.h"
#include "../region/drain.h"

struct timekeeper {
    const struct clock *clock;
    struct tick_shift *shift; /* the drain's */
    uint64_t offset_a_round_ago;
    struct clock_point latest;
    struct clock_point rate_base;
    double ns_per_tick; /* 0 until it is known */
};

/* The time in shifted ticks. Call it between looking at a ring and draining it. */
INTERNAL struct clock_point timekeeper_now(struct timekeeper *keeper);
/* Every ring has been drained. */
INTERNAL void timekeeper_end_round(struct timekeeper *keeper);

#endif
