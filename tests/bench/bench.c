/* Runs the measurements of docs/performance.md. */
#include "bench.h"

#include <prof/read.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 * MILLION + (uint64_t)now.tv_nsec;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}

void require(bool ok, const char *message) {
    if (!ok) {
        (void)fprintf(stderr, "bench: %s\n", message);
        exit(1);
    }
}

void report(const char *what, double value, const char *unit, const char *note_format, ...) {
    va_list arguments;
    printf("%-34s %7.3f %-14s ", what, value, unit);
    va_start(arguments, note_format);
    vprintf(note_format, arguments);
    va_end(arguments);
    putchar('\n');
    (void)fflush(stdout);
}

void start_saving_all(const char *path) {
    const prof_config config = {
        .size = sizeof config, .output = path, .overflow = PROF_OVERFLOW_WAIT};
    require(prof_start(&config) == PROF_OK, "cannot start");
}

void require_all_saved(const char *path, uint64_t blocks) {
    prof_reader *reader;
    uint64_t whole = 0;
    require(prof_reader_open(&reader, path, NULL) == PROF_OK, "cannot open the capture");
    for (const prof_event *event; (event = prof_reader_next(reader));)
        whole += event->kind == PROF_EVENT_END && event->cause == PROF_CAUSE_NONE;
    require(whole == blocks && !prof_reader_capture(reader)->lost, "blocks are missing");
    prof_reader_close(reader);
}

/* True in a new process, which the caller ends. The parent waits for it. */
static bool in_new_process(void) {
    int status;
    const pid_t child = fork();
    if (!child)
        return true;
    require(child > 0 && waitpid(child, &status, 0) == child && status == 0,
            "a measurement failed");
    return false;
}

int main(int argc, char **argv) {
    void (*const measurements[])(const char *) = {
        measure_bursts,   measure_kinds,        measure_functions, measure_sampling,
        measure_switches, measure_boxed_bursts, measure_sustained, measure_start,
        measure_size,     measure_slow_dump,    measure_kills};
    const uint64_t millions = argc > 2 ? strtoull(argv[2], NULL, 10) : 50;
    require(argc >= 2 && argc <= 3 && millions, "usage: bench SCRATCH_FILE [MILLIONS_OF_BLOCKS]");
    for (size_t i = 0; i < sizeof measurements / sizeof *measurements; i++) {
        if (in_new_process()) {
            measurements[i](argv[1]);
            return 0;
        }
    }
    measure_long_run(argv[1], millions * MILLION);
    return remove(argv[1]) != 0;
}
