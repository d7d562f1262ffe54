/* What a slow dump does to a recording, and how much a kill takes from a stream. */
#include "bench.h"

#include <prof/read.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define BLOCKS_A_MILLISECOND 2000
#define DISK_BYTES_A_SECOND (8 * MILLION)
#define KILLS 20

static atomic_bool dumped;

static bool write_slowly(void *bytes, const void *data, size_t size) {
    (void)data;
    *(uint64_t *)bytes += size;
    return usleep((useconds_t)(size * MILLION / DISK_BYTES_A_SECOND)) == 0;
}

static void *dump_slowly(void *bytes) {
    require(prof_dump_to(write_slowly, bytes) == PROF_OK, "the dump failed");
    dumped = true;
    return NULL;
}

static long times_blocked(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* Spins between milliseconds, so that the thread blocks only if the library makes it. */
static void record_a_millisecond(uint64_t *due_ns) {
    workload_run(BLOCKS_A_MILLISECOND, false);
    for (*due_ns += MILLION; now_ns() < *due_ns;) {
    }
}

static prof_capture read_through(const char *path, uint64_t *last_counter) {
    prof_reader *reader;
    prof_capture capture;
    require(prof_reader_open(&reader, path, NULL) == PROF_OK, "cannot open the capture");
    for (const prof_event *event; (event = prof_reader_next(reader));)
        if (event->kind == PROF_EVENT_COUNTER)
            *last_counter = event->value.as.u;
    capture = *prof_reader_capture(reader);
    prof_reader_close(reader);
    return capture;
}

void measure_slow_dump(const char *path) {
    uint64_t due_ns = now_ns();
    uint64_t bytes = 0;
    uint64_t blocks = 0;
    uint64_t began;
    double seconds;
    long blocked;
    pthread_t thread;
    require(prof_start(NULL) == PROF_OK, "cannot start");
    for (int i = 0; i < 34000; i++) /* fills the history */
        record_a_millisecond(&due_ns);
    require(pthread_create(&thread, NULL, dump_slowly, &bytes) == 0, "no thread");
    blocked = times_blocked();
    for (due_ns = began = now_ns(); !dumped; blocks += BLOCKS_A_MILLISECOND)
        record_a_millisecond(&due_ns);
    blocked = times_blocked() - blocked;
    seconds = (double)(now_ns() - began) / 1e9;
    require(pthread_join(thread, NULL) == 0 && prof_dump(path) == PROF_OK, "cannot dump");
    report("Lost during a slow dump", (double)read_through(path, &(uint64_t){0}).lost, "events",
           "%.1f MiB in %.1f s, at %.2f million blocks a second; the thread blocked %ld times",
           (double)bytes / (1 << 20), seconds, (double)blocks / seconds / MILLION, blocked);
}

static void stream_until_killed(const char *path) {
    const prof_config config = {.size = sizeof config, .output = path};
    require(prof_start(&config) == PROF_OK, "cannot start");
    for (;;) {
        PROF_COUNTER("now", now_ns());
        usleep(1000);
    }
}

void measure_kills(const char *path) {
    double lags[KILLS];
    double typical;
    for (unsigned i = 0; i < KILLS; i++) {
        const pid_t child = fork();
        uint64_t last_ns = 0;
        uint64_t killed_ns;
        if (!child)
            stream_until_killed(path);
        usleep(300000 + 5000 * i);
        killed_ns = now_ns();
        require(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child, "cannot kill");
        read_through(path, &last_ns);
        lags[i] = (double)(int64_t)(killed_ns - last_ns) / MILLION;
    }
    typical = median(lags, KILLS);
    report("A stream's loss to SIGKILL, worst", lags[KILLS - 1], "ms", "median of %d: %.0f ms",
           KILLS, typical);
}
