/* The values that a program records and a reader gives back. */
#ifndef PROF_VALUE_H
#define PROF_VALUE_H

#include <stdint.h>

typedef enum prof_number_type {
    PROF_NUMBER_UINT,
    PROF_NUMBER_INT,
    PROF_NUMBER_DOUBLE
} prof_number_type;

typedef struct prof_number {
    prof_number_type type;
    union {
        uint64_t u;
        int64_t i;
        double d;
    } as;
} prof_number;

/* What a mark is about. A viewer draws it across that much. */
typedef enum prof_scope { PROF_SCOPE_THREAD, PROF_SCOPE_PROCESS, PROF_SCOPE_GLOBAL } prof_scope;

/* A message has a level from PROF_LOG_ERROR on. */
typedef enum prof_log_level {
    PROF_LOG_DEFAULT,
    PROF_LOG_OFF,
    PROF_LOG_ERROR,
    PROF_LOG_WARN,
    PROF_LOG_INFO,
    PROF_LOG_DEBUG
} prof_log_level;

#endif
