/* What a record does to the open blocks of the drain's stream, and the ops that say so. `position`
 * is the record's in its ring. */
#ifndef PROF_REGION_PAIRING_H
#define PROF_REGION_PAIRING_H

#include "drain.h"

/* The word of the record that ends the block which `word` begins. */
HOT_INLINE uint64_t end_word_for(uint64_t word) {
    return RECORD_KIND(word) == PROF_IMPL_BEGIN_SCOPED
               ? word + (PROF_IMPL_END_SCOPED - PROF_IMPL_BEGIN_SCOPED)
               : word >> 32 << 32 | PROF_IMPL_END;
}

/* `run_time_name` may be NULL. */
INTERNAL void pairing_begin(struct drain *drain, const prof_impl_record *record, uint32_t position,
                            const struct text *run_time_name);
INTERNAL void pairing_end_bare(struct drain *drain, uint64_t ticks);
INTERNAL void pairing_end_function(struct drain *drain, const prof_impl_record *record);
INTERNAL void pairing_end_scoped(struct drain *drain, const prof_impl_record *record,
                                 uint32_t position);
/* Does to the stack what the dropped events would have done. */
INTERNAL void pairing_bridge_gap(struct drain *drain, const prof_impl_record *record,
                                 const prof_impl_record *tally, uint32_t position);
INTERNAL void pairing_abandon_all(struct drain *drain, uint64_t ticks, enum abandon_cause cause);
/* A switch or a context, with its two further records. */
INTERNAL void pairing_change_context(struct drain *drain, const prof_impl_record records[3],
                                     uint32_t position);
/* Whether the innermost block is one that can have an argument. If not, counts it as lost where it
 * is. */
INTERNAL bool pairing_takes_detail(struct drain *drain);

#endif
