/* They come in the order in which they ended, so those inside a block come before it. */
#include "late.h"

#include "links.h"

/* No calibration is this far off: a later end is a time on another clock. */
#define MOST_AHEAD SECOND

/* Halves the older half, by joining neighbours. */
static void thin_out(struct nesting *nesting) {
    const size_t half = COUNT_OF(nesting->stretches) / 2;
    struct stretch *all = nesting->stretches;
    for (size_t i = 0; i < half / 2; i++)
        all[i] = (struct stretch){all[2 * i].begin_ns, all[2 * i + 1].end_ns,
                                  all[2 * i].busy_ns + all[2 * i + 1].busy_ns};
    memmove(all + half / 2, all + half, half * sizeof *all);
    nesting->count -= (uint32_t)(half / 2);
}

static uint64_t time_inside(struct nesting *nesting, struct stretch block) {
    uint64_t inner_ns = 0;
    if (!nesting)
        return 0;
    for (; nesting->count; nesting->count--) {
        const struct stretch *last = &nesting->stretches[nesting->count - 1];
        if (last->begin_ns < block.begin_ns || last->end_ns > block.end_ns)
            break;
        inner_ns += last->busy_ns;
    }
    if (nesting->count == COUNT_OF(nesting->stretches))
        thin_out(nesting);
    nesting->stretches[nesting->count++] = block;
    return inner_ns;
}

static bool add_stats(struct timeline *timeline, const uint64_t *values, prof_detail *detail) {
    const size_t count = (size_t)min_u64(values[LATE_STAT_COUNT], FORMAT_MAX_STATS);
    prof_arg *args = count ? timeline_spend(timeline, calloc(count, sizeof *args)) : NULL;
    if (count && !args)
        return outcome_no_memory(&timeline->outcome);
    detail->args = args;
    for (const uint64_t *stat = values + LATE_STATS; detail->arg_count < count; stat += 2) {
        if (!stat[0] || !sites_find(&timeline->sites, stat[0], &args[detail->arg_count].site,
                                    &timeline->outcome))
            return false;
        args[detail->arg_count++].value.as.u = stat[1];
    }
    return true;
}

INTERNAL bool late_run(struct timeline *timeline, struct lane *lane, uint32_t site,
                       const uint64_t *values) {
    const uint64_t start = timeline->start_monotonic_ns;
    struct stretch block = {minus_u64(values[LATE_BEGIN], start),
                            minus_u64(values[LATE_BEGIN] + values[LATE_DURATION], start), 0};
    struct detailed added;
    uint32_t queue;
    if (!sites_find(&timeline->sites, values[LATE_QUEUE], &queue, &timeline->outcome))
        return false;
    if (block.end_ns < block.begin_ns || block.end_ns > lane->ns + MOST_AHEAD) {
        timeline_misuse(timeline, lane, PROF_MISUSE_BAD_VALUE, site, 0);
        return true;
    }
    block.busy_ns = block.end_ns - block.begin_ns;
    added = timeline_add_detailed(timeline, lane, PROF_EVENT_LATE_BLOCK, site);
    added.event->cause = values[LATE_BEGIN] < start ? PROF_CAUSE_OPEN : PROF_CAUSE_NONE;
    added.event->begin_ns = block.begin_ns;
    added.event->duration_ns = block.busy_ns;
    added.event->self_ns = minus_u64(
        block.busy_ns,
        time_inside(registry_get(&timeline->nestings,
                                 (uint64_t)queue << 32 | (queue == PROF_NONE ? lane->index : 0),
                                 &timeline->outcome),
                    block));
    added.detail->queue = queue;
    if (!add_stats(timeline, values, added.detail))
        return false;
    if (values[LATE_LINK]) {
        links_resolve(timeline, values[LATE_LINK], added.detail);
        links_check(timeline, lane, values[LATE_LINK]);
    }
    return true;
}
