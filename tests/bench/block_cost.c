/* What an event costs the thread that records it, beside the floor. */
#include "bench.h"

#include <stdio.h>
#include <time.h>

#define BURST 10000
#define ROUNDS 200
#define SUSTAINED_MILLIONS 50

/* Each loop is a function of its own, aligned, so that its placement does not vary. */
#define LOOP static __attribute__((noinline, aligned(64))) void

LOOP floor_loop(unsigned count) {
    static volatile uint64_t stores[2 * BURST] __attribute__((unused));
    for (size_t i = 0; i < count; i++) {
        stores[2 * i] = __builtin_ia32_rdtsc();
        stores[2 * i + 1] = __builtin_ia32_rdtsc();
    }
}

LOOP scoped_loop(unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        PROF_BLOCK("scoped");
    }
}

LOOP bare_loop(unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        PROF_BEGIN("bare");
        PROF_END();
    }
}

LOOP named_loop(unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        PROF_BLOCK_NAMED("sixteen letters.");
    }
}

LOOP counter_loop(unsigned count) {
    for (unsigned i = 0; i < count; i++)
        PROF_COUNTER("counter", i);
}

LOOP mark_loop(unsigned count) {
    for (unsigned i = 0; i < count; i++)
        PROF_MARK("mark");
}

LOOP frame_loop(unsigned count) {
    for (unsigned i = 0; i < count; i++)
        PROF_FRAME();
}

static double time_burst(void (*loop)(unsigned)) {
    const uint64_t began = now_ns();
    loop(BURST);
    return (double)(now_ns() - began) / BURST;
}

double measure_floor(void) {
    double floors[21];
    for (size_t i = 0; i < sizeof floors / sizeof *floors; i++)
        floors[i] = time_burst(floor_loop);
    return median(floors, sizeof floors / sizeof *floors);
}

static void report_bursts(const char *what, void (*loop)(unsigned)) {
    const struct timespec rest = {0, 10 * MILLION};
    double floors[ROUNDS];
    double costs[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        floors[round] = time_burst(floor_loop);
        costs[round] = time_burst(loop);
        nanosleep(&rest, NULL);
    }
    report(what, median(costs, ROUNDS) / median(floors, ROUNDS), "x floor",
           "%.2f ns; floor %.2f ns", median(costs, ROUNDS), median(floors, ROUNDS));
}

void measure_bursts(const char *path) {
    report_bursts("PROF_BLOCK, stopped", scoped_loop);
    start_saving_all(path);
    report_bursts("PROF_BLOCK, burst", scoped_loop);
    report_bursts("PROF_BEGIN and PROF_END, burst", bare_loop);
    report_bursts("PROF_BLOCK_NAMED, burst", named_loop);
    report_bursts("PROF_COUNTER, burst", counter_loop);
    report_bursts("PROF_MARK, burst", mark_loop);
    prof_pause();
    report_bursts("PROF_BLOCK, paused", scoped_loop);
    report_bursts("PROF_BEGIN and PROF_END, paused", bare_loop);
    prof_stop();
    require_all_saved(path, UINT64_C(3) * ROUNDS * BURST);
}

void measure_boxed_bursts(const char *path) {
    const prof_config config = {.size = sizeof config,
                                .output = path,
                                .overflow = PROF_OVERFLOW_WAIT,
                                .blackbox = true,
                                .hitch_ns = 1000 * MILLION};
    require(prof_start(&config) == PROF_OK, "cannot start");
    report_bursts("PROF_BLOCK, burst, black box", scoped_loop);
    report_bursts("PROF_FRAME, burst, PROF_HITCH", frame_loop);
    prof_stop();
    require_all_saved(path, (uint64_t)ROUNDS * BURST);
}

void measure_sustained(const char *path) {
    double floor = 0;
    double cost = 0;
    start_saving_all(path);
    for (int million = 0; million < SUSTAINED_MILLIONS; million++) {
        const uint64_t began = now_ns();
        scoped_loop(MILLION);
        cost += (double)(now_ns() - began) / MILLION / SUSTAINED_MILLIONS;
        floor += time_burst(floor_loop) / SUSTAINED_MILLIONS;
    }
    prof_stop();
    require_all_saved(path, SUSTAINED_MILLIONS * MILLION);
    report("PROF_BLOCK, sustained, all saved", cost / floor, "x floor", "%.2f ns; floor %.2f ns",
           cost, floor);
}
