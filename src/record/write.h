/* Writing to the calling thread's ring outside the fast path. The thread has a ring, and has
 * closed its gate. Signal-safe. */
#ifndef PROF_RECORD_WRITE_H
#define PROF_RECORD_WRITE_H

#include "thread.h"

#define PENDING_RECORDS 6 /* a cut, a gap and a context */

/* Makes room for so many records, waiting if the recording says so, and writes all that is due
 * before them. False if the ring is too full. A note, unlike an event, may use the reserve. */
INTERNAL bool write_prepare(struct thread *self, uint32_t count, bool is_note);
/* Publishes an event: as many of the records as its kind takes. */
INTERNAL void write_records(struct thread *self, const prof_impl_record *records);

/* Writes the begin of a hidden block, but keeps it from the collector until another event follows.
 * Returns its word, or 0 if the ring is too full. */
INTERNAL uint64_t write_hidden(struct thread *self, uint32_t kind);
/* Takes back the begin of the hidden block that this end belongs to, if it is unpublished. */
INTERNAL bool write_retract(struct thread *self, uint64_t end_word);

/* The two records that follow a context or a switch. */
static inline void put_context(prof_impl_record records[2], const prof_fiber *fiber,
                               uint32_t unseen) {
    records[0] = (prof_impl_record){fiber->id, fiber->turn | (uint64_t)unseen << 32};
    records[1] = (prof_impl_record){fiber->activity, fiber->parent};
}

/* Gives the records of any cut, gap and context that are due, and returns how many. */
INTERNAL uint32_t pending_records(const struct thread *self, uint64_t ticks,
                                  prof_impl_record records[PENDING_RECORDS]);
/* Writes them. There is always room for this once more. */
INTERNAL void write_pending(struct thread *self);
/* The head at which the fast path has to make the cold call. Wakes the collector when it is due. */
INTERNAL uint32_t write_limit(struct thread *self);

#endif
