/* A recording's settings: the defaults, then prof_config, then the environment. */
#ifndef PROF_SESSION_SETTINGS_H
#define PROF_SESSION_SETTINGS_H

#include "../base/log.h"
#include "../os/os.h"
#include "rules.h"

/* Set by the process that streams to PROF_OUTPUT, for its descendants: "PID:PATH". */
#define OUTPUT_OWNER_VARIABLE "PROF_OUTPUT_OWNER"

struct settings {
    uint64_t values[SETTING_COUNT]; /* 0 is off */
    bool blackbox;
    bool output_is_from_environment;
    /* With %p expanded; empty if not given. */
    char output[OS_PATH_MAX];
    char dump_folder[OS_PATH_MAX];
    char box_folder[OS_PATH_MAX];
    char categories[768], frame_series[128];
};

/* Copies a config of any version's size, or of NULL. False, with `whole` zeroed, if it sets a field
 * that this library does not have, or its size cannot be right. */
INTERNAL bool config_copy(prof_config *whole, const prof_config *config);

/* A variable's value, trimmed. An empty one is the same as none. `environment` is as from
 * os_environment. */
INTERNAL struct text variable_in(const char *const *environment, const char *name);

/* Sets `log->level`, and logs each bad value and each contradiction. `environment` is used whatever
 * `config` says. */
INTERNAL prof_status settings_resolve(struct settings *settings, const prof_config *config,
                                      const char *const *environment, struct log *log);

/* For a capture: a line of NAME=value for each setting but the paths, which may be private. */
INTERNAL void settings_describe(const struct settings *settings, char *text, size_t size);

/* The level that PROF_LOG gives, or the default. */
INTERNAL prof_log_level settings_log_level(const char *const *environment);
/* Whether PROF_BLACKBOX names a folder. */
INTERNAL bool settings_box_folder(const char *const *environment, char folder[OS_PATH_MAX],
                                  const struct log *log);
/* Whether PROF_START or PROF_OUTPUT asks for a start before main. */
INTERNAL bool settings_ask_for_start(const char *const *environment, const struct log *log);

/* For a recording that the environment started: takes the log level from `config`, and logs each
 * field that can have no effect any more. */
INTERNAL void settings_adopt(const struct settings *running, const prof_config *config,
                             const char *const *environment, struct log *log);

#endif
