/* Turns triggers into files. */
#include "dumper.h"

#include "../os/heap.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define PENDING_POLL (10 * MILLISECOND)
#define WATCHDOG_POLL (100 * MILLISECOND)
#define IDLE_POLL SECOND

static struct region *region_of(const struct dumper *dumper) {
    return dumper->collector->store.region;
}

static bool write_dump(struct dumper *dumper, const struct trigger *trigger, bool whole_history) {
    const struct region *region = region_of(dumper);
    const struct allocator allocator = mapped_allocator();
    const struct trigger_record record = {
        minus_u64(trigger->ns, region->identity.start.monotonic_ns), trigger->duration_ns,
        trigger->frame, text_of(trigger->cause), text_of(trigger->reason)};
    const uint64_t since_ns =
        whole_history ? 0 : minus_u64(record.ns, trigger->duration_ns + dumper->before_ns);
    struct dump_request request = {
        dumper->collector, dumper->definitions, &allocator, dumper->log, since_ns, &record};
    char path[OS_PATH_MAX + 256];
    char now[OS_TIME_TEXT_SIZE];
    os_time_text(now);
    (void)snprintf(path, sizeof path, "%s/%.100s-%s-%" PRIu64 "-%" PRIu64 "-%s.prof",
                   dumper->folder, region->identity.program, now, region->identity.pid,
                   ++dumper->files, trigger->cause);
    if (dump_to_file(&request, path) != PROF_OK)
        return false;
    dumper->tell(path, trigger->reason[0] ? trigger->reason : trigger->cause);
    return true;
}

/* Once the window after it has passed; or sooner, if the history might lose the trigger itself. */
static bool is_due(const struct dumper *dumper, const struct trigger *trigger, uint64_t now) {
    const struct chunk_log *history = &region_of(dumper)->history.log;
    return now >= trigger->ns + dumper->after_ns ||
           LOAD_RELAXED(&history->head) - trigger->history_head > history->capacity / 4;
}

/* Returns whether a trigger is still waiting. */
static bool serve_trigger(struct dumper *dumper, uint64_t now, bool stopping) {
    struct triggers *triggers = &region_of(dumper)->triggers;
    const bool is_last = dumper->triggered_files + 1 == dumper->most_files;
    struct trigger trigger;
    if (LOAD_ORDERED(&triggers->state) != TRIGGER_READY) /* Pairs with triggers_raise. */
        return false;
    trigger = triggers->pending;
    if (!stopping && !is_due(dumper, &trigger, now))
        return true;
    STORE_ORDERED(&triggers->not_before_ns, is_last ? UINT64_MAX : now + dumper->cooldown_ns);
    STORE_ORDERED(&triggers->state, TRIGGER_FREE);
    if (!write_dump(dumper, &trigger, false))
        STORE_ORDERED(&triggers->not_before_ns, now + dumper->cooldown_ns);
    else if (++dumper->triggered_files == dumper->most_files)
        log_say(dumper->log, PROF_LOG_WARN,
                "PROF_DUMP_LIMIT (%" PRIu64 ") is reached: hitches and calls write no more files",
                dumper->most_files);
    return false;
}

/* Fires once a stall. A hung program may be killed at any moment, so this waits for nothing, and
 * has a quota of its own that hitches cannot use up. */
static void watch_frames(struct dumper *dumper, uint64_t now) {
    struct triggers *triggers = &region_of(dumper)->triggers;
    const bool quiet = LOAD_ORDERED(&triggers->quiet);
    const uint64_t progress = LOAD_ORDERED(&triggers->progress_ns);
    const struct trigger stall = {
        .cause = "watchdog", .ns = now, .duration_ns = minus_u64(now, progress)};
    if (quiet || progress == dumper->reported_stall || stall.duration_ns < triggers->watchdog_ns ||
        dumper->watchdog_files == dumper->most_files)
        return;
    dumper->reported_stall = progress;
    dumper->watchdog_files += write_dump(dumper, &stall, false);
}

static void report_skipped_hitches(const struct dumper *dumper) {
    const struct triggers *triggers = &region_of(dumper)->triggers;
    const uint64_t count = LOAD_ORDERED(&triggers->skipped_hitches);
    if (count)
        log_say(dumper->log, PROF_LOG_WARN,
                "PROF_DUMP_COOLDOWN or PROF_DUMP_LIMIT kept %" PRIu64
                " hitch%s from being dumped; the worst took %" PRIu64 " ms",
                count, count == 1 ? "" : "es",
                LOAD_ORDERED(&triggers->worst_skipped_ns) / MILLISECOND);
}

static void serve_signals(struct dumper *dumper, uint64_t now) {
    struct triggers *triggers = &region_of(dumper)->triggers;
    const uint32_t wish = EXCHANGE(&triggers->pause_wish, WISH_NOTHING);
    if (wish != WISH_NOTHING)
        dumper->set_paused(wish == WISH_PAUSE);
    if (EXCHANGE(&triggers->dump_signalled, 0))
        write_dump(dumper, &(struct trigger){.cause = "signal", .ns = now}, true);
}

static void dumper_main(void *argument) {
    struct dumper *dumper = argument;
    struct region *region = region_of(dumper);
    struct triggers *triggers = &region->triggers;
    uint64_t checked_ns = os_monotonic_ns();
    for (;;) {
        const uint32_t ticket = beacon_ticket(&triggers->beacon);
        const bool stopping = LOAD_ORDERED(&dumper->stopping);
        uint64_t sleep_ns = IDLE_POLL;
        serve_signals(dumper, region->clock.monotonic_ns());
        if (triggers->watchdog_ns && !stopping) {
            watch_frames(dumper, region->clock.monotonic_ns());
            sleep_ns = min_u64(triggers->watchdog_ns / 4, WATCHDOG_POLL);
        }
        if (serve_trigger(dumper, region->clock.monotonic_ns(), stopping))
            sleep_ns = PENDING_POLL;
        if (stopping)
            return;
        /* A process whose main thread called pthread_exit ends with its last thread. Ours must not
         * count. */
        if (os_monotonic_ns() - checked_ns >= IDLE_POLL) {
            checked_ns = os_monotonic_ns();
            if (os_only_threads_left(dumper->library_threads)) {
                serve_trigger(dumper, region->clock.monotonic_ns(), true);
                dumper->ends_process = true;
                exit(0);
            }
        }
        beacon_wait(&triggers->beacon, ticket, sleep_ns);
    }
}

INTERNAL int dumper_start(struct dumper *dumper) {
    dumper->thread = (struct os_thread){"prof dumper", dumper_main, dumper, 0};
    return os_thread_start(&dumper->thread);
}

INTERNAL void dumper_stop(struct dumper *dumper) {
    report_skipped_hitches(dumper);
    if (dumper->ends_process) /* This is that thread, in exit. */
        return;
    STORE_ORDERED(&dumper->stopping, true);
    beacon_raise(&region_of(dumper)->triggers.beacon);
    os_thread_join(&dumper->thread);
}
