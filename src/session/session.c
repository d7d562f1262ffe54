/* Sets a recording up, and takes it down. Runs on the thread that makes the control call. */
#include "session.h"

#include "../record/recorder.h"
#include "../record/site.h"
#include "../record/stacks.h"
#include "../record/trigger.h"
#include "../region/names.h"
#include "category_list.h"

#include <inttypes.h>

/* Checkpoints come this often, or often enough to begin a triggered dump close to its window. */
#define CHECKPOINT_INTERVAL SECOND
#define CHECKPOINTS_IN_WINDOW 4

static prof_status report_no_memory(const struct session *session) {
    const uint64_t *values = session->settings.values;
    log_say(&session->host->log, PROF_LOG_ERROR,
            "cannot start: out of memory, with PROF_HISTORY at %" PRIu64
            "K and PROF_RING_POOL at %" PRIu64 "K",
            values[SETTING_HISTORY] / KIB, values[SETTING_RING_POOL] / KIB);
    return PROF_ERR_NO_MEMORY;
}

/* A refusal is no failure: the recording goes on without them. */
static void ask_for_switches(struct session *session) {
    const uint64_t wish = session->settings.values[SETTING_SWITCHES];
    char *advice = session->setup.switch_advice;
    prof_status status;
    if (!wish)
        return;
    status = os_switches_open(&session->collector.watcher.switches, wish == PROF_SWITCHES_TAKE_OVER,
                              advice);
    session->setup.switches = (uint64_t)status + 1;
    if (status != PROF_OK || advice[0])
        log_say(&session->host->log, PROF_LOG_WARN, "PROF_SWITCHES: %s%s",
                status == PROF_OK ? "" : "recording without context switches: ",
                advice[0] ? advice : prof_status_text(status));
}

static void ask_for_stacks(struct session *session) {
    uint64_t *values = session->settings.values;
    const struct log *log = &session->host->log;
    const struct setup *setup = &session->setup;
    char advice[OS_ADVICE_SIZE];
    if (values[SETTING_ALLOC_STACKS] && os_stacks_load(advice) != PROF_OK) {
        log_say(log, PROF_LOG_WARN, "PROF_ALLOC_STACKS: recording allocations without stacks: %s",
                advice);
        values[SETTING_ALLOC_STACKS] = 0;
    }
    stacks_begin_recording(values[SETTING_ALLOC_STACKS]);
    if (!values[SETTING_SAMPLE])
        return;
    sampler_open(&session->collector.sampler, (uint32_t)values[SETTING_SAMPLE], stacks_code_map(),
                 &session->setup);
    if (setup->sampling != PROF_OK + 1 || setup->sample_advice[0])
        log_say(log, PROF_LOG_WARN, "PROF_SAMPLE: %s%s",
                setup->sampling == PROF_OK + 1 ? "" : "recording without samples: ",
                setup->sample_advice[0] ? setup->sample_advice
                                        : prof_status_text((prof_status)(setup->sampling - 1)));
}

static prof_status make_region(struct session *session) {
    struct settings *settings = &session->settings;
    const uint64_t *values = settings->values;
    const struct sizes sizes = {values[SETTING_RING], values[SETTING_RING_POOL],
                                values[SETTING_HISTORY], settings->blackbox ? BOX_NAMES_BYTES : 0};
    struct layout layout = {0};
    int error;
    if (settings->blackbox && !places_prepare_box(settings, session->box_path, &session->host->log))
        return PROF_ERR_IO;
    ask_for_switches(session);
    ask_for_stacks(session);
    settings_describe(settings, session->setup.settings, sizeof session->setup.settings);
    error = region_create(&session->region, &sizes,
                          clock_choose(values[SETTING_CLOCK] == PROF_CLOCK_AUTO), &session->setup,
                          settings->blackbox ? session->box_path : NULL);
    if (!error)
        return PROF_OK;
    if (!settings->blackbox || !layout_make(&layout, &sizes))
        return report_no_memory(session);
    log_say(&session->host->log, PROF_LOG_ERROR,
            "%s: cannot reserve %" PRIu64 " MiB for the black box: %s; a smaller PROF_HISTORY and "
            "PROF_RING_POOL need less",
            settings->box_folder, layout.size / MIB + 1, os_error_text(error));
    return PROF_ERR_IO;
}

static void pause_for_signal(bool paused) {
    const bool was_inside = recorder_set_inside(true);
    recorder_set_paused(paused);
    recorder_set_inside(was_inside);
}

static void set_up_triggers(struct session *session) {
    const uint64_t *values = session->settings.values;
    struct triggers *triggers = &session->region->triggers;
    triggers->quiet = true; /* until the recording starts */
    triggers->hitch_ns = values[SETTING_HITCH];
    triggers->watchdog_ns = values[SETTING_WATCHDOG];
    triggers->dump_signal = (int)values[SETTING_DUMP_SIGNAL];
    triggers->pause_signal = (int)values[SETTING_PAUSE_SIGNAL];
    triggers->resume_signal = (int)values[SETTING_RESUME_SIGNAL];
    places_prepare_dumps(&session->settings, &session->host->log);
    session->dumper = (struct dumper){.collector = &session->collector,
                                      .definitions = site_definitions(),
                                      .log = &session->host->log,
                                      .folder = session->settings.dump_folder,
                                      .before_ns = values[SETTING_DUMP_BEFORE],
                                      .after_ns = values[SETTING_DUMP_AFTER],
                                      .cooldown_ns = values[SETTING_DUMP_COOLDOWN],
                                      .most_files = values[SETTING_DUMP_LIMIT],
                                      .library_threads = session->settings.output[0] ? 3 : 2,
                                      .set_paused = pause_for_signal,
                                      .tell = session->host->tell_dumped};
}

static int start_threads(struct session *session) {
    int error = recorder_load();
    if (!error)
        error = watcher_start(&session->collector.watcher, session->region,
                              session->settings.values[SETTING_USAGE]);
    if (!error)
        error = sampler_start(&session->collector.sampler, session->region);
    session->dumper.library_threads += (session->collector.sampler.system ? 1U : 0U) +
                                       (session->collector.watcher.is_running ? 1U : 0U) +
                                       (session->collector.watcher.switches ? 1U : 0U);
    if (!error)
        error = collector_start(&session->collector);
    session->collecting = !error;
    if (!error)
        error = dumper_start(&session->dumper);
    session->dumping = !error;
    return error;
}

static int take_signals(struct session *session) {
    int error = 0;
    for (size_t i = 0; i < COUNT_OF(session->signals) && !error; i++) {
        const int number = (int)session->settings.values[SETTING_DUMP_SIGNAL + i];
        if (number)
            error = os_signal_take(&session->signals[i], number, trigger_on_signal);
    }
    return error;
}

/* In reverse, since one signal may have been taken twice. */
static void give_back_signals(struct session *session) {
    for (size_t i = COUNT_OF(session->signals); i-- > 0;)
        os_signal_give_back(&session->signals[i]);
}

static prof_status open_output(struct session *session, const char *const *environment) {
    struct settings *settings = &session->settings;
    struct host *host = session->host;
    prof_status status;
    places_prepare_output(settings, environment, &host->outputs, &host->log);
    status =
        output_open(&session->collector.store.output, settings->output, &session->region->identity,
                    site_definitions(), &session->allocator, &host->log);
    host->outputs.count += status == PROF_OK && settings->output_is_from_environment;
    return status;
}

static prof_status set_up(struct session *session, const char *const *environment) {
    const uint64_t *values = session->settings.values;
    prof_status status = site_definitions() ? make_region(session) : report_no_memory(session);
    int error;
    if (status != PROF_OK)
        return status;
    session->region->wait = values[SETTING_OVERFLOW] == PROF_OVERFLOW_WAIT;
    session->collector.least_function_ns = values[SETTING_FUNCTION_MIN];
    if (!collector_open(
            &session->collector, session->region, site_definitions(), values[SETTING_INTERVAL],
            min_u64(CHECKPOINT_INTERVAL, values[SETTING_DUMP_BEFORE] / CHECKPOINTS_IN_WINDOW),
            &session->allocator))
        return report_no_memory(session);
    set_up_triggers(session);
    if (session->settings.output[0] && (status = open_output(session, environment)) != PROF_OK)
        return status;
    error = start_threads(session);
    if (!error)
        error = take_signals(session);
    if (error)
        log_say(&session->host->log, PROF_LOG_ERROR, "cannot start a thread or take a signal: %s",
                os_error_text(error));
    return error ? PROF_ERR_SYSTEM : PROF_OK;
}

INTERNAL void session_expect_stop(struct session *session) {
    output_expect_stop(&session->collector.store.output);
}

/* Undoes as much as set_up did. */
static prof_status take_down(struct session *session, bool release_region, bool keep_box) {
    const struct allocator allocator = session->allocator;
    struct store *store = &session->collector.store;
    prof_status status;
    session_expect_stop(session);
    if (session->dumping)
        dumper_stop(&session->dumper);
    sampler_stop(&session->collector.sampler);
    watcher_stop(&session->collector.watcher);
    if (session->collecting)
        collector_stop(&session->collector);
    status = output_close(&store->output, &store->commit.sync, &allocator);
    give_back_signals(session);
    if (session->region) {
        collector_close(&session->collector, &allocator);
        if (!keep_box || !session->region->is_box)
            region_shrink(session->region, session->box_path);
        if (release_region)
            region_release(session->region);
    }
    os_forget_own_threads();
    allocator_give(&allocator, session, sizeof *session);
    return status;
}

INTERNAL prof_status session_start(struct session **started, const prof_config *config,
                                   const char *const *environment, struct host *host) {
    const struct allocator allocator = {config->allocate, config->release, config->user};
    struct session *session = allocator_take(&allocator, sizeof *session);
    prof_status status;
    if (!session) {
        log_say(&host->log, PROF_LOG_ERROR, "cannot start: out of memory");
        return PROF_ERR_NO_MEMORY;
    }
    memset(session, 0, sizeof *session);
    session->allocator = allocator;
    session->host = host;
    status = settings_resolve(&session->settings, config, environment, &host->log);
    if (status == PROF_OK)
        status = set_up(session, environment);
    if (status != PROF_OK) {
        take_down(session, true, false);
        return status;
    }
    log_say(&host->log, PROF_LOG_INFO, "recording on the %s clock%s%s%s%s",
            session->region->clock.name, session->settings.output[0] ? ", to " : "",
            session->collector.store.output.path, session->box_path[0] ? ", in " : "",
            session->box_path);
    category_list_apply(text_of(session->settings.categories));
    recorder_start(session->region, session->settings.values[SETTING_PAUSED],
                   text_of(session->settings.frame_series));
    *started = session;
    return PROF_OK;
}

INTERNAL prof_status session_stop(struct session *session, bool keep_box) {
    const struct settings *settings = &session->settings;
    category_list_check(text_of(settings->categories), &session->host->log);
    if (settings->frame_series[0] && !recorder_saw_followed_series())
        log_say(&session->host->log, PROF_LOG_WARN,
                "PROF_FRAME_SERIES is \"%s\", but no frame of that series has ended",
                settings->frame_series);
    return take_down(session, recorder_stop(), keep_box);
}

INTERNAL void session_after_fork(struct session *session) {
    output_after_fork(&session->collector.store.output);
    give_back_signals(session);
}
