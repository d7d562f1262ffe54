/* What a whole recording costs: its start, its file and its collector. */
#include "bench.h"

#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define STARTS 41
#define SIZE_BLOCKS (5 * MILLION)

static double first_block_ms(prof_config config) {
    const uint64_t began = now_ns();
    require(prof_start(&config) == PROF_OK, "cannot start");
    { PROF_BLOCK("first"); }
    return (double)(now_ns() - began) / MILLION;
}

/* Each start is the first in its process. */
static void report_start(const char *what, prof_config config) {
    double times[STARTS];
    double typical;
    int ends[2];
    require(pipe(ends) == 0, "no pipe");
    for (int i = 0; i < STARTS; i++) {
        if (!fork()) {
            const double ms = first_block_ms(config);
            _exit(prof_stop() != PROF_OK || write(ends[1], &ms, sizeof ms) != sizeof ms);
        }
        require(wait(&(int){0}) > 0 && read(ends[0], &times[i], sizeof *times) == sizeof *times,
                "a start failed");
    }
    typical = median(times, STARTS);
    report(what, typical, "ms", "slowest of %d: %.3f ms", STARTS, times[STARTS - 1]);
}

void measure_start(const char *path) {
    report_start("prof_start to first block", (prof_config){0});
    report_start("The same, streaming", (prof_config){.output = path});
    report_start("The same, with a black box", (prof_config){.blackbox = true});
}

/* How far the clock moves at a time: the smallest step between the spans that it often reports. */
static unsigned clock_step(void) {
    uint64_t step = UINT32_MAX;
    uint64_t seen[256] = {0};
    uint64_t previous = 0;
    for (unsigned i = 0; i < MILLION; i++) {
        const uint64_t before = __builtin_ia32_rdtsc();
        uint64_t span;
        for (volatile unsigned spin = 0; spin < i % 97; spin++) {
        }
        span = __builtin_ia32_rdtsc() - before;
        seen[span < 256 ? span : 0]++;
    }
    for (uint64_t ticks = 1; ticks < 256; ticks++) {
        if (seen[ticks] < MILLION / 1000)
            continue;
        if (previous && ticks - previous < step)
            step = ticks - previous;
        previous = ticks;
    }
    return (unsigned)step;
}

void measure_size(const char *path) {
    const double floor = measure_floor();
    double library_ns;
    start_saving_all(path);
    workload_run(SIZE_BLOCKS, false);
    prof_stop();
    library_ns = (cpu_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns(CLOCK_THREAD_CPUTIME_ID)) / SIZE_BLOCKS;
    require_all_saved(path, SIZE_BLOCKS);
    report("File size", file_size(path) / SIZE_BLOCKS, "bytes a block",
           "the clock steps by %u ticks", clock_step());
    report("Collector and writer CPU", library_ns / floor, "x floor", "%.2f ns a block",
           library_ns);
}

void measure_idle(const char *path) {
    double ns;
    start_saving_all(path);
    PROF_MARK("once");
    usleep(500000);
    ns = -cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
    sleep(5);
    report("An idle recording", (ns + cpu_ns(CLOCK_PROCESS_CPUTIME_ID)) / 5e7, "% of a core",
           "over 5 s");
    prof_stop();
}
