/* A long run with threads that come and go, full rings, dumps and triggers. It fails if memory
 * grows or an event is unaccounted for. */
#include "bench.h"

#include <prof/read.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CHURNING_THREADS 4
#define MOST_GROWTH_MIB 2

static uint64_t emitted, triggered;

/* Every hundredth overflows its ring. */
static void *live_briefly(void *turn) {
    const unsigned blocks = *(uint64_t *)turn % 100 ? 300 : 20000;
    char name[32];
    (void)snprintf(name, sizeof name, "job %llu", (unsigned long long)*(uint64_t *)turn);
    prof_thread_name(name);
    PROF_BLOCK_NAMED(name);
    for (unsigned i = 0; i < blocks; i++) {
        PROF_BLOCK("step");
    }
    PROF_COUNTER("blocks", blocks);
    __atomic_fetch_add(&emitted, 2 * blocks + 3, __ATOMIC_RELAXED);
    return NULL;
}

static double resident_mib(void) {
    char line[128] = "";
    char *rest = line;
    FILE *file = fopen("/proc/self/statm", "r");
    require(file && fgets(line, sizeof line, file) && fclose(file) == 0 && strtol(line, &rest, 10),
            "no /proc");
    return strtod(rest, NULL) * (double)sysconf(_SC_PAGESIZE) / (1 << 20);
}

static prof_capture totals_of(const char *path) {
    prof_capture totals;
    prof_reader *reader;
    require(prof_reader_open(&reader, path, NULL) == PROF_OK, "cannot open a capture");
    while (prof_reader_next(reader)) {
    }
    totals = *prof_reader_capture(reader);
    prof_reader_close(reader);
    require(totals.state == PROF_CAPTURE_COMPLETE, "a capture is not whole");
    return totals;
}

/* A reader in this process would count towards its memory. */
static void check_dump(const char *path) {
    require(prof_dump(path) == PROF_OK, "cannot dump");
    if (in_new_process()) {
        const prof_capture totals = totals_of(path);
        _exit(totals.earlier_events + totals.events + totals.lost != emitted);
    }
}

static void remove_dump(void *user, const char *path, const char *reason) {
    (void)user, (void)reason;
    __atomic_fetch_add(&triggered, remove(path) == 0, __ATOMIC_RELAXED);
}

void measure_soak(const char *path) {
    const prof_config config = {.size = sizeof config,
                                .output = path,
                                .history_bytes = 4 << 20,
                                .ring_bytes = 1 << 16,
                                .ring_pool_bytes = 1 << 20,
                                .blackbox = true,
                                .switches = PROF_SWITCHES_ON,
                                .dump_dir = "/tmp",
                                .dump_limit = 100000,
                                .dump_cooldown_ns = 1000 * MILLION,
                                .dumped = remove_dump};
    const uint64_t length_ns = (amount ? amount : 30) * 60000 * MILLION;
    const uint64_t began = now_ns();
    uint64_t turn = 0;
    double settled_mib = 0;
    double peak_mib = 0;
    char dump[4096];
    prof_capture totals;
    (void)snprintf(dump, sizeof dump, "%s.out", path);
    require(prof_start(&config) == PROF_OK, "cannot start");
    for (; now_ns() - began < length_ns; turn++, emitted++) {
        pthread_t threads[CHURNING_THREADS];
        if (turn % 500 == 0)
            check_dump(dump);
        PROF_FRAME();
        for (int i = 0; i < CHURNING_THREADS; i++)
            require(pthread_create(&threads[i], NULL, live_briefly, &turn) == 0, "no thread");
        (void)prof_trigger("soak");
        for (int i = 0; i < CHURNING_THREADS; i++)
            pthread_join(threads[i], NULL);
        usleep(20000);
        peak_mib = resident_mib() > peak_mib ? resident_mib() : peak_mib;
        settled_mib = now_ns() - began < length_ns / 5 ? peak_mib : settled_mib;
    }
    require(prof_stop() == PROF_OK && remove(dump) == 0, "cannot stop");
    totals = totals_of(path);
    report("Soak: memory after the first fifth", peak_mib - settled_mib, "MiB more",
           "peak %.1f MiB; %llu threads, %llu dumps, %llu triggered", peak_mib,
           (unsigned long long)turn * CHURNING_THREADS, (unsigned long long)turn / 500,
           (unsigned long long)triggered);
    report("Soak: emitted - stored - lost", (double)emitted - (double)(totals.events + totals.lost),
           "events", "%llu stored, %llu lost", (unsigned long long)totals.events,
           (unsigned long long)totals.lost);
    require(peak_mib - settled_mib < MOST_GROWTH_MIB && emitted == totals.events + totals.lost,
            "the soak has failed");
}
