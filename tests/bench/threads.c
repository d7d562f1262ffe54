/* Many threads at once, and a game's frame with and without the profiler. */
#include "bench.h"

#include <prof/read.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define MOST_THREADS 64
#define PACED_THREADS 8
#define PACED_MILLISECONDS 10000
#define PACED_BLOCKS 1250 /* a thread and millisecond */
#define FRAME_RUNS 21
#define FRAMES 500

static pthread_barrier_t all_there;

/* Each gets a double of its own. Returns their mean. */
static double run_threads(unsigned count, void *(*run)(void *)) {
    pthread_t threads[MOST_THREADS];
    double results[MOST_THREADS] = {0};
    double sum = 0;
    pthread_barrier_init(&all_there, NULL, count);
    for (unsigned i = 0; i < count; i++)
        require(pthread_create(&threads[i], NULL, run, &results[i]) == 0, "no thread");
    for (unsigned i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        sum += results[i];
    }
    return sum / count;
}

static void record_blocks(unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        PROF_BLOCK("block");
    }
}

static void *keep_pace(void *unused) {
    for (uint64_t due = now_ns(), step = 0; step < PACED_MILLISECONDS; step++) {
        record_blocks(PACED_BLOCKS);
        due += MILLION;
        clock_nanosleep(
            CLOCK_MONOTONIC, TIMER_ABSTIME,
            &(struct timespec){(time_t)(due / (1000 * MILLION)), (long)(due % (1000 * MILLION))},
            NULL);
    }
    return unused;
}

/* No thread leaves its ring to another. */
static void *run_flat_out(void *ns) {
    record_blocks(1);
    pthread_barrier_wait(&all_there);
    *(double *)ns = -cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    record_blocks(MILLION);
    *(double *)ns = (*(double *)ns + cpu_ns(CLOCK_THREAD_CPUTIME_ID)) / MILLION;
    pthread_barrier_wait(&all_there);
    return NULL;
}

static void measure_paced(const char *path) {
    uint64_t ns = now_ns();
    const prof_capture *capture;
    prof_reader *reader = NULL;
    require(prof_start(&(prof_config){.size = sizeof(prof_config), .output = path}) == PROF_OK,
            "cannot start");
    run_threads(PACED_THREADS, keep_pace);
    ns = now_ns() - ns;
    require(prof_stop() == PROF_OK && prof_reader_open(&reader, path, NULL) == PROF_OK,
            "cannot read");
    while (prof_reader_next(reader)) {
    }
    capture = prof_reader_capture(reader);
    report("8 threads, default settings", (double)capture->lost, "events lost",
           "%.2f million blocks a second for %.1f s",
           (double)(capture->events + capture->lost) * 500 / (double)ns, (double)ns / 1e9);
    prof_reader_close(reader);
}

void measure_threads(const char *path) {
    double alone[5];
    double crowded;
    measure_paced(path);
    start_saving_all(path);
    for (size_t i = 0; i < 5; i++)
        alone[i] = run_threads(1, run_flat_out);
    crowded = run_threads(MOST_THREADS, run_flat_out);
    prof_stop();
    require_all_saved(path, (5 + MOST_THREADS) * (MILLION + 1));
    report("64 threads, CPU a block", crowded / median(alone, 5), "x one thread",
           "%.2f ns; alone %.2f ns", crowded, median(alone, 5));
}

/* ---- A frame ---- */

static __attribute__((noinline)) void work(unsigned steps) {
    static volatile uint64_t kept = 1;
    uint64_t value = kept;
    while (steps--)
        value = (value ^ value >> 29) * 0x9e3779b97f4a7c15;
    kept = value;
}

static double play_frame(unsigned steps, bool has_blocks) {
    const uint64_t began = now_ns();
    if (has_blocks) {
        PROF_FRAME();
        for (int i = 0; i < 1000; i++) {
            PROF_BLOCK("part");
            work(steps);
        }
    } else {
        for (int i = 0; i < 1000; i++)
            work(steps);
    }
    return (double)(now_ns() - began);
}

void measure_frames(const char *path) {
    const prof_config always_on = {.size = sizeof always_on,
                                   .blackbox = true,
                                   .hitch_ns = 1000 * MILLION,
                                   .switches = PROF_SWITCHES_ON};
    struct {
        double medians[FRAME_RUNS], p99s[FRAME_RUNS];
    } *sides =
        mmap(NULL, 2 * sizeof *sides, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const unsigned steps = (unsigned)(2e6 * 100000 / play_frame(100000, false));
    double times[FRAMES];
    (void)path;
    for (int run = 0; run < 2 * FRAME_RUNS; run++) {
        if (!in_new_process())
            continue;
        require(run % 2 == 0 || prof_start(&always_on) == PROF_OK, "cannot start");
        for (int frame = -100; frame < FRAMES; frame++)
            times[frame < 0 ? 0 : frame] = play_frame(steps, run % 2);
        sides[run % 2].medians[run / 2] = median(times, FRAMES);
        sides[run % 2].p99s[run / 2] = times[FRAMES * 99 / 100];
        exit(0);
    }
    report("A frame with 1,000 blocks, median",
           100 * (median(sides[1].medians, FRAME_RUNS) / median(sides[0].medians, FRAME_RUNS) - 1),
           "% longer", "than %.3f ms", median(sides[0].medians, FRAME_RUNS) / 1e6);
    report("The same, p99",
           100 * (median(sides[1].p99s, FRAME_RUNS) / median(sides[0].p99s, FRAME_RUNS) - 1),
           "% longer", "than %.3f ms", median(sides[0].p99s, FRAME_RUNS) / 1e6);
}
