/* Writing to the calling thread's ring outside the fast path. The thread has a ring, and has
 * closed its gate. Signal-safe. */
#ifndef PROF_RECORD_WRITE_H
#define PROF_RECORD_WRITE_H

#include "thread.h"

/* Makes room for one record of this kind, waiting if the recording says so, and writes any cut and
 * gap that are due. False if the ring is too full. */
INTERNAL bool write_prepare(struct thread *self, uint32_t kind);
/* Publishes a record, and `second` after it if its kind takes two. Returns the word as written. */
INTERNAL uint64_t write_record(struct thread *self, prof_impl_record first,
                               prof_impl_record second);
/* Writes any cut and gap that are due. There is always room for this once more. */
INTERNAL void write_pending(struct thread *self);
/* The head at which the fast path has to make the cold call. Wakes the collector when it is due. */
INTERNAL uint32_t write_limit(struct thread *self);

#endif
