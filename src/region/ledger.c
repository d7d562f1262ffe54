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

static void note_under(struct ledger *ledger, uint64_t family, uint64_t id,
                       const struct under_way_record *op) {
    const uint64_t key = hash_u64(hash_u64(id) + family) | 1;
    const size_t index = (size_t)(key >> 40) % LEDGER_SETS;
    struct ledger_set *set = &ledger->sets[index];
    struct ledger_entry *entries = &ledger->entries[index * LEDGER_WAYS];
    size_t way = 0;
    while (way < LEDGER_WAYS && set->keys[way] != key)
        way++;
    if (way == LEDGER_WAYS) {
        way = op->ticks < set->forgotten ? LEDGER_WAYS : way_to_reuse(set, entries);
        if (way == LEDGER_WAYS) {
            set->forgotten = max_u64(set->forgotten, op->ticks);
            return;
        }
        set->forgotten = max_u64(set->forgotten, entries[way].op.ticks);
        set->keys[way] = key;
    } else if (op->ticks < entries[way].op.ticks) {
        return;
    }
    ledger->is_used = true;
    entries[way].op = *op;
    entries[way].name[0] = '\0';
    if (op->name.size)
        text_store(entries[way].name, LEDGER_NAME_SIZE, op->name);
}

static void note_wait(struct ledger *ledger, const struct under_way_record *op) {
    note_under(ledger, op->fiber ? OP_SWITCH : OP_WAIT_END, op->fiber ? op->fiber : op->stream, op);
}

INTERNAL void ledger_note(struct ledger *ledger, const struct under_way_record *op) {
    struct under_way_record wait_end = *op;
    switch (op->kind) {
    case OP_SPAN_BEGIN:
    case OP_SPAN_END:
        note_under(ledger, OP_SPAN_BEGIN, op->id, op);
        break;
    case OP_ACQUIRE:
        wait_end.kind = OP_WAIT_END;
        note_wait(ledger, &wait_end);
        note_under(ledger, OP_ACQUIRE, op->id, op);
        break;
    case OP_RELEASE:
        note_under(ledger, OP_ACQUIRE, op->id, op);
        break;
    case OP_WAIT_LOCK:
    case OP_WAIT_SIGNAL:
    case OP_WAIT_END:
        note_wait(ledger, op);
        break;
    default:
        break;
    }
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
        if (is_ending(op.kind) ? op.kind == OP_SPAN_END && op.ticks >= horizon : op.ticks >= paused)
            at = under_way_put(at, &op);
    }
    return at;
}
