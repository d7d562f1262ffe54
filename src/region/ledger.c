/* A set-associative table. When a set is full of what is under way, the oldest stay. */
#include "ledger.h"

static bool is_ending(uint64_t kind) {
    return kind == OP_SPAN_END || kind == OP_RELEASE || kind == OP_WAIT_END;
}

/* A free way, or else the one that ended first; LEDGER_WAYS if there is neither. */
static size_t way_to_reuse(const struct ledger_set *set, const struct ledger_entry *entries) {
    size_t best = LEDGER_WAYS;
    for (size_t way = 0; way < LEDGER_WAYS; way++) {
        if (!set->keys[way])
            return way;
        if (is_ending(entries[way].op.kind) &&
            (best == LEDGER_WAYS || entries[way].op.ticks < entries[best].op.ticks))
            best = way;
    }
    return best;
}

/* What an id is the id of. A wait adds its level. */
enum family { FAMILY_SPAN, FAMILY_HOLD, FAMILY_FOREIGN_RELEASE, FAMILY_WAIT };

static uint64_t key_for(unsigned family, uint64_t id) {
    return hash_u64(hash_u64(id) + family) | 1;
}

static size_t set_for(uint64_t key) {
    return (size_t)(key >> 40) % LEDGER_SETS;
}

static uint64_t owner_of(const struct under_way_record *op) {
    return op->fiber ? op->fiber << 1 | 1 : op->stream << 1;
}

/* Its index, or SIZE_MAX. */
static size_t find_entry(const struct ledger *ledger, uint64_t key) {
    for (size_t way = 0; way < LEDGER_WAYS; way++)
        if (ledger->sets[set_for(key)].keys[way] == key)
            return set_for(key) * LEDGER_WAYS + way;
    return SIZE_MAX;
}

static struct ledger_entry *find_under_way(struct ledger *ledger, uint64_t key) {
    const size_t found = find_entry(ledger, key);
    return found == SIZE_MAX || is_ending(ledger->entries[found].op.kind) ? NULL
                                                                          : &ledger->entries[found];
}

static void store_entry(struct ledger *ledger, uint64_t key, const struct under_way_record *op,
                        uint64_t epoch) {
    struct ledger_set *set = &ledger->sets[set_for(key)];
    struct ledger_entry *entries = &ledger->entries[set_for(key) * LEDGER_WAYS];
    const size_t found = find_entry(ledger, key);
    size_t way = found % LEDGER_WAYS;
    if (found == SIZE_MAX) {
        way = op->ticks < set->forgotten ? LEDGER_WAYS : way_to_reuse(set, entries);
        set->forgotten =
            max_u64(set->forgotten, way == LEDGER_WAYS ? op->ticks : entries[way].op.ticks);
        if (way == LEDGER_WAYS)
            return;
        set->keys[way] = key;
    } else if (op->ticks < entries[way].op.ticks) {
        return;
    }
    ledger->is_used = true;
    entries[way].op = *op;
    entries[way].epoch = epoch;
    entries[way].depth = 1;
    entries[way].name[0] = '\0';
    if (op->name.size)
        text_store(entries[way].name, LEDGER_NAME_SIZE, op->name);
}

/* Each owner has its own hold. A release by another is a semaphore's, and ends all that came
 * before. */
static void note_hold(struct ledger *ledger, const struct under_way_record *op, uint64_t epoch) {
    const uint64_t key = key_for(FAMILY_HOLD, hash_u64(op->id) + owner_of(op));
    struct ledger_entry *hold = find_under_way(ledger, key);
    const bool is_known = hold && hold->epoch == epoch;
    if (is_known && op->kind == OP_ACQUIRE)
        hold->depth++;
    else if (is_known && hold->depth > 1)
        hold->depth--;
    else
        store_entry(ledger, key, op, epoch);
    if (!hold && op->kind == OP_RELEASE)
        store_entry(ledger, key_for(FAMILY_FOREIGN_RELEASE, op->id), op, epoch);
}

static bool is_released_by_another(const struct ledger *ledger, const struct under_way_record *op) {
    const size_t found = op->kind == OP_ACQUIRE
                             ? find_entry(ledger, key_for(FAMILY_FOREIGN_RELEASE, op->id))
                             : SIZE_MAX;
    return found != SIZE_MAX && ledger->entries[found].op.ticks >= op->ticks;
}

/* An owner's waits nest. An acquire ends the innermost, if that is for its lock. */
static void note_wait(struct ledger *ledger, struct under_way_record op, uint64_t epoch) {
    const struct ledger_entry *innermost = NULL;
    unsigned count = 0;
    for (const struct ledger_entry *wait;
         count < FORMAT_MAX_WAITS &&
         (wait = find_under_way(ledger, key_for(FAMILY_WAIT + count, owner_of(&op)))) &&
         wait->epoch == epoch;
         count++)
        innermost = wait;
    if (op.kind == OP_ACQUIRE && innermost &&
        (innermost->op.kind != OP_WAIT_LOCK || innermost->op.id != op.id))
        return;
    if (op.kind == OP_ACQUIRE)
        op.kind = OP_WAIT_END;
    count -= innermost && (op.kind == OP_WAIT_END || count == FORMAT_MAX_WAITS ||
                           (innermost->op.kind == op.kind && innermost->op.id == op.id));
    store_entry(ledger, key_for(FAMILY_WAIT + count, owner_of(&op)), &op, epoch);
}

INTERNAL void ledger_note(struct ledger *ledger, const struct under_way_record *op,
                          uint64_t epoch) {
    if (op->kind == OP_SPAN_BEGIN || op->kind == OP_SPAN_END)
        store_entry(ledger, key_for(FAMILY_SPAN, op->id), op, epoch);
    if (op->kind >= OP_WAIT_LOCK && op->kind <= OP_ACQUIRE)
        note_wait(ledger, *op, epoch);
    if (op->kind == OP_ACQUIRE || op->kind == OP_RELEASE)
        note_hold(ledger, op, epoch);
}

INTERNAL uint8_t *ledger_put(const struct ledger *ledger, size_t *next, uint8_t *at,
                             const uint8_t *full, uint64_t paused, uint64_t horizon) {
    for (; ledger->is_used && *next < COUNT_OF(ledger->entries) && at < full; ++*next) {
        const struct ledger_entry *entry = &ledger->entries[*next];
        struct under_way_record op;
        if (!ledger->sets[*next / LEDGER_WAYS].keys[*next % LEDGER_WAYS])
            continue;
        op = entry->op;
        op.name = TEXT_IN(entry->name);
        if (is_ending(op.kind) ? op.kind != OP_SPAN_END || op.ticks < horizon
                               : op.ticks < paused || is_released_by_another(ledger, &op))
            continue;
        for (uint32_t level = 0; level < entry->depth && level < FORMAT_MAX_WAITS; level++)
            at = under_way_put(at, &op);
    }
    return at;
}
