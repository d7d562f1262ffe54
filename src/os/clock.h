/* A recording's clock, as a parameter, so that it can be chosen at run time and faked. */
#ifndef PROF_OS_CLOCK_H
#define PROF_OS_CLOCK_H

#include "os.h"

struct clock {
    const char *name;
    bool is_inline; /* whether `ticks` is what the inline fast path reads */
    uint64_t (*ticks)(void);
    uint64_t (*monotonic_ns)(void);
    uint64_t (*wall_ns)(void);
};

/* One instant on all three. */
struct clock_point {
    uint64_t ticks, monotonic_ns, wall_ns;
};

static inline struct clock clock_choose(bool allow_counter) {
    if (allow_counter && os_counter_is_steady())
        return (struct clock){OS_COUNTER_NAME, true, os_counter, os_monotonic_ns, os_wall_ns};
    return (struct clock){"monotonic", false, os_monotonic_ns, os_monotonic_ns, os_wall_ns};
}

/* The tightest of a few tries, since an interrupt may fall between the reads. */
static inline struct clock_point clock_point_now(const struct clock *clock) {
    struct clock_point point = {0, 0, 0};
    uint64_t tightest = UINT64_MAX;
    for (int try = 0; try < 3; try++) {
        const uint64_t before = clock->ticks();
        const uint64_t ns = clock->monotonic_ns();
        const uint64_t spread = minus_u64(clock->ticks(), before);
        if (spread < tightest) {
            tightest = spread;
            point.ticks = clock->ticks == clock->monotonic_ns ? ns : before + spread / 2;
            point.monotonic_ns = ns;
        }
    }
    point.wall_ns = clock->wall_ns();
    return point;
}

#endif
