/* How often prof diff is wrong about real runs of a small game. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRIALS 20
#define RUNS 5
#define BLOCKS 10
#define SLOWED 3

/* Odd blocks compute, and even ones walk through 8 MiB. */
static void play(const char *path, unsigned percent) {
    static uint32_t memory[1 << 21];
    uint32_t at = 1;
    volatile unsigned steps[BLOCKS]; /* so that all blocks run the same machine code */
    memset(memory, 1, sizeof memory);
    for (unsigned block = 0; block < BLOCKS; block++)
        steps[block] = (block + 1) * 20 * (block == SLOWED ? percent : 100);
    start_saving_all(path);
    for (unsigned step = 0; step <= 300 * BLOCKS; step++) {
        const unsigned block = step % BLOCKS;
        if (!block)
            PROF_FRAME();
        PROF_BLOCK_NAMED(((const char[]){'b', (char)('0' + block), '\0'}));
        for (unsigned i = steps[block]; i; i--) {
            at = at * 1664525 + 1013904223;
            memory[block % 2 ? 0 : at >> 11] += at;
        }
    }
    require(prof_stop() == PROF_OK, "cannot stop");
}

/* The number of rows that match. */
static int count_in_diff(const char *path, int side, const char *pattern) {
    char command[16384];
    char line[32] = "";
    FILE *output;
    (void)snprintf(command, sizeof command,
                   "'%s' diff '%s'.0.? --vs '%s'.%d.? --json | grep -cE '%s'", PROF_COMMAND, path,
                   path, side, pattern);
    output = popen(command, "r"); /* NOLINT(cert-env33-c) */
    require(output && fgets(line, sizeof line, output), "prof failed");
    pclose(output);
    return (int)strtol(line, NULL, 10);
}

void measure_diff(const char *path) {
    char file[4096];
    int flagged = 0;
    int named = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        for (int run = 0; run < 3 * RUNS; run++) {
            (void)snprintf(file, sizeof file, "%s.%d.%d", path, run % 3, run / 3);
            if (in_new_process()) {
                play(file, run % 3 == 2 ? 120 : 100);
                _exit(0);
            }
        }
        flagged += !count_in_diff(path, 1, "\"changed\": 0,");
        named += count_in_diff(path, 2, "\"b3\", \"verdict\": \"slower\"");
    }
    for (int run = 0; run < 3 * RUNS; run++) {
        (void)snprintf(file, sizeof file, "%s.%d.%d", path, run % 3, run / 3);
        (void)remove(file);
    }
    report("prof diff flags the same program", flagged, "times", "in %d trials", TRIALS);
    report("prof diff names a 20% slowdown", named, "times", "in %d trials", TRIALS);
}
