/* Adds up the blocks that end in a window of time, by name, for the board. Runs on the collector.
 */
#ifndef PROF_REGION_WINDOW_H
#define PROF_REGION_WINDOW_H

#include "board.h"
#include "definitions.h"

struct window_row {
    char name[sizeof((prof_recent *)0)->name];
    uint64_t count, total_ns, max_ns;
};

/* Large and sparse: map it. */
struct window {
    struct board *board;
    const struct definitions *definitions;
    double ns_per_tick;
    uint64_t began_ns;
    uint32_t run_time_rows;
    SHARED_U64 keys[BOARD_BLOCKS];
    struct window_row rows[BOARD_BLOCKS + 1]; /* by slot; the last is for names that have none */
    struct {
        uint32_t row;    /* plus 1 */
        uint32_t window; /* the board's count, while that holds */
    } by_site[MAX_SITES + 1];
};

/* `run_time_name` may be empty. */
INTERNAL void window_add(struct window *window, uint32_t site, struct text run_time_name,
                         uint64_t ticks);
/* A block recorded after the fact. `queue` may be 0. */
INTERNAL void window_add_late(struct window *window, uint32_t queue, uint32_t site, uint64_t ns);
/* Puts the rows on the board, and begins the next window. */
INTERNAL void window_close(struct window *window, uint64_t now_ns);

#endif
