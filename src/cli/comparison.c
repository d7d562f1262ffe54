/* Student's t on logarithms, with the chance of a false alarm shared out over all tests.
 *
 * A busy machine slows all blocks of a run together. Unless the two sides differ in that for
 * certain, it is taken out of each run first. */
#include "comparison.h"

#include <math.h>

#define FALSE_ALARMS 0.01
#define LEAST_BLOCKS_FOR_DRIFT 4
#define LEAST_SPREAD 0.01 /* between runs: percentiles have steps of about this */
#define CLOCK_STEP_NS 10.0

/* With t = sqrt(freedom) * tan(angle), the density is cos(angle) to the power of freedom - 1. */
static double critical_t(size_t freedom, double chance) {
    enum { STEPS = 200000 };
    const double step = acos(0) / STEPS;
    double whole = 0;
    double tail = 0;
    int at = STEPS;
    for (int i = 0; i < STEPS; i++)
        whole += pow(cos((i + 0.5) * step), (double)freedom - 1);
    while (at && tail < chance * whole)
        tail += pow(cos((--at + 0.5) * step), (double)freedom - 1);
    return sqrt((double)freedom) * tan((at + 0.5) * step);
}

struct side {
    size_t count;
    double mean, variance;
};

/* Of the values that are finite. */
static struct side side_of(const double *logs, size_t count) {
    struct side side = {0};
    for (size_t i = 0; i < count; i++) {
        const double away = logs[i] - side.mean;
        if (!isfinite(logs[i]))
            continue;
        side.mean += away / (double)++side.count;
        side.variance += away * (logs[i] - side.mean);
    }
    side.variance /= (double)max_u64(side.count, 2) - 1;
    return side;
}

struct judge {
    struct comparison *comparison;
    double *levels, *logs; /* by run */
    double *criticals;     /* by the smaller side's runs; 0 until it is needed */
    double chance;
};

static struct change change_in(struct judge *judge, double least_spread) {
    const struct comparison *comparison = judge->comparison;
    const struct side before = side_of(judge->logs, comparison->before_count);
    const struct side after = side_of(judge->logs + comparison->before_count,
                                      comparison->run_count - comparison->before_count);
    const size_t fewer = (size_t)min_u64(before.count, after.count);
    const double floor = least_spread * least_spread;
    struct change change = {before.count ? exp(before.mean) : 0, after.count ? exp(after.mean) : 0,
                            fewer ? after.mean - before.mean : (double)NAN, NAN};
    if (fewer < 2)
        return change;
    if (judge->criticals[fewer] == 0)
        judge->criticals[fewer] = critical_t(2 * fewer - 2, judge->chance);
    change.noise =
        judge->criticals[fewer] * sqrt(fmax(before.variance, floor) / (double)before.count +
                                       fmax(after.variance, floor) / (double)after.count);
    return change;
}

static void take_logs(struct judge *judge, const struct compared *row, enum metric metric) {
    for (size_t run = 0; run < judge->comparison->run_count; run++)
        judge->logs[run] = row->runs[run][METRIC_CALLS] > 0
                               ? log(fmax(row->runs[run][metric], metric == METRIC_CALLS ? 0 : 1))
                               : (double)NAN;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A run's level is the median over the blocks of how far each is from its own mean. */
static void find_drift(struct judge *judge) {
    struct comparison *comparison = judge->comparison;
    double *away = needed(calloc(comparison->rows.count * comparison->run_count + 1, sizeof *away));
    size_t count = 0;
    for (const struct compared *row = comparison->rows.items;
         row != comparison->rows.items + comparison->rows.count; row++) {
        struct side all;
        take_logs(judge, row, METRIC_MEDIAN);
        all = side_of(judge->logs, comparison->run_count);
        if (row->is_frame || all.count < comparison->run_count)
            continue;
        for (size_t run = 0; run < all.count; run++)
            away[run * comparison->rows.count + count] = judge->logs[run] - all.mean;
        count++;
    }
    for (size_t run = 0; run < comparison->run_count; run++) {
        double *own = away + run * comparison->rows.count;
        qsort(own, count, sizeof *own, compare_doubles);
        judge->logs[run] = judge->levels[run] =
            count ? (own[(count - 1) / 2] + own[count / 2]) / 2 : 0;
    }
    comparison->drift = change_in(judge, LEAST_SPREAD);
    comparison->allows_for_drift =
        count >= LEAST_BLOCKS_FOR_DRIFT && fabs(comparison->drift.ratio) <= comparison->drift.noise;
    free(away);
}

static bool is_certain(const struct comparison *comparison, const struct change *change) {
    return fabs(change->ratio) > change->noise && fabs(change->ratio) > comparison->threshold;
}

/* A block that does not follow the drift, such as one that sleeps, is steadier with it left in. */
static struct change change_of(struct judge *judge, const struct compared *row,
                               enum metric metric) {
    struct change plain;
    struct change levelled;
    double least_spread = LEAST_SPREAD;
    take_logs(judge, row, metric);
    if (metric != METRIC_CALLS)
        least_spread +=
            CLOCK_STEP_NS / exp(side_of(judge->logs, judge->comparison->run_count).mean);
    plain = change_in(judge, least_spread);
    if (metric == METRIC_CALLS || row->is_frame || !judge->comparison->allows_for_drift)
        return plain;
    for (size_t run = 0; run < judge->comparison->run_count; run++)
        judge->logs[run] -= judge->levels[run];
    levelled = change_in(judge, least_spread);
    return levelled.noise < plain.noise
               ? (struct change){plain.before, plain.after, levelled.ratio, levelled.noise}
               : plain;
}

static enum verdict verdict_on(const struct comparison *comparison, struct compared *row) {
    const struct change *calls = &row->changes[METRIC_CALLS];
    row->deciding = !is_certain(comparison, &row->changes[METRIC_MEDIAN]) &&
                            is_certain(comparison, &row->changes[METRIC_MEAN])
                        ? METRIC_MEAN
                        : METRIC_MEDIAN;
    if (calls->before == 0 || calls->after == 0) {
        size_t seen = 0;
        for (size_t run = 0; run < comparison->run_count; run++)
            seen += row->runs[run][METRIC_CALLS] > 0;
        if (seen < (calls->before == 0 ? comparison->run_count - comparison->before_count
                                       : comparison->before_count))
            return VERDICT_UNKNOWN;
        return calls->before == 0 ? VERDICT_ADDED : VERDICT_REMOVED;
    }
    if (isnan(calls->noise))
        return VERDICT_UNKNOWN;
    if (is_certain(comparison, &row->changes[row->deciding]) &&
        row->changes[row->deciding].ratio > 0)
        return VERDICT_SLOWER;
    if (!row->is_frame && is_certain(comparison, calls))
        return calls->ratio > 0 ? VERDICT_MORE_CALLS : VERDICT_FEWER_CALLS;
    return is_certain(comparison, &row->changes[row->deciding]) ? VERDICT_FASTER : VERDICT_SAME;
}

void comparison_judge(struct comparison *comparison) {
    double *memory = needed(calloc(3 * (comparison->run_count + 1), sizeof *memory));
    struct judge judge = {comparison, memory, memory + comparison->run_count,
                          memory + 2 * comparison->run_count,
                          FALSE_ALARMS / (double)(2 * comparison->rows.count + 1)};
    find_drift(&judge);
    for (struct compared *row = comparison->rows.items;
         row != comparison->rows.items + comparison->rows.count; row++) {
        for (enum metric metric = METRIC_MEDIAN; metric < METRIC_COUNT; metric++)
            row->changes[metric] = change_of(&judge, row, metric);
        row->verdict = verdict_on(comparison, row);
    }
    free(memory);
}
