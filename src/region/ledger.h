/* The latest op on each span, lock and wait, so that a checkpoint can repeat those that are under
 * way. Rings are drained in no order, so an op's time decides, and an end is kept too. Runs on the
 * collector. */
#ifndef PROF_REGION_LEDGER_H
#define PROF_REGION_LEDGER_H

#include "../format/records.h"

#define LEDGER_SETS 2048
#define LEDGER_WAYS 8
#define LEDGER_NAME_SIZE 64

struct ledger_entry {
    struct under_way_record op; /* without its name */
    uint64_t epoch;
    uint32_t depth; /* of a recursive hold */
    char name[LEDGER_NAME_SIZE];
};

/* Large and sparse: map it. */
struct ledger {
    bool is_used;
    struct ledger_set {
        uint64_t keys[LEDGER_WAYS];
        uint64_t forgotten; /* the ticks of the latest op that it has no trace of */
    } sets[LEDGER_SETS];
    struct ledger_entry entries[LEDGER_SETS * LEDGER_WAYS];
};

/* Ignores ops of other kinds. `epoch` changes whenever the op's thread may have missed an end. */
INTERNAL void ledger_note(struct ledger *ledger, const struct under_way_record *op, uint64_t epoch);

/* Writes the entries from `*next` on while `at` is below `full`, and advances `*next`. It leaves
 * out what began before `paused` ticks, and what ended before `horizon`. */
INTERNAL uint8_t *ledger_put(const struct ledger *ledger, size_t *next, uint8_t *at,
                             const uint8_t *full, uint64_t paused, uint64_t horizon);

#endif
