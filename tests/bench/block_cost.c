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

/* A loop around one kind of event, or a few that go together. */
#define KIND(name, ...)                        \
    LOOP name(unsigned count) {                \
        for (unsigned i = 0; i < count; i++) { \
            __VA_ARGS__;                       \
        }                                      \
    }

/* The compiler cannot know its length. */
static const char *volatile sixteen = "sixteen letters.";
static prof_fiber fiber;
static prof_gpu_queue queue;
static prof_site_id site;

KIND(named_loop, PROF_BLOCK_NAMED(sixteen))
KIND(category_loop, PROF_BLOCK("category", "on"))
KIND(off_loop, PROF_BLOCK("off", "off"))
KIND(site_loop, prof_end(prof_begin(site)))
KIND(counter_loop, PROF_COUNTER("counter", i))
KIND(mark_loop, PROF_MARK("mark"))
KIND(frame_loop, PROF_FRAME())
KIND(arg_loop, PROF_ARG("integer", i))
KIND(text_loop, PROF_ARG_TEXT("text", sixteen))
KIND(color_loop, prof_color(i))
KIND(message_loop, PROF_MESSAGE(PROF_LOG_INFO, sixteen))
KIND(link_loop, prof_link_from(i + 1); prof_link_to(i + 1))
KIND(span_loop, PROF_SPAN_BEGIN("span", i + 1); prof_span_end(i + 1))
KIND(activity_loop, prof_activity(count - 1 - i, 0))
KIND(job_loop, prof_job(1); prof_signal(1))
KIND(wait_loop, PROF_WAIT_SIGNAL("wait", 1); prof_wait_end())
KIND(lock_loop, PROF_WAIT_LOCK("lock", &site); PROF_LOCK_ACQUIRED("lock", &site);
     prof_lock_released(&site))
KIND(fiber_loop, prof_fiber_switch(NULL, &fiber); prof_fiber_switch(&fiber, NULL))
KIND(gpu_loop, prof_gpu_block(&queue, site, i, i + 1, 0, NULL, 0))
KIND(alloc_loop, PROF_ALLOC("pool", &site, i); PROF_FREE("pool", &site))
KIND(stack_loop, PROF_STACK())
KIND(function_loop, instrumented_function())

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
    prof_pause();
    report_bursts("PROF_BLOCK, paused", scoped_loop);
    report_bursts("PROF_BEGIN and PROF_END, paused", bare_loop);
    prof_stop();
    require_all_saved(path, UINT64_C(2) * ROUNDS * BURST);
}

void measure_kinds(const char *path) {
    static const struct {
        const char *what;
        void (*loop)(unsigned);
    } kinds[] = {{"Block with a 16-byte name", named_loop},
                 {"Block with a category", category_loop},
                 {"Block whose category is off", off_loop},
                 {"prof_begin and prof_end", site_loop},
                 {"Counter", counter_loop},
                 {"Mark", mark_loop},
                 {"Frame", frame_loop},
                 {"Integer argument", arg_loop},
                 {"16-byte text argument", text_loop},
                 {"Colour", color_loop},
                 {"16-byte message", message_loop},
                 {"Link, both ends", link_loop},
                 {"Span, both ends", span_loop},
                 {"Activity", activity_loop},
                 {"Job and its signal", job_loop},
                 {"Wait, both ends", wait_loop},
                 {"Lock: wait, acquire, release", lock_loop},
                 {"Fiber, there and back", fiber_loop},
                 {"GPU block", gpu_loop},
                 {"Allocation and free", alloc_loop},
                 {"Call stack, 7 frames", stack_loop}};
    site = prof_define("site", NULL, 0, NULL, 0);
    prof_category_enable("off", false);
    start_saving_all(path);
    prof_gpu_queue_init(&queue, "queue", 1, 64);
    prof_gpu_calibrate(&queue, 0, prof_now());
    PROF_BEGIN("around");
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        report_bursts(kinds[i].what, kinds[i].loop);
    PROF_END();
    prof_mute(true);
    report_bursts("Block on a muted thread", scoped_loop);
    prof_mute(false);
    prof_stop();
    require_all_saved(path, UINT64_C(3) * ROUNDS * BURST + 1);
}

void measure_functions(const char *path) {
    const prof_config config = {.size = sizeof config,
                                .output = path,
                                .overflow = PROF_OVERFLOW_WAIT,
                                .function_min_ns = PROF_OFF};
    require(prof_start(&config) == PROF_OK, "cannot start");
    report_bursts("Automatic block", function_loop);
    prof_stop();
    require_all_saved(path, (uint64_t)ROUNDS * BURST);
    report_bursts("Automatic block, stopped", function_loop);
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
