/* What sampling costs a program that only computes. */
#include "bench.h"

#include <prof/read.h>

#define SAMPLING_ROUNDS 101

/* About 50 ms, 20 calls deep. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) uint64_t compute(int depth, uint64_t value) {
    volatile char frame[256] = {0};
    if (depth)
        return compute(depth - 1, value) + (uint64_t)frame[0];
    for (uint64_t i = 0; i < 25 * MILLION; i++)
        value = (value ^ value >> 29) * 0x9e3779b97f4a7c15;
    return value;
}

static double time_to_compute(void) {
    static volatile uint64_t value = 1;
    const uint64_t began = now_ns();
    value = compute(20, value);
    return (double)(now_ns() - began);
}

/* A pause switches the kernel's events off, and the flush waits for that. */
void measure_sampling(const char *path) {
    const prof_config config = {.size = sizeof config, .output = path, .sample_hz = 1000};
    double ratios[SAMPLING_ROUNDS];
    double sampled_ns = 0;
    double counted_ns = 0;
    prof_reader *reader;
    char advice[256];
    require(prof_start(&config) == PROF_OK &&
                prof_sampling_status(advice, sizeof advice) == PROF_OK && !*advice,
            "no samples");
    for (int round = 0; round < SAMPLING_ROUNDS; round++) {
        require(!prof_resume() && !prof_flush(), "cannot resume");
        sampled_ns += ratios[round] = time_to_compute();
        require(!prof_pause() && !prof_flush(), "cannot pause");
        ratios[round] /= time_to_compute();
    }
    prof_stop();
    prof_reader_open(&reader, path, NULL);
    for (const prof_event *event; (event = prof_reader_next(reader));)
        counted_ns += event->kind == PROF_EVENT_SAMPLE && !event->detail->is_partial
                          ? (double)event->duration_ns
                          : 0;
    prof_reader_close(reader);
    report("Slowdown by sampling at 1 kHz", 100 * (median(ratios, SAMPLING_ROUNDS) - 1), "%",
           "whole stacks for %.1f%% of the time", 100 * counted_ns / sampled_ns);
}
