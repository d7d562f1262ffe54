/* Turns ticks into nanoseconds, along straight lines between the capture's sync points. */
#ifndef PROF_READ_TIMEBASE_H
#define PROF_READ_TIMEBASE_H

#include "../base/base.h"

/* Events are read within a few points of the latest, so only these are kept, beside the origin. */
#define TIMEBASE_POINTS 1024
/* No time is later, so that sums and differences of times cannot overflow. */
#define LATEST_TIME (UINT64_C(1) << 60)

struct time_line {
    uint64_t ticks, span; /* the ticks that it covers */
    uint64_t ns;
    double ns_per_tick;
};

/* All zero has only the origin. */
struct timebase {
    struct time_line line; /* the latest used */
    size_t last;
    struct {
        uint64_t ticks, ns;
    } points[TIMEBASE_POINTS];
};

/* Ignores a point that does not lie after the others on both clocks. */
INTERNAL void timebase_add(struct timebase *timebase, uint64_t ticks, uint64_t ns);
INTERNAL struct time_line timebase_line_at(struct timebase *timebase, uint64_t ticks);

/* `line` is the caller's copy of the timebase's. */
HOT_INLINE uint64_t timebase_follow(struct timebase *timebase, struct time_line *line,
                                    uint64_t ticks) {
    if (UNLIKELY(ticks - line->ticks >= line->span))
        *line = timebase_line_at(timebase, ticks);
    return line->ns +
           (uint64_t)(int64_t)((double)(int64_t)(ticks - line->ticks) * line->ns_per_tick);
}

static inline uint64_t timebase_ns(struct timebase *timebase, uint64_t ticks) {
    return timebase_follow(timebase, &timebase->line, ticks);
}

#endif
