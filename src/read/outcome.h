/* How reading has gone so far. The first failure ends it; damage does not. */
#ifndef PROF_READ_OUTCOME_H
#define PROF_READ_OUTCOME_H

#include "../base/base.h"

#include "../../include/prof/read.h"

#include <stdarg.h>
#include <stdio.h>

struct outcome {
    prof_status status;
    char error[200];
    prof_capture capture;
};

/* These return false, for the caller to pass on. */
static inline PRINTF_LIKE(3) bool outcome_fail(struct outcome *outcome, prof_status status,
                                               const char *format, ...) {
    va_list arguments;
    if (outcome->status != PROF_OK)
        return false;
    outcome->status = status;
    va_start(arguments, format);
    (void)vsnprintf(outcome->error, sizeof outcome->error, format, arguments);
    va_end(arguments);
    return false;
}

static inline bool outcome_no_memory(struct outcome *outcome) {
    return outcome_fail(outcome, PROF_ERR_NO_MEMORY, "out of memory");
}

static inline bool outcome_too_new(struct outcome *outcome, const char *what, uint64_t number) {
    return outcome_fail(outcome, PROF_ERR_TOO_NEW, "needs a reader that knows %s %llu; update prof",
                        what, (unsigned long long)number);
}

static inline bool outcome_damage(struct outcome *outcome, uint64_t offset) {
    if (!outcome->capture.damaged_parts++ || offset < outcome->capture.first_damage)
        outcome->capture.first_damage = offset;
    outcome->capture.state = PROF_CAPTURE_DAMAGED;
    return false;
}

#endif
