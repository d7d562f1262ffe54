/* Accounts for the events that a thread cannot write. Signal-safe. */
#ifndef PROF_RECORD_GAP_H
#define PROF_RECORD_GAP_H

#include "thread.h"

/* What a record does to the open blocks, as the kind of a plain record. */
static inline uint32_t record_role(uint64_t word) {
    return RECORD_KIND(word) == RECORD_LONG + OP_BEGIN_NAMED ? PROF_IMPL_BEGIN_SCOPED
                                                             : RECORD_KIND(word);
}

/* Adds an event to the gap of a thread whose ring is full. Returns the handle for a scoped begin.
 */
INTERNAL uint64_t gap_drop(struct thread *self, uint64_t word);
/* Takes note that an event is lost where there is no gap, and returns as how many it counts. A
 * scoped block then does not try to end either. */
INTERNAL uint32_t gap_lose_unseen(uint64_t word);

#endif
