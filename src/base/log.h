/* Diagnostics: one line at a time, to the program's hook or to stderr. Any thread but the
 * collector, and never from a macro. */
#ifndef PROF_BASE_LOG_H
#define PROF_BASE_LOG_H

#include "base.h"

#include "../../include/prof/prof.h"

struct log {
    prof_log_level level;
    void (*write)(void *user, prof_log_level level, const char *message);
    void *user;
};

/* Control bytes in the message become '?', so that a path or a value cannot steer a terminal. */
INTERNAL PRINTF_LIKE(3) void log_say(const struct log *log, prof_log_level level,
                                     const char *format, ...);

#endif
