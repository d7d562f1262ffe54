/* Starting, stopping and pausing, and what happens at load, fork and exit. Any thread. */
#include "control.h"

#include "../record/recorder.h"
#include "category_list.h"
#include "hooks.h"

#include <errno.h>

/* A dump holds `use_lock` alone, so that a stop can get at the session to cut a wait short. Setting
 * `session` takes `lock`; clearing it takes both, in the order here. */
static struct {
    struct os_lock use_lock;
    struct os_lock lock;
    struct session *session;
    bool adoptable; /* the environment started it, and the program has not called prof_start */
    bool watching_forks, watching_exit, exited;
    struct host host;
} control;

INTERNAL const char *const *environment_for(const prof_config *config) {
    static const char *const none[] = {NULL};
#ifdef PROF_NO_ENVIRONMENT
    (void)config;
    return none;
#else
    return config && config->ignore_environment ? none : os_environment();
#endif
}

/* For messages outside a session. */
static struct log default_log(void) {
    return hooks_log(settings_log_level(environment_for(NULL)));
}

/* What a control call puts back when it returns. */
struct call {
    int cancel_state;
    int saved_errno;
};

/* False inside a hook or a callback, where taking a lock could deadlock. */
static bool begin_call(struct call *call) {
    if (recorder_set_inside(true))
        return false;
    *call = (struct call){os_cancel_hold(), errno};
    return true;
}

static prof_status end_call(const struct call *call, prof_status status) {
    os_cancel_restore(call->cancel_state);
    errno = call->saved_errno;
    recorder_set_inside(false);
    return status;
}

INTERNAL prof_status control_with_session(prof_status (*work)(struct session *session,
                                                              const struct log *log,
                                                              const void *argument),
                                          const void *argument) {
    struct session *session;
    struct log log;
    prof_status status;
    struct call call;
    if (!begin_call(&call))
        return PROF_ERR_REENTERED;
    os_lock(&control.use_lock);
    os_lock(&control.lock);
    session = control.session;
    log = session ? control.host.log : default_log();
    os_unlock(&control.lock);
    status = work(session, &log, argument);
    os_unlock(&control.use_lock);
    return end_call(&call, status);
}

static prof_status stop(bool keep_box) {
    prof_status status = PROF_ERR_NOT_STARTED;
    struct call call;
    if (!begin_call(&call))
        return PROF_ERR_REENTERED;
    os_lock(&control.lock);
    if (control.session)
        session_expect_stop(control.session);
    os_unlock(&control.lock);
    os_lock(&control.use_lock);
    os_lock(&control.lock);
    if (control.session) {
        struct session *session = control.session;
        control.session = NULL;
        status = session_stop(session, keep_box);
        hooks_set(NULL);
    }
    os_unlock(&control.lock);
    os_unlock(&control.use_lock);
    return end_call(&call, status);
}

/* Not prof_stop, which may be another module's. A crash handler or a fatal error may end in exit.
 */
static void stop_at_exit(int status) {
    control.exited = true;
    (void)stop(status != 0);
}

/* The library's threads do not exist in the child, so its copy of the session is left as it is. No
 * lock is taken around the fork: that could deadlock with an allocator's own fork handlers. */
static void after_fork_in_child(void) {
    const int saved_errno = errno;
    control.use_lock = control.lock = (struct os_lock){0};
    recorder_after_fork();
    if (control.session)
        session_after_fork(control.session);
    control.session = NULL;
    hooks_set(NULL);
    errno = saved_errno;
}

static bool watch_forks(void) {
    control.watching_forks = control.watching_forks || os_on_fork(after_fork_in_child) == 0;
    return control.watching_forks;
}

static prof_status start_anew(const prof_config *config) {
    struct host *host = &control.host;
    prof_status status = PROF_ERR_INVALID;
    host->log = hooks_log(config->log_level ? config->log_level : PROF_LOG_WARN);
    host->tell_dumped = hooks_tell_dumped;
    hooks_set(config);
    control.watching_exit = control.watching_exit || os_on_exit(stop_at_exit) == 0;
    if (!control.watching_exit || !watch_forks()) {
        status = PROF_ERR_NO_MEMORY;
        log_say(&host->log, PROF_LOG_ERROR, "cannot start: no room for fork and exit handlers");
    } else if (!config->allocate != !config->release) {
        log_say(&host->log, PROF_LOG_ERROR,
                "prof_config.allocate and prof_config.release go together: set both or neither");
    } else {
        status = session_start(&control.session, config, environment_for(config), host);
    }
    if (status != PROF_OK)
        hooks_set(NULL);
    return status;
}

static prof_status start_recording(const prof_config *given, bool by_environment) {
    prof_status status = PROF_OK;
    prof_config config;
    struct call call;
    if (!begin_call(&call))
        return PROF_ERR_REENTERED;
    os_lock(&control.lock);
    if (!config_copy(&config, given)) {
        const struct log log = default_log();
        status = PROF_ERR_INVALID;
        log_say(&log, PROF_LOG_ERROR,
                "prof_config.size is not sizeof(prof_config), or the config has a field from a "
                "newer libprof");
    } else if (!control.session) {
        status = start_anew(&config);
        control.adoptable = by_environment;
    } else if (control.adoptable) {
        hooks_set(&config);
        settings_adopt(&control.session->settings, &config, environment_for(&config),
                       &control.host.log);
        if (!control.session->settings.categories[0] && config.categories)
            category_list_apply(text_of(config.categories));
        control.adoptable = false;
    } else {
        status = PROF_ERR_ALREADY_STARTED;
    }
    os_unlock(&control.lock);
    return end_call(&call, status);
}

prof_status prof_start(const prof_config *config) {
    return start_recording(config, false);
}

prof_status prof_stop(void) {
    return stop(false);
}

/* `change` returns whether it was possible. */
static prof_status change_recorder(bool (*change)(bool), bool value, prof_status if_impossible) {
    struct call call;
    if (!begin_call(&call))
        return PROF_ERR_REENTERED;
    return end_call(&call, change(value) ? PROF_OK : if_impossible);
}

prof_status prof_pause(void) {
    return change_recorder(recorder_set_paused, true, PROF_ERR_NOT_STARTED);
}

prof_status prof_resume(void) {
    return change_recorder(recorder_set_paused, false, PROF_ERR_NOT_STARTED);
}

prof_status prof_hitches_suspend(void) {
    return change_recorder(recorder_suspend_hitches, true, PROF_ERR_INVALID);
}

prof_status prof_hitches_resume(void) {
    return change_recorder(recorder_suspend_hitches, false, PROF_ERR_INVALID);
}

prof_status prof_metadata(const char *key, const char *value) {
    const struct metadata_pair *sizes = NULL;
    const struct text kept = text_within(value ? value : "", sizeof sizes->value - 1);
    struct call call;
    bool fits;
    if (!key || !*key || strnlen(key, sizeof sizes->key) == sizeof sizes->key)
        return PROF_ERR_INVALID;
    if (!begin_call(&call))
        return PROF_ERR_REENTERED;
    fits = recorder_set_metadata(text_of(key), value ? &kept : NULL) && !kept.bytes[kept.size];
    return end_call(&call, fits ? PROF_OK : PROF_ERR_INVALID);
}

static prof_status flush(struct session *session, const struct log *log, const void *unused) {
    (void)log;
    (void)unused;
    if (session)
        collector_flush(&session->collector);
    return session ? PROF_OK : PROF_ERR_NOT_STARTED;
}

prof_status prof_flush(void) {
    return control_with_session(flush, NULL);
}

/* Not as a control call with the session, which would wait for a dump. */
static prof_status source_status(bool of_samples, char *advice, size_t size) {
    prof_status status = PROF_ERR_NOT_STARTED;
    struct call call;
    if (advice && size)
        advice[0] = '\0';
    if (!begin_call(&call))
        return PROF_ERR_REENTERED;
    os_lock(&control.lock);
    if (control.session) {
        const struct setup *setup = &control.session->setup;
        const bool has_ended =
            !of_samples && LOAD_ACQUIRE(&control.session->region->switches_ended);
        const uint64_t outcome = of_samples ? setup->sampling : setup->switches;
        const char *text = of_samples ? setup->sample_advice : setup->switch_advice;
        status = has_ended ? PROF_ERR_IN_USE : outcome ? (prof_status)(outcome - 1) : PROF_ERR_OFF;
        if (advice && size)
            text_store(advice, size,
                       text_of(has_ended ? "another program has stopped the session" : text));
    }
    os_unlock(&control.lock);
    return end_call(&call, status);
}

prof_status prof_switches_status(char *advice, size_t size) {
    return source_status(false, advice, size);
}

prof_status prof_sampling_status(char *advice, size_t size) {
    return source_status(true, advice, size);
}

/* ---- Loading and unloading ---- */

PROF_API const void *prof_impl_copy_v1(void);
const void *prof_impl_copy_v1(void) {
    return &control;
}

/* Whether the module's calls to the library go to another module's copy, which leaves this one
 * unused. The call goes through a pointer so that the dynamic linker decides it. */
static bool is_shadowed(void) {
    const void *(*volatile copy)(void) = prof_impl_copy_v1;
    return copy() != &control;
}

/* Ahead of the program's own constructors, which may record, and of its fork handlers. */
OS_AT_LOAD(at_load) {
    const struct log log = default_log();
    struct os_copies copies;
    if (is_shadowed())
        return;
    copies = os_announce_copy();
    if (copies.other)
        log_say(&log, PROF_LOG_WARN,
                "%s and %s each have a copy of libprof, so their events do not meet in one "
                "capture; link both to libprof.so, or the program to prof::host and its plug-ins "
                "to prof::plugin",
                copies.other, copies.own);
    (void)recorder_load();
    (void)watch_forks();
    if (settings_ask_for_start(environment_for(NULL), &log))
        (void)start_recording(NULL, true);
}

/* A module that holds the library may be unloaded: none of its code may run afterwards. */
OS_AT_UNLOAD(at_unload) {
    if (os_copy_is_permanent() && !control.exited)
        return; /* The exit handler comes later, and knows the status. */
    stop_at_exit(0);
    recorder_unload();
}
