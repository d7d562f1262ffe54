/* Numbers and times the frames of each series. `site` names one, or is 0. Signal-safe. */
#ifndef PROF_RECORD_FRAMES_H
#define PROF_RECORD_FRAMES_H

#include "thread.h"

/* NULL if there are too many, or if it does not exist and is not to be added. `name` may be NULL.
 */
INTERNAL struct series *frames_series(struct region *region, const struct text *name, bool add);

/* Fills in a frame's two records, but for the first one's word. */
INTERNAL void frames_stamp(struct region *region, prof_impl_record records[2]);
INTERNAL void frames_lose(uint32_t site);
/* After the event, written or not. */
INTERNAL void frames_end(uint32_t site);

#endif
