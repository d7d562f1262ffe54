/* Sets a recording up, and takes it down. Runs on the thread that makes the control call. */
#include "session.h"

#include "../record/recorder.h"

#include <inttypes.h>
#include <stdio.h>

#define TEXT_OF_NUMBER(number) #number
#define VERSION_TEXT(major, minor, patch) \
    TEXT_OF_NUMBER(major) "." TEXT_OF_NUMBER(minor) "." TEXT_OF_NUMBER(patch)

static void describe(struct session *session) {
    const struct clock_point start = session->collector.store.start;
    (void)snprintf(session->program, sizeof session->program, "%s", os_program_name());
    os_host_name(session->host, sizeof session->host);
    session->info =
        (struct info_record){.pid = os_process_id(),
                             .start_ticks = start.ticks,
                             .start_monotonic_ns = start.monotonic_ns,
                             .start_wall_ns = start.wall_ns,
                             .clock = text_of(session->region->clock.name),
                             .program = text_of(session->program),
                             .host = text_of(session->host),
                             .recorder = text_of("libprof " VERSION_TEXT(
                                 PROF_VERSION_MAJOR, PROF_VERSION_MINOR, PROF_VERSION_PATCH))};
}

static bool take_memory(struct session *session) {
    const uint64_t *values = session->settings.values;
    if (!recorder_definitions())
        return false;
    session->region =
        region_create(values[SETTING_RING], values[SETTING_RING_POOL], values[SETTING_HISTORY]);
    if (!session->region)
        return false;
    session->region->wait = values[SETTING_OVERFLOW] == PROF_OVERFLOW_WAIT;
    session->region->clock = clock_choose(values[SETTING_CLOCK] == PROF_CLOCK_AUTO);
    return collector_open(&session->collector, session->region, values[SETTING_HISTORY],
                          values[SETTING_INTERVAL], &session->allocator);
}

static prof_status set_up(struct session *session) {
    const struct settings *settings = &session->settings;
    prof_status status = PROF_OK;
    int error;
    if (!take_memory(session)) {
        log_say(session->log, PROF_LOG_ERROR,
                "cannot start: out of memory, with PROF_HISTORY at %" PRIu64
                "K and PROF_RING_POOL at %" PRIu64 "K",
                settings->values[SETTING_HISTORY] / KIB, settings->values[SETTING_RING_POOL] / KIB);
        return PROF_ERR_NO_MEMORY;
    }
    describe(session);
    if (settings->output[0])
        status = output_open(&session->collector.store.output, settings->output, &session->info,
                             recorder_definitions(), &session->allocator, session->log);
    if (status != PROF_OK)
        return status;
    error = recorder_load();
    if (!error)
        error = collector_start(&session->collector);
    if (error) {
        log_say(session->log, PROF_LOG_ERROR, "cannot start the collector thread: %s",
                os_error_text(error));
        return PROF_ERR_SYSTEM;
    }
    return PROF_OK;
}

/* The collector is not running. */
static prof_status take_down(struct session *session, bool release_region) {
    const struct allocator allocator = session->allocator;
    struct store *store = &session->collector.store;
    const prof_status status = output_close(&store->output, &store->sync, &allocator);
    if (session->region) {
        collector_close(&session->collector, &allocator);
        region_shrink(session->region);
        if (release_region)
            region_release(session->region);
    }
    allocator_give(&allocator, session, sizeof *session);
    return status;
}

INTERNAL prof_status session_start(struct session **started, const prof_config *config,
                                   const char *const *environment, struct log *log) {
    const struct allocator allocator = {config->allocate, config->release, config->user};
    struct session *session = allocator_take(&allocator, sizeof *session);
    prof_status status;
    if (!session) {
        log_say(log, PROF_LOG_ERROR, "cannot start: out of memory");
        return PROF_ERR_NO_MEMORY;
    }
    memset(session, 0, sizeof *session);
    session->allocator = allocator;
    session->log = log;
    status = settings_resolve(&session->settings, config, environment, log);
    if (status == PROF_OK)
        status = set_up(session);
    if (status != PROF_OK) {
        output_expect_stop(&session->collector.store.output);
        take_down(session, true);
        return status;
    }
    log_say(log, PROF_LOG_INFO, "recording on the %s clock%s%s", session->region->clock.name,
            session->settings.output[0] ? ", to " : "", session->collector.store.output.path);
    recorder_start(session->region);
    *started = session;
    return PROF_OK;
}

INTERNAL prof_status session_stop(struct session *session) {
    const bool release_region = recorder_stop();
    output_expect_stop(&session->collector.store.output);
    collector_stop(&session->collector);
    return take_down(session, release_region);
}

INTERNAL struct dump_source session_dump_source(struct session *session) {
    return (struct dump_source){&session->collector, recorder_definitions(), &session->info,
                                &session->allocator, session->log};
}
