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
INTERNAL void timebase_find_line(struct timebase *timebase, uint64_t ticks);

/* Makes `line` the one that covers these ticks. */
static inline void timebase_seek(struct timebase *timebase, uint64_t ticks) {
    if (UNLIKELY(ticks - timebase->line.ticks >= timebase->line.span))
        timebase_find_line(timebase, ticks);
}

/* So many ticks from the line's start, which are fewer than its span. */
HOT_INLINE uint64_t time_along(const struct time_line *line, uint64_t ticks) {
    return line->ns + (uint64_t)(int64_t)((double)(int64_t)ticks * line->ns_per_tick);
}

static inline uint64_t timebase_ns(struct timebase *timebase, uint64_t ticks) {
    timebase_seek(timebase, ticks);
    return time_along(&timebase->line, ticks - timebase->line.ticks);
}

#endif
