/* Figures for the program's own overlay, by the hash of their names. Any thread reads them. */
#ifndef PROF_REGION_BOARD_H
#define PROF_REGION_BOARD_H

#include "../base/latch.h"
#include "../base/slots.h"

#include "../../include/prof/prof.h"

#define BOARD_SERIES 32
#define BOARD_COUNTERS 4096
#define BOARD_BLOCKS 2048

/* Written by the threads that end its frames. */
struct series {
    uint64_t frames;
    uint64_t lost;     /* frame events */
    uint64_t ended_ns; /* of the latest frame */
    uint64_t pauses;   /* how many the recording had had by then */
    uint64_t whole_ns; /* the duration of the latest whole frame, plus 1 */
};

struct board_counter {
    uint64_t ticks;
    prof_number value;
};

struct board {
    uint64_t series_keys[BOARD_SERIES];
    struct series series[BOARD_SERIES], unnamed;
    uint32_t wants_blocks;

    /* Written by the collector. */
    uint64_t counter_keys[BOARD_COUNTERS];
    LATCH(struct board_counter) counters[BOARD_COUNTERS];
    uint32_t
        windows; /* how many have ended. The latest is in the bank that this gives, modulo 2. */
    struct board_bank {
        uint32_t count;
        uint64_t keys[BOARD_BLOCKS];
        LATCH(prof_recent) blocks[BOARD_BLOCKS];
    } banks[2];
};

#endif
