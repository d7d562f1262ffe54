/* Gives each name one of a fixed number of slots, by its hash and without a lock. The caller keeps
 * what belongs to a slot in an array of its own. No slot can be freed alone. */
#ifndef PROF_BASE_SLOTS_H
#define PROF_BASE_SLOTS_H

#include "base.h"

/* So that a full table refuses quickly. Up to this size, a table fills completely. */
#define SLOT_PROBES 256

/* `keys` is an array of zeroed uint64_t. Both give its length if the name has no slot. */
#define SLOT_FIND(keys, hash) slot_of(keys, COUNT_OF(keys), hash, false)
#define SLOT_CLAIM(keys, hash) slot_of(keys, COUNT_OF(keys), hash, true)

static inline uint64_t slot_key(uint64_t hash) {
    return hash | 1;
}

static inline uint32_t slot_of(uint64_t *keys, uint32_t count, uint64_t hash, bool claim) {
    const uint64_t key = slot_key(hash);
    for (uint32_t probe = 0; probe < count && probe < SLOT_PROBES; probe++) {
        const uint32_t at = ((uint32_t)(hash >> 40) + probe) % count;
        uint64_t found = LOAD_ACQUIRE(&keys[at]);
        if (found == key ||
            (!found && claim && (COMPARE_EXCHANGE(&keys[at], &found, key) || found == key)))
            return at;
        if (!found)
            break;
    }
    return count;
}

#endif
