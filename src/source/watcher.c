/* It polls, since the system could wake it only through a descriptor. */
#include "watcher.h"

#define IDLE_SLEEP (20 * MILLISECOND)
#define BUSY_SLEEP (2 * MILLISECOND)

/* ---- Switches ---- */

/* Returns whether there is no gap any more. */
static bool close_gap(struct watcher *watcher, uint64_t ticks) {
    if (watcher->has_gap &&
        feed_put(&watcher->feed, OP_SWITCHES_LOST, 0, ticks, &watcher->lost, text_of(""))) {
        watcher->has_gap = false;
        watcher->lost = 0;
    }
    return !watcher->has_gap;
}

static void put_switch_record(void *user, const struct os_switch *record) {
    struct watcher *watcher = user;
    const bool is_preempted = record->kind == OS_SWITCH_PREEMPTED;
    const uint64_t ticks = feed_ticks_at(&watcher->feed, record->ns);
    const uint64_t values[THREAD_VALUES] = {
        record->tid,       record->cpu,  record->has_other ? record->other_pid + UINT64_C(1) : 0,
        record->other_tid, is_preempted, record->reason};
    if (record->ns < watcher->feed.region->identity.start.monotonic_ns)
        return;
    if (watcher->feed.was_paused || record->kind == OS_SWITCHES_LOST) {
        watcher->has_gap = true;
        watcher->lost += watcher->feed.was_paused ? 0 : record->lost;
    } else if (!close_gap(watcher, ticks) ||
               !feed_put(
                   &watcher->feed, record->kind == OS_SWITCH_IN ? OP_THREAD_IN : OP_THREAD_OUT, 0,
                   ticks, values,
                   is_preempted && record->other_pid
                       ? text_of(
                             feed_name_of(&watcher->feed, &watcher->names, record->other_pid)->name)
                       : text_of(""))) {
        watcher->has_gap = true;
        watcher->lost++;
    }
}

static struct os_switches_taken take_switches(struct watcher *watcher, bool hurry) {
    const struct os_switches_taken taken = os_switches_take(
        watcher->switches, watcher->feed.now.monotonic_ns, hurry, put_switch_record, watcher);
    const uint64_t ticks = feed_ticks_at(&watcher->feed, taken.until_ns);
    struct region *region = watcher->feed.region;
    if (watcher->lost)
        close_gap(watcher, ticks);
    if (!LOAD_RELAXED(&region->switches_ended)) /* Pairs with the acquire in full_round. */
        STORE_RELEASE(&region->switched, max_u64(ticks, region->identity.start.ticks));
    STORE_RELEASE(&region->switches_ended, taken.has_ended);
    return taken;
}

/* ---- Usage ---- */

static void put_usage(struct watcher *watcher, uint64_t ticks, enum usage kind, uint32_t tid,
                      uint64_t value) {
    if (value != OS_UNKNOWN)
        feed_put(&watcher->feed, OP_USAGE, 0, ticks,
                 (const uint64_t[USAGE_VALUES]){kind, tid, value}, text_of(""));
}

/* A ring may change hands between the two reads of its thread's id. */
static void take_usage(struct watcher *watcher) {
    const struct region *region = watcher->feed.region;
    const struct os_usage usage = os_usage();
    const uint64_t ticks = watcher->feed.now.ticks;
    put_usage(watcher, ticks, USAGE_PROCESS_CPU, 0, usage.cpu_ns);
    put_usage(watcher, ticks, USAGE_FAULTS, 0, usage.faults);
    put_usage(watcher, ticks, USAGE_MAJOR_FAULTS, 0, usage.major_faults);
    put_usage(watcher, ticks, USAGE_RESIDENT, 0, usage.resident_bytes);
    FOR_EACH_RING (i, region) {
        const struct ring *ring = &region->rings[i];
        const uint32_t tid = LOAD_ACQUIRE(&ring->tid);
        const uint64_t cpu_ns = tid && LOAD_ACQUIRE(&ring->state) == RING_LIVE
                                    ? os_thread_cpu_ns(LOAD_ACQUIRE(&ring->cpu_clock))
                                    : OS_UNKNOWN;
        if (tid == LOAD_RELAXED(&ring->tid))
            put_usage(watcher, ticks, USAGE_THREAD_CPU, tid, cpu_ns);
    }
}

/* ---- The thread ---- */

static uint64_t watcher_turn(void *user, bool is_awaited) {
    struct watcher *watcher = user;
    const uint64_t now_ns = watcher->feed.now.monotonic_ns;
    uint64_t sleep_ns = OS_FOREVER;
    if (watcher->switches)
        sleep_ns = take_switches(watcher, is_awaited).is_busy ? BUSY_SLEEP : IDLE_SLEEP;
    if (!watcher->usage_ns)
        return sleep_ns;
    if (LOAD_ORDERED(&watcher->feed.is_stopping) || now_ns >= watcher->usage_due_ns) {
        watcher->usage_due_ns =
            max_u64(watcher->usage_due_ns + watcher->usage_ns, now_ns + watcher->usage_ns / 2);
        if (!watcher->feed.was_paused)
            take_usage(watcher);
    }
    return min_u64(sleep_ns, watcher->usage_due_ns - now_ns);
}

static void watcher_main(void *argument) {
    struct watcher *watcher = argument;
    feed_run(&watcher->feed, watcher_turn, watcher);
}

INTERNAL int watcher_start(struct watcher *watcher, struct region *region, uint64_t usage_ns) {
    int error;
    if (!watcher->switches && !usage_ns)
        return 0;
    if (!feed_open(&watcher->feed, region, 0))
        return OS_ERROR_NO_MEMORY;
    watcher->usage_ns = usage_ns;
    region->switched = watcher->switches ? region->identity.start.ticks : 0;
    watcher->thread = (struct os_thread){"prof watcher", watcher_main, watcher, 0};
    error = os_thread_start(&watcher->thread);
    watcher->is_running = !error;
    return error;
}

INTERNAL void watcher_flush(struct watcher *watcher) {
    if (watcher->is_running && watcher->switches)
        feed_flush(&watcher->feed);
}

INTERNAL void watcher_stop(struct watcher *watcher) {
    if (watcher->is_running) {
        feed_stop(&watcher->feed);
        os_thread_join(&watcher->thread);
    }
    if (watcher->switches)
        os_switches_close(watcher->switches);
}
