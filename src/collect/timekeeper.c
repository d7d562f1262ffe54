/* Watches the counter against the monotonic clock. */
#include "timekeeper.h"

/* Cores may disagree by this many ticks. */
#define SKEW_TICKS 100000
#define RATE_SPAN (10 * MILLISECOND)

INTERNAL struct clock_point timekeeper_now(struct timekeeper *keeper) {
    struct tick_shift *shift = keeper->shift;
    struct clock_point now = clock_point_now(keeper->clock);
    now.ticks += shift->offset;
    if (now.ticks + SKEW_TICKS < keeper->latest.ticks) {
        const double passed_ns = (double)minus_u64(now.monotonic_ns, keeper->latest.monotonic_ns);
        const uint64_t expected =
            keeper->latest.ticks +
            (uint64_t)(keeper->ns_per_tick > 0 ? passed_ns / keeper->ns_per_tick : passed_ns);
        shift->old_offset = shift->offset;
        shift->offset += expected - now.ticks;
        now.ticks = expected;
    }
    if (now.ticks > keeper->rate_base.ticks && now.monotonic_ns > keeper->rate_base.monotonic_ns) {
        const uint64_t span_ns = now.monotonic_ns - keeper->rate_base.monotonic_ns;
        if (span_ns >= RATE_SPAN || keeper->ns_per_tick <= 0) {
            keeper->ns_per_tick = (double)span_ns / (double)(now.ticks - keeper->rate_base.ticks);
            keeper->rate_base = now;
        }
    }
    shift->latest = now.ticks + SKEW_TICKS;
    keeper->latest = now;
    return now;
}

/* No record from before a jump is left once a whole round has come after it. */
INTERNAL void timekeeper_end_round(struct timekeeper *keeper) {
    keeper->shift->old_offset = keeper->offset_a_round_ago;
    keeper->offset_a_round_ago = keeper->shift->offset;
}
