/* The history under any sequence of chunks, checkpoints and pins. */
#include "support.h"

#include "../src/region/history.h"

/* Each chunk is filled with the low byte of its size. */
static void check_chunks(const struct history *history, uint64_t position, uint64_t end) {
    while (position != end) {
        const struct logged_chunk chunk = chunk_log_read(&history->log, position);
        assert_int_equal(chunk.pieces[0].size + chunk.pieces[1].size, chunk.label.size);
        for (size_t piece = 0; piece < 2; piece++)
            for (size_t i = 0; i < chunk.pieces[piece].size; i++)
                if (chunk.pieces[piece].bytes[i] != (uint8_t)chunk.label.size)
                    fail_msg("a chunk was overwritten");
        position = chunk.end;
        assert_true(position <= end);
    }
}

TEST(it_begins_at_a_checkpoint_and_never_overwrites_what_is_pinned) {
    static uint8_t memory[4001];
    struct history history = history_over(memory, sizeof memory);
    unsigned results[HISTORY_NEEDS_CHECKPOINT + 1] = {0};
    uint64_t seed = 3;
    for (int step = 0; step < 20000; step++) {
        uint8_t bytes[400];
        const struct chunk_label label = {1 + random_below(&seed, sizeof bytes),
                                          random_below(&seed, 8) == 0, 0, 0};
        memset(bytes, (uint8_t)label.size, sizeof bytes);
        results[history_add(&history, label, bytes)]++;
        assert_true(!history.tail ||
                    chunk_log_read(&history.log, history.tail).label.is_checkpoint);
        check_chunks(&history, min_u64(history.tail, history.pin), history.log.head);
        if (random_below(&seed, 20) == 0)
            history.pin = history.pin == NO_PIN ? history.tail : NO_PIN;
    }
    for (size_t i = 0; i < LENGTH(results); i++)
        assert_true(results[i] > 100);
}

RUN_TESTS(CASE(it_begins_at_a_checkpoint_and_never_overwrites_what_is_pinned))
