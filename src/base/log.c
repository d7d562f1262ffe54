/* Formats a diagnostic and hands it on. */
#include "log.h"

#include <stdarg.h>
#include <stdio.h>

INTERNAL void log_say(const struct log *log, prof_log_level level, const char *format, ...) {
    char message[1024];
    va_list arguments;
    if (level > LOAD_RELAXED(&log->level))
        return;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    for (unsigned char *at = (unsigned char *)message; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) /* a C1 control, in UTF-8 */
            at[0] = at[1] = '?';
        if (*at < 0x20 || *at == 0x7f)
            *at = '?';
    }
    log->write(log->user, level, message);
}
