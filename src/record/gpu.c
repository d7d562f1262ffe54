/* Brings a GPU's timestamps onto the monotonic clock, along straight lines between calibrations.
 * Outside them the line has the rate since the first, which the noise of one reading hardly moves.
 *
 * points[0] is that first one, and the rest are the latest. Their ticks do not wrap. */
#include "calls.h"

#include <math.h>

/* Closer points add noise and no drift. */
#define LEAST_SPACING (8 * MILLISECOND)
/* A measured rate is trusted over this long. */
#define LEAST_BASELINE (100 * MILLISECOND)
/* A reading that is further than this from what was expected means that the clock was reset or
 * stood still. The fixed part allows for a thread that was held up between its two reads. */
#define MOST_DRIFT 0.05
#define MOST_NOISE_NS 2e6
#define MOST_NS 4e18

_Static_assert(PROF_GPU_MAX_STATS == FORMAT_MAX_STATS, "a block's statistics must fit");

prof_status prof_gpu_queue_init(prof_gpu_queue *queue, const char *name, double ns_per_tick,
                                uint32_t valid_bits) {
    if (queue)
        memset(queue, 0, sizeof *queue);
    if (!queue || !name || !(ns_per_tick > 1e-6 && ns_per_tick < 1e9) || !valid_bits ||
        valid_bits > 64)
        return PROF_ERR_INVALID;
    queue->ns_per_tick = ns_per_tick;
    queue->mask = UINT64_MAX >> (64 - valid_bits);
    queue->site = prof_define(name, NULL, 0, NULL, 0);
    return PROF_OK;
}

/* The count with these low bits that is nearest to `around`. */
static uint64_t unwrap(const prof_gpu_queue *queue, uint64_t ticks, uint64_t around) {
    const uint64_t ahead = (ticks - around) & queue->mask;
    return around + (ahead > queue->mask / 2 ? ahead - queue->mask - 1 : ahead);
}

static double rate_between(const prof_gpu_queue *queue, uint32_t first, uint32_t last) {
    return (double)(queue->points[last].ns - queue->points[first].ns) /
           (double)(queue->points[last].ticks - queue->points[first].ticks);
}

static double overall_rate(const prof_gpu_queue *queue) {
    const uint32_t last = queue->count - 1;
    return queue->points[last].ns - queue->points[0].ns < LEAST_BASELINE
               ? queue->ns_per_tick
               : rate_between(queue, 0, last);
}

static uint64_t add_rounded(uint64_t base, double offset) {
    return fabs(offset) < MOST_NS ? base + (uint64_t)(int64_t)(offset + (offset < 0 ? -0.5 : 0.5))
                                  : 0;
}

static bool is_usable(const prof_gpu_queue *queue) {
    return queue && queue->mask && queue->count <= COUNT_OF(queue->points);
}

static uint64_t monotonic_of(const prof_gpu_queue *queue, uint64_t ticks) {
    uint32_t at = queue->count - 1;
    double offset;
    while (at && (int64_t)(ticks - queue->points[at].ticks) < 0)
        at--;
    offset = (double)(int64_t)(ticks - queue->points[at].ticks);
    return add_rounded(queue->points[at].ns, offset * (offset < 0 || at + 1 == queue->count
                                                           ? overall_rate(queue)
                                                           : rate_between(queue, at, at + 1)));
}

static void add_point(prof_gpu_queue *queue, uint64_t ticks, uint64_t ns) {
    if (queue->count == COUNT_OF(queue->points))
        memmove(&queue->points[1], &queue->points[2], (--queue->count - 1) * sizeof *queue->points);
    queue->points[queue->count].ticks = queue->latest_ticks = ticks;
    queue->points[queue->count++].ns = ns;
}

/* Blocks up to the latest calibration may have been recorded, even if it was too close to become a
 * point. A new point must not move them against their neighbours, so the line keeps its course up
 * to there. */
static void keep_course(prof_gpu_queue *queue, uint64_t next_ticks, uint64_t next_ns) {
    const uint64_t ticks = queue->latest_ticks;
    const uint64_t ns = monotonic_of(queue, ticks);
    if ((int64_t)(ticks - queue->points[queue->count - 1].ticks) > 0 &&
        (int64_t)(next_ticks - ticks) > 0 && ns + LEAST_SPACING / 16 < next_ns)
        add_point(queue, ticks, ns);
}

void prof_gpu_calibrate(prof_gpu_queue *queue, uint64_t ticks, uint64_t now_ns) {
    if (!is_usable(queue)) {
        event_misuse(MISUSE_BAD_VALUE, 0);
        return;
    }
    if (queue->count) {
        const uint64_t last_ticks = queue->points[queue->count - 1].ticks;
        const uint64_t last_ns = queue->points[queue->count - 1].ns;
        const double rate = overall_rate(queue);
        const double elapsed = (double)(int64_t)(now_ns - last_ns);
        double by_gpu;
        ticks = unwrap(queue, ticks, add_rounded(last_ticks, elapsed / rate));
        by_gpu = (double)(int64_t)(ticks - last_ticks) * rate;
        if (fabs(by_gpu - elapsed) > MOST_NOISE_NS + MOST_DRIFT * fabs(elapsed)) {
            queue->before_jump = queue->points[queue->count - 1];
            queue->count = 0;
        } else if (elapsed < (double)LEAST_SPACING || by_gpu <= 0) {
            queue->latest_ticks = ticks;
            return;
        } else {
            keep_course(queue, ticks, now_ns);
        }
    }
    add_point(queue, ticks, now_ns);
}

/* Blocks that were under way when the clock jumped have ticks from before it. */
static uint64_t place_ticks(const prof_gpu_queue *queue, uint64_t ticks) {
    const uint64_t latest_ns = monotonic_of(queue, queue->latest_ticks);
    const uint64_t ns = monotonic_of(queue, unwrap(queue, ticks, queue->latest_ticks));
    const int64_t ahead =
        (int64_t)(unwrap(queue, ticks, queue->before_jump.ticks) - queue->before_jump.ticks);
    const uint64_t old_ns = add_rounded(queue->before_jump.ns, (double)ahead * queue->ns_per_tick);
    const bool fits_old =
        queue->before_jump.ns && old_ns <= queue->points[0].ns && old_ns + SECOND >= latest_ns;
    return fits_old && (ns < queue->before_jump.ns || ns > latest_ns + LEAST_SPACING) ? old_ns : ns;
}

void prof_gpu_block(const prof_gpu_queue *queue, prof_site_id site, uint64_t begin_ticks,
                    uint64_t end_ticks, uint64_t link, const prof_gpu_stat *stats,
                    size_t stat_count) {
    uint64_t values[FORMAT_MAX_VALUES] = {[LATE_LINK] = link};
    uint64_t begin_ns = 0;
    uint64_t end_ns = 0;
    if (!call_may_record(site) || call_is_off(site))
        return;
    if (is_usable(queue) && queue->count) {
        begin_ns = place_ticks(queue, begin_ticks);
        end_ns = place_ticks(queue, end_ticks);
    }
    if (!begin_ns || end_ns < begin_ns) {
        event_misuse(MISUSE_BAD_VALUE, site);
        return;
    }
    if (stat_count > (stats ? PROF_GPU_MAX_STATS : 0))
        event_misuse(MISUSE_BAD_VALUE, site);
    values[LATE_QUEUE] = queue->site;
    values[LATE_BEGIN] = begin_ns;
    values[LATE_DURATION] = end_ns - begin_ns;
    values[LATE_STAT_COUNT] = stats ? min_u64(stat_count, PROF_GPU_MAX_STATS) : 0;
    for (size_t i = 0; i < values[LATE_STAT_COUNT]; i++) {
        values[LATE_STATS + 2 * i] = prof_define(stats[i].name, NULL, 0, NULL, 0);
        values[LATE_STATS + 2 * i + 1] = stats[i].value;
    }
    event_long(OP_LATE, site, false, values, text_of(""));
}
