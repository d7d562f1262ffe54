/* What a whole recording costs: its start, its file, its memory, and reading it. */
#include "bench.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define STARTS 41
#define SIZE_BLOCKS (5 * MILLION)
#define HISTORY_MIB 64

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

static double cpu_ns(clockid_t clock) {
    struct timespec used;
    clock_gettime(clock, &used);
    return (double)used.tv_sec * 1e9 + (double)used.tv_nsec;
}

static double bytes_a_block(const char *path, uint64_t blocks) {
    struct stat file;
    require(stat(path, &file) == 0, "no capture");
    return (double)file.st_size / (double)blocks;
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
    workload_run(SIZE_BLOCKS);
    prof_stop();
    library_ns = (cpu_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns(CLOCK_THREAD_CPUTIME_ID)) / SIZE_BLOCKS;
    require_all_saved(path, SIZE_BLOCKS);
    report("File size", bytes_a_block(path, SIZE_BLOCKS), "bytes a block",
           "the clock steps by %u ticks", clock_step());
    report("Collector and writer CPU", library_ns / floor, "x floor", "%.2f ns a block",
           library_ns);
}

static double peak_mib(const struct rusage *usage) {
    return (double)usage->ru_maxrss / 1024;
}

static void record_long_run(const char *path, uint64_t blocks) {
    struct rusage before;
    struct rusage after;
    getrusage(RUSAGE_SELF, &before);
    start_saving_all(path);
    workload_run(blocks);
    prof_stop();
    getrusage(RUSAGE_SELF, &after);
    if (bytes_a_block(path, 1) > (double)((HISTORY_MIB + 1) << 20))
        report("Memory above the history", peak_mib(&after) - peak_mib(&before) - HISTORY_MIB,
               "MiB", "peak, over %.0f million blocks", (double)blocks / MILLION);
    else
        puts("Memory above the history: not measured, as this run is too short to fill it");
}

static void report_command(const char *what, char *const *words, uint64_t blocks) {
    const double floor = measure_floor();
    posix_spawn_file_actions_t actions;
    struct rusage usage = {0};
    pid_t child;
    int status;
    double ns;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    require(posix_spawn(&child, PROF_COMMAND, &actions, NULL, words, environ) == 0 &&
                wait4(child, &status, 0, &usage) == child && status == 0,
            "prof failed");
    ns = ((double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e9 +
          (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e3) /
         (double)blocks;
    report(what, ns / floor, "x floor", "%.2f ns of CPU a block; peak %.1f MiB", ns,
           peak_mib(&usage));
}

void measure_long_run(const char *path, uint64_t blocks) {
    char prof[] = "prof";
    char stats[] = "stats";
    char tree[] = "--tree";
    char file[4096];
    int status;
    if (!fork()) {
        record_long_run(path, blocks);
        _exit(fflush(stdout));
    }
    require(wait(&status) > 0 && status == 0, "the long run failed");
    (void)snprintf(file, sizeof file, "%s", path);
    report_command("prof stats", (char *[]){prof, stats, file, NULL}, blocks);
    report_command("prof stats --tree", (char *[]){prof, stats, file, tree, NULL}, blocks);
    require_all_saved(path, blocks);
}
