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
    SHARED_U64 frames;
    SHARED_U64 lost;     /* frame events */
    SHARED_U64 ended_ns; /* of the latest frame */
    SHARED_U64 pauses;   /* how many the recording had had by then */
    SHARED_U64 whole_ns; /* the duration of the latest whole frame, plus 1 */
};

struct board_counter {
    uint64_t ticks;
    prof_number value;
};

struct board {
    SHARED_U64 series_keys[BOARD_SERIES];
    struct series series[BOARD_SERIES], unnamed;
    uint32_t wants_blocks;

    /* Written by the collector. */
    SHARED_U64 counter_keys[BOARD_COUNTERS];
    LATCH(struct board_counter) counters[BOARD_COUNTERS];
    uint32_t
        windows; /* how many have ended. The latest is in the bank that this gives, modulo 2. */
    struct board_bank {
        uint32_t count;
        SHARED_U64 keys[BOARD_BLOCKS];
        LATCH(prof_recent) blocks[BOARD_BLOCKS];
    } banks[2];
};

#endif
