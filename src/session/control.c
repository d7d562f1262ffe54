/* The public control calls, and what happens at load, fork and exit. Any thread. */
#include "../record/recorder.h"
#include "session.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

struct log_hook {
    void (*write)(void *user, prof_log_level level, const char *message);
    void *user;
};

/* The session's one global. A dump holds `dump_lock` alone, so that a pause need not wait for it.
 * Setting `session` takes `lock`; clearing it takes both, in the order here. */
static struct {
    struct os_lock dump_lock;
    struct os_lock lock;
    struct session *session;
    bool adoptable; /* the environment started it, and the program has not called prof_start */
    bool watching_process;
    struct log log;
    struct log_hook hook; /* `write` is set last, as an adopted session may be logging */
} control;

static void write_log(void *unused, prof_log_level level, const char *message) {
    void (*hook)(void *, prof_log_level, const char *) = LOAD_ACQUIRE(&control.hook.write);
    (void)unused;
    if (hook) {
        const bool was_inside = recorder_set_inside(true);
        hook(control.hook.user, level, message);
        recorder_set_inside(was_inside);
    } else {
        char line[1100];
        (void)snprintf(line, sizeof line, "libprof: %s\n", message);
        os_write_stderr(line);
    }
}

static void set_log_hook(const prof_config *config) {
    control.hook.user = config->user;
    STORE_RELEASE(&control.hook.write, config->log); /* Pairs with the acquire in write_log. */
}

static void forget_log_hook(void) {
    STORE_RELAXED(&control.hook.write, NULL);
}

static const char *const *environment_for(const prof_config *config) {
    static const char *const none[] = {NULL};
#ifdef PROF_NO_ENVIRONMENT
    (void)config;
    return none;
#else
    return config->ignore_environment ? none : os_environment();
#endif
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

/* The library's threads do not exist in the child, so its copy of the session is left as it is. */
static void after_fork_in_child(void) {
    const int saved_errno = errno;
    control.dump_lock = control.lock = (struct os_lock){0};
    if (control.session)
        output_after_fork(&control.session->collector.store.output);
    control.session = NULL;
    forget_log_hook();
    recorder_after_fork();
    errno = saved_errno;
}

static void stop_at_exit(void) {
    (void)prof_stop();
}

static prof_status start_anew(const prof_config *config) {
    prof_status status = PROF_ERR_INVALID;
    control.log =
        (struct log){config->log_level ? config->log_level : PROF_LOG_WARN, write_log, NULL};
    set_log_hook(config);
    if (!control.watching_process)
        control.watching_process = !os_on_fork(after_fork_in_child) && !atexit(stop_at_exit);
    if (!control.watching_process) {
        status = PROF_ERR_NO_MEMORY;
        log_say(&control.log, PROF_LOG_ERROR, "cannot start: no room for fork and exit handlers");
    } else if (!config->allocate != !config->release) {
        log_say(&control.log, PROF_LOG_ERROR,
                "prof_config.allocate and prof_config.release go together: set both or neither");
    } else {
        status = session_start(&control.session, config, environment_for(config), &control.log);
    }
    if (status != PROF_OK)
        forget_log_hook();
    return status;
}

static prof_status start(const prof_config *given, bool by_environment) {
    prof_status status = PROF_OK;
    prof_config config;
    struct call call;
    if (!begin_call(&call))
        return PROF_ERR_REENTERED;
    os_lock(&control.lock);
    if (!config_copy(&config, given)) {
        status = PROF_ERR_INVALID;
        log_say(&(struct log){PROF_LOG_ERROR, write_log, NULL}, PROF_LOG_ERROR,
                "prof_config.size is not sizeof(prof_config), or the config has a field from a "
                "newer libprof");
    } else if (!control.session) {
        status = start_anew(&config);
        control.adoptable = by_environment;
    } else if (control.adoptable) {
        set_log_hook(&config);
        settings_adopt(&control.session->settings, &config, os_environment(), &control.log);
        control.adoptable = false;
    } else {
        status = PROF_ERR_ALREADY_STARTED;
    }
    os_unlock(&control.lock);
    return end_call(&call, status);
}

prof_status prof_start(const prof_config *config) {
    return start(config, false);
}

prof_status prof_stop(void) {
    prof_status status = PROF_ERR_NOT_STARTED;
    struct call call;
    if (!begin_call(&call))
        return PROF_ERR_REENTERED;
    os_lock(&control.dump_lock);
    os_lock(&control.lock);
    if (control.session) {
        struct session *session = control.session;
        control.session = NULL;
        status = session_stop(session);
        forget_log_hook();
    }
    os_unlock(&control.lock);
    os_unlock(&control.dump_lock);
    return end_call(&call, status);
}

static prof_status set_paused(bool paused) {
    prof_status status = PROF_ERR_NOT_STARTED;
    struct call call;
    if (!begin_call(&call))
        return PROF_ERR_REENTERED;
    os_lock(&control.lock);
    if (control.session) {
        recorder_set_paused(paused);
        status = PROF_OK;
    }
    os_unlock(&control.lock);
    return end_call(&call, status);
}

prof_status prof_pause(void) {
    return set_paused(true);
}

prof_status prof_resume(void) {
    return set_paused(false);
}

static prof_status dump_session(struct session *session, const char *path, prof_write_fn write,
                                void *user) {
    const struct dump_source source = session_dump_source(session);
    if (!session->settings.values[SETTING_HISTORY]) {
        log_say(source.log, PROF_LOG_ERROR, "cannot dump: PROF_HISTORY is off");
        return PROF_ERR_NO_HISTORY;
    }
    if (write)
        return dump_to_callback(&source, write, user);
    if (path && *path)
        return dump_to_file(&source, path);
    log_say(source.log, PROF_LOG_ERROR, "cannot dump: the path or the callback is missing");
    return PROF_ERR_INVALID;
}

static prof_status dump(const char *path, prof_write_fn write, void *user) {
    prof_status status = PROF_ERR_NOT_STARTED;
    struct session *session;
    struct call call;
    if (!begin_call(&call))
        return PROF_ERR_REENTERED;
    os_lock(&control.dump_lock);
    os_lock(&control.lock);
    session = control.session;
    os_unlock(&control.lock);
    if (session)
        status = dump_session(session, path, write, user);
    os_unlock(&control.dump_lock);
    return end_call(&call, status);
}

prof_status prof_dump(const char *path) {
    return dump(path, NULL, NULL);
}

prof_status prof_dump_to(prof_write_fn write, void *user) {
    return dump(NULL, write, user);
}

prof_status prof_thread_name(const char *name) {
    struct text kept = {name, name ? strnlen(name, THREAD_NAME_SIZE) : 0};
    const bool too_long = kept.size == THREAD_NAME_SIZE;
    if (!name)
        return PROF_ERR_INVALID;
    /* Cut before a character, not within one. */
    for (int back = 0; too_long && back < 4; back++)
        if (((uint8_t)name[--kept.size] & 0xc0) != 0x80)
            break;
    if (!recorder_name_thread(kept))
        return PROF_ERR_REENTERED;
    return too_long ? PROF_ERR_INVALID : PROF_OK;
}

/* Ahead of the program's own constructors, which may record. */
__attribute__((constructor(101))) static void at_load(void) {
    const prof_config defaults = {0};
    (void)recorder_load();
    if (settings_ask_for_start(environment_for(&defaults),
                               &(struct log){PROF_LOG_WARN, write_log, NULL}))
        (void)start(NULL, true);
}

/* A module that holds the library may be unloaded: none of its code may run afterwards. */
__attribute__((destructor(101))) static void at_unload(void) {
    stop_at_exit();
    recorder_unload();
}
