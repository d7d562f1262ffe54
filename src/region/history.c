/* Evicts from the history. Runs on the collector. */
#include "history.h"

static uint64_t next_checkpoint(const struct history *history) {
    uint64_t position = chunk_log_read(&history->log, history->tail).end;
    for (;;) {
        const struct logged_chunk chunk = chunk_log_read(&history->log, position);
        if (chunk.label.is_checkpoint)
            return position;
        position = chunk.end;
    }
}

/* A black box's reader must see this before the bytes are overwritten. Pairs with the fence in
 * copy_history. */
static void move_tail(struct history *history, uint64_t position) {
    (void)EXCHANGE(&history->tail, position);
}

INTERNAL enum history_result history_add(struct history *history, struct chunk_label label,
                                         const uint8_t *bytes) {
    const uint64_t head = history->log.head;
    const uint64_t end = head + chunk_log_cost(label);
    /* A sixteenth stays free, for what is recorded while a dump gets going. */
    const uint64_t usable = history->log.capacity - history->log.capacity / 16;
    const uint64_t pin =
        LOAD_ACQUIRE(&history->pin); /* Pairs with the release in collector_move_pin. */
    if (pin != NO_PIN && end - pin > history->log.capacity)
        return HISTORY_PINNED;
    while (end - history->tail > usable) {
        if (history->last_checkpoint > history->tail)
            move_tail(history, next_checkpoint(history));
        else if (label.is_checkpoint && history->tail != head)
            move_tail(history, head);
        else
            return HISTORY_NEEDS_CHECKPOINT;
    }
    if (label.is_checkpoint)
        history->last_checkpoint = head;
    chunk_log_append(&history->log, label, bytes);
    return HISTORY_ADDED;
}
