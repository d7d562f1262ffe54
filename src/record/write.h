/* Writing to the calling thread's ring outside the fast path. The thread has a ring, and has
 * closed its gate. Signal-safe. */
#ifndef PROF_RECORD_WRITE_H
#define PROF_RECORD_WRITE_H

#include "thread.h"

#define PENDING_RECORDS 3 /* a cut and a gap */

/* Makes room for one record of this kind, waiting if the recording says so, and writes any cut and
 * gap that are due. False if the ring is too full. */
INTERNAL bool write_prepare(struct thread *self, uint32_t kind);
/* Publishes a record, and `second` after it if its kind takes two. Returns the word as written. */
INTERNAL uint64_t write_record(struct thread *self, prof_impl_record first,
                               prof_impl_record second);
/* Gives the records of any cut and gap that are due, and returns how many. */
INTERNAL uint32_t pending_records(const struct thread *self, uint64_t ticks,
                                  prof_impl_record records[PENDING_RECORDS]);
/* Writes them. There is always room for this once more. */
INTERNAL void write_pending(struct thread *self);
/* The head at which the fast path has to make the cold call. Wakes the collector when it is due. */
INTERNAL uint32_t write_limit(struct thread *self);

#endif
