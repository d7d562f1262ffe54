/* The rows of a timeline that are no thread's: frame series, GPU queues and blocks recorded after
 * the fact. */
#ifndef PROF_CLI_EXPORT_TRACKS_H
#define PROF_CLI_EXPORT_TRACKS_H

#include "../../base/map.h"
#include "../cli.h"

#define TRACK_SLICES 64

struct track {
    char *name;
    uint32_t next_row; /* index + 1 of the track for what overlaps without nesting; 0 if there is
                          none yet */
    uint32_t count;
    struct slice {
        uint64_t begin_ns, end_ns;
    } outermost[TRACK_SLICES]; /* the latest */
};

/* All zero is empty. */
struct tracks {
    ARRAY(struct track) list;
    struct map by_hash; /* to the index + 1 */
};

/* The index of the track for a frame or a late block. */
uint32_t tracks_place(struct tracks *tracks, const prof_reader *reader, const prof_event *event);
void tracks_free(struct tracks *tracks);

#endif
