/* It polls, since the system could wake it only through a descriptor. */
#include "watcher.h"

#define IDLE_SLEEP (20 * MILLISECOND)
#define BUSY_SLEEP (2 * MILLISECOND)
/* The counter's rate is taken over one to two of these. A process's name is read again after one.
 */
#define RATE_PERIOD SECOND

/* ---- Switches ---- */

static void read_clocks(struct watcher *watcher) {
    watcher->now = clock_point_now(&watcher->feed.region->clock);
    if (watcher->now.ticks < watcher->next_rate_base.ticks) /* The counter has jumped back. */
        watcher->rate_base = watcher->next_rate_base = watcher->now;
    if (watcher->now.monotonic_ns - watcher->next_rate_base.monotonic_ns >= RATE_PERIOD) {
        watcher->rate_base = watcher->next_rate_base;
        watcher->next_rate_base = watcher->now;
    }
}

static uint64_t ticks_at(const struct watcher *watcher, uint64_t ns) {
    const struct clock_point *now = &watcher->now;
    const double ticks_per_ns =
        (double)(now->ticks - watcher->rate_base.ticks) /
        (double)max_u64(now->monotonic_ns - watcher->rate_base.monotonic_ns, 1);
    return minus_u64(now->ticks,
                     (uint64_t)((double)minus_u64(now->monotonic_ns, ns) * ticks_per_ns));
}

static struct text name_of_process(struct watcher *watcher, uint32_t pid) {
    const size_t slot = (size_t)(hash_u64(pid) >> 40) % WATCHER_NAMES;
    char *name = watcher->names[slot].name;
    if (watcher->names[slot].pid != pid ||
        watcher->now.monotonic_ns - watcher->names[slot].read_ns > RATE_PERIOD) {
        watcher->names[slot].pid = pid;
        watcher->names[slot].read_ns = watcher->now.monotonic_ns;
        os_name_of_process(pid, name, sizeof watcher->names->name);
    }
    return text_of(name);
}

/* Returns whether there is no gap any more. */
static bool close_gap(struct watcher *watcher, uint64_t ticks) {
    if (watcher->has_gap &&
        feed_put(&watcher->feed, OP_SWITCHES_LOST, ticks, &watcher->lost, text_of(""))) {
        watcher->has_gap = false;
        watcher->lost = 0;
    }
    return !watcher->has_gap;
}

static void put_switch_record(void *user, const struct os_switch *record) {
    struct watcher *watcher = user;
    const bool is_preempted = record->kind == OS_SWITCH_PREEMPTED;
    const uint64_t ticks = ticks_at(watcher, record->ns);
    const uint64_t values[THREAD_VALUES] = {
        record->tid,       record->cpu,  record->has_other ? record->other_pid + UINT64_C(1) : 0,
        record->other_tid, is_preempted, record->reason};
    if (record->ns < watcher->feed.region->identity.start.monotonic_ns)
        return;
    if (watcher->is_discarding || record->kind == OS_SWITCHES_LOST) {
        watcher->has_gap = true;
        watcher->lost += watcher->is_discarding ? 0 : record->lost;
    } else if (!close_gap(watcher, ticks) ||
               !feed_put(&watcher->feed,
                         record->kind == OS_SWITCH_IN ? OP_THREAD_IN : OP_THREAD_OUT, ticks, values,
                         is_preempted && record->other_pid
                             ? name_of_process(watcher, record->other_pid)
                             : text_of(""))) {
        watcher->has_gap = true;
        watcher->lost++;
    }
}

static struct os_switches_taken take_switches(struct watcher *watcher, bool hurry) {
    const struct os_switches_taken taken = os_switches_take(
        watcher->switches, watcher->now.monotonic_ns, hurry, put_switch_record, watcher);
    const uint64_t ticks = ticks_at(watcher, taken.until_ns);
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
        feed_put(&watcher->feed, OP_USAGE, ticks, (const uint64_t[USAGE_VALUES]){kind, tid, value},
                 text_of(""));
}

/* A ring may change hands between the two reads of its thread's id. */
static void take_usage(struct watcher *watcher) {
    const struct region *region = watcher->feed.region;
    const struct os_usage usage = os_usage();
    const uint64_t ticks = watcher->now.ticks;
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

/* A turn's switches are left out only if the recording was paused for all of it. */
static void watcher_main(void *argument) {
    struct watcher *watcher = argument;
    uint64_t usage_due = 0;
    for (bool is_last = false; !is_last;) {
        const uint32_t ticket = beacon_ticket(&watcher->wanted);
        const uint32_t requests = LOAD_ORDERED(&watcher->requests);
        uint64_t sleep_ns = OS_FOREVER;
        uint64_t state;
        is_last = LOAD_ORDERED(&watcher->is_stopping);
        read_clocks(watcher);
        state = LOAD_ACQUIRE(&prof_impl_state_v1);
        watcher->is_discarding = state == watcher->state && !(uint32_t)state;
        watcher->state = state;
        if (watcher->switches)
            sleep_ns = take_switches(watcher, is_last || requests != watcher->answers).is_busy
                           ? BUSY_SLEEP
                           : IDLE_SLEEP;
        if (watcher->usage_ns && (is_last || watcher->now.monotonic_ns >= usage_due)) {
            usage_due = max_u64(usage_due + watcher->usage_ns,
                                watcher->now.monotonic_ns + watcher->usage_ns / 2);
            if (!watcher->is_discarding)
                take_usage(watcher);
        }
        if (watcher->usage_ns)
            sleep_ns = min_u64(sleep_ns, usage_due - watcher->now.monotonic_ns);
        STORE_ORDERED(&watcher->answers, requests);
        beacon_raise(&watcher->served);
        if (!is_last)
            beacon_wait(&watcher->wanted, ticket, sleep_ns);
    }
}

INTERNAL int watcher_start(struct watcher *watcher, struct region *region, uint64_t usage_ns) {
    int error;
    if (!watcher->switches && !usage_ns)
        return 0;
    if (!feed_open(&watcher->feed, region))
        return OS_ERROR_NO_MEMORY;
    watcher->usage_ns = usage_ns;
    watcher->state = UINT64_MAX;
    watcher->rate_base = watcher->next_rate_base = region->identity.start;
    region->switched = watcher->switches ? region->identity.start.ticks : 0;
    watcher->thread = (struct os_thread){"prof watcher", watcher_main, watcher, 0};
    error = os_thread_start(&watcher->thread);
    watcher->is_running = !error;
    return error;
}

INTERNAL void watcher_flush(struct watcher *watcher) {
    uint32_t request;
    if (!watcher->is_running || !watcher->switches)
        return;
    request = FETCH_ADD(&watcher->requests, 1) + 1;
    beacon_raise(&watcher->wanted);
    for (uint32_t ticket; ticket = beacon_ticket(&watcher->served),
                          (int32_t)(LOAD_ORDERED(&watcher->answers) - request) < 0;)
        beacon_wait(&watcher->served, ticket, OS_FOREVER);
}

INTERNAL void watcher_stop(struct watcher *watcher) {
    if (watcher->is_running) {
        STORE_ORDERED(&watcher->is_stopping, true);
        beacon_raise(&watcher->wanted);
        os_thread_join(&watcher->thread);
    }
    if (watcher->switches)
        os_switches_close(watcher->switches);
}
