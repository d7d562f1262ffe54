/* Keeps the board up to date with what has been drained. Runs on the collector. */
#ifndef PROF_COLLECT_POSTER_H
#define PROF_COLLECT_POSTER_H

#include "../region/drain.h"

struct poster {
    struct window *window;
};

/* False if there is no memory. */
INTERNAL bool poster_open(struct poster *poster, struct board *board,
                          const struct definitions *definitions);
/* Also after a failed open, or none. */
INTERNAL void poster_close(struct poster *poster);

/* Before a ring is drained: gives the drain the window, if the program has asked for blocks. */
INTERNAL void poster_prepare(struct poster *poster, struct drain *drain, double ns_per_tick);
/* After a full round. */
INTERNAL void poster_post(struct poster *poster, struct drain *drain, bool end_window);

#endif
