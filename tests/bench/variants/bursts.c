/* Times bursts of the subject beside the floor, and counts the instructions of both. Its argument
 * is the row's name. */
#include "subject.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define BURST 10000
#define ROUNDS 200
#define TRAP_FLAG 0x100ULL

static __attribute__((noinline, aligned(64))) void floor_loop(unsigned count) {
    static volatile uint64_t stores[2 * BURST] __attribute__((unused));
    for (size_t i = 0; i < count; i++) {
        stores[2 * i] = __builtin_ia32_rdtsc();
        stores[2 * i + 1] = __builtin_ia32_rdtsc();
    }
}

static double time_burst(void (*loop)(unsigned)) {
    struct timespec ends[2];
    clock_gettime(CLOCK_MONOTONIC, &ends[0]);
    loop(BURST);
    clock_gettime(CLOCK_MONOTONIC, &ends[1]);
    return ((double)(ends[1].tv_sec - ends[0].tv_sec) * 1e9 +
            (double)(ends[1].tv_nsec - ends[0].tv_nsec)) /
           BURST;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static volatile sig_atomic_t steps;

static void count_step(int number) {
    (void)number;
    steps = steps + 1;
}

/* By single steps, as a virtual machine may have no counters. A clock that is read so slowly may
 * try again, so it takes the least. */
static int steps_of(void (*loop)(unsigned), unsigned count) {
    int least = INT32_MAX;
    for (int tries = 0; tries < 20; tries++) {
        steps = 0;
        __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
        loop(count);
        __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
        least = steps < least ? steps : least;
    }
    return least;
}

int main(int argc, char **argv) {
    double floors[ROUNDS];
    double costs[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        floors[round] = time_burst(floor_loop);
        costs[round] = time_burst(subject_loop);
        usleep(10000);
    }
    qsort(floors, ROUNDS, sizeof *floors, compare);
    qsort(costs, ROUNDS, sizeof *costs, compare);
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = count_step}, NULL);
    printf("%-34s %7.3f %-14s %.2f ns, %d instructions; floor %.2f ns, %d\n",
           argc > 1 ? argv[1] : "", costs[ROUNDS / 2] / floors[ROUNDS / 2], "x floor",
           costs[ROUNDS / 2], steps_of(subject_loop, 2) - steps_of(subject_loop, 1),
           floors[ROUNDS / 2], steps_of(floor_loop, 2) - steps_of(floor_loop, 1));
    return 0;
}
