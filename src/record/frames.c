/* A series' breaks rise whenever the time since its last frame event is not one frame. */
#include "frames.h"

#include "trigger.h"

INTERNAL struct series *frames_series(struct region *region, const struct text *name, bool add) {
    struct board *board = &region->board;
    uint32_t slot;
    if (!name)
        return &board->unnamed;
    slot = slot_of(board->series_keys, BOARD_SERIES, text_hash(*name), add);
    return slot == BOARD_SERIES ? NULL : &board->series[slot];
}

static struct series *series_of(struct region *region, uint32_t site) {
    struct text name;
    if (!is_site(site))
        return site ? NULL : frames_series(region, NULL, true);
    name = definitions_name(prof_impl_recorder.definitions, site);
    return frames_series(region, &name, true);
}

static uint64_t breaks_of(const struct series *series) {
    return LOAD_ORDERED(&prof_impl_recorder.pauses) + LOAD_ORDERED(&series->lost);
}

/* The breaks are the ones at the instant of the timestamp, however long the thread is held up. */
INTERNAL void frames_stamp(struct region *region, prof_impl_record records[2]) {
    uint64_t (*const ticks)(void) = region->clock.ticks;
    struct series *series = series_of(region, RECORD_SITE(records->word));
    if (!series) {
        records[0] = (prof_impl_record){ticks(), RECORD_FRAME | SITE_OVERFLOW << 8};
        return;
    }
    records[1].word = FETCH_ADD(&series->frames, 1);
    do {
        records[1].ticks = breaks_of(series);
        records[0].ticks = ticks();
    } while (records[1].ticks != breaks_of(series));
}

INTERNAL void frames_lose(uint32_t site) {
    struct region *region = thread_hold_region();
    struct series *series = region ? series_of(region, site) : NULL;
    if (series) {
        FETCH_ADD(&series->frames, 1);
        FETCH_ADD(&series->lost, 1);
    }
    if (region)
        region_release(region);
}

static bool is_followed(uint32_t site) {
    const uint64_t name =
        site ? text_loose_hash(definitions_name(prof_impl_recorder.definitions, site)) : 0;
    return name == LOAD_RELAXED(&prof_impl_recorder.followed);
}

/* By the monotonic clock, since nothing on this side knows the counter's rate. */
static void time_frame(struct region *region, struct series *series, uint32_t site) {
    const bool quiet = LOAD_ORDERED(&region->triggers.quiet);
    const uint64_t pauses = LOAD_ORDERED(&prof_impl_recorder.pauses);
    const uint64_t now = region->clock.monotonic_ns();
    const uint64_t began = EXCHANGE(&series->ended_ns, now);
    if (EXCHANGE(&series->pauses, pauses) == pauses && began)
        STORE_RELAXED(&series->whole_ns, minus_u64(now, began) + 1);
    if (!is_followed(site))
        return;
    STORE_RELAXED(&prof_impl_recorder.followed_seen, true);
    if (region->triggers.hitch_ns || region->triggers.watchdog_ns)
        trigger_end_frame(region, now, minus_u64(LOAD_RELAXED(&series->frames), 2), quiet);
}

INTERNAL void frames_end(uint32_t site) {
    struct region *region = thread_hold_region();
    struct series *series = region ? series_of(region, site) : NULL;
    if (series)
        time_frame(region, series, site);
    if (region)
        region_release(region);
}
