/* A recording's settings: the defaults, then prof_config, then the environment. */
#ifndef PROF_SESSION_SETTINGS_H
#define PROF_SESSION_SETTINGS_H

#include "../base/log.h"
#include "../os/os.h"

enum setting {
    SETTING_HISTORY, /* in bytes; 0 is off */
    SETTING_RING,
    SETTING_RING_POOL,
    SETTING_INTERVAL,
    SETTING_OVERFLOW,
    SETTING_CLOCK,
    SETTING_LOG,
    SETTING_COUNT
};

struct settings {
    uint64_t values[SETTING_COUNT];
    char output[OS_PATH_MAX]; /* with %p expanded; empty if there is none */
};

/* Copies a config of any version's size, or of NULL. False, with `whole` zeroed, if it sets a field
 * that this library does not have, or its size cannot be right. */
INTERNAL bool config_copy(prof_config *whole, const prof_config *config);

/* Sets `log->level`, and logs each bad value and each contradiction. `environment` is as from
 * os_environment, and is used whatever `config` says. */
INTERNAL prof_status settings_resolve(struct settings *settings, const prof_config *config,
                                      const char *const *environment, struct log *log);

/* Whether PROF_START or PROF_OUTPUT asks for a start before main. */
INTERNAL bool settings_ask_for_start(const char *const *environment, const struct log *log);

/* For a recording that the environment started: takes the log level from `config`, and logs each
 * field that can have no effect any more. */
INTERNAL void settings_adopt(const struct settings *running, const prof_config *config,
                             const char *const *environment, struct log *log);

#endif
