/* The reference workload: a random call tree of 64 names on four levels, 4, 8, 16 and 36 wide. A
 * block calls one to five children, out of a fixed window of four on the next level, or three if
 * those are leaves. A leaf runs 26 to 255 dependent xorshift steps. */
#include "bench.h"

#include <unistd.h>

#define LEVELS 4

struct workload {
    uint64_t random, work, blocks_left;
};

static uint64_t xorshift(uint64_t x) {
    x ^= x << 13;
    x ^= x >> 7;
    return x ^ x << 17;
}

static unsigned below(struct workload *workload, unsigned limit) {
    workload->random = xorshift(workload->random);
    return (unsigned)((workload->random >> 32) * limit >> 32);
}

static void call(struct workload *workload, unsigned name);

static inline __attribute__((always_inline)) void body(struct workload *workload, unsigned name) {
    static const unsigned first[LEVELS + 1] = {0, 4, 12, 28, 64};
    const unsigned level = (unsigned)(name >= first[1]) + (name >= first[2]) + (name >= first[3]);
    workload->blocks_left--;
    if (level == LEVELS - 1) {
        for (unsigned steps = 26 + below(workload, 230); steps; steps--)
            workload->work = xorshift(workload->work);
    } else {
        const unsigned width = first[level + 2] - first[level + 1];
        const unsigned window = (name - first[level]) * width / (first[level + 1] - first[level]);
        for (unsigned calls = 1 + below(workload, 5); calls && workload->blocks_left; calls--)
            call(workload,
                 first[level + 1] + (window + below(workload, level == 2 ? 3 : 4)) % width);
    }
}

/* Names are numbered in octal. */
#define EIGHT(X, high) \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define EACH_NAME(X) \
    EIGHT(X, 00)     \
    EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07)

#define DEFINE(number)                                         \
    static void function_##number(struct workload *workload) { \
        PROF_BLOCK("function " #number);                       \
        body(workload, number);                                \
    }
EACH_NAME(DEFINE)

static void call(struct workload *workload, unsigned name) {
#define ADDRESS(number) function_##number,
    static void (*const functions[])(struct workload *) = {EACH_NAME(ADDRESS)};
    functions[name](workload);
}

void workload_run(uint64_t blocks, bool with_frames) {
    struct workload workload = {0x2545f4914f6cdd1d, 1, blocks};
    for (uint64_t frames = 0; workload.blocks_left;) {
        if (with_frames && (blocks - workload.blocks_left) / 4000 >= frames) {
            PROF_FRAME();
            if (++frames % 1000 == 0)
                usleep(5000);
        }
        call(&workload, below(&workload, 4));
    }
}
