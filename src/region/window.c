/* Each window begins with no rows. Names made at run time may take half, so that they cannot crowd
 * out the rest. */
#include "window.h"

static struct window_row *window_row_named(struct window *window, struct text name,
                                           bool is_run_time) {
    const struct text kept = text_cut(name, sizeof window->rows->name - 1);
    const bool may_add = !is_run_time || window->run_time_rows < BOARD_BLOCKS / 2;
    struct window_row *row =
        &window->rows[slot_of(window->keys, BOARD_BLOCKS, text_hash(kept), may_add)];
    if (!row->count) {
        text_store(row->name, sizeof row->name, kept);
        window->run_time_rows += is_run_time;
    }
    return row;
}

static struct window_row *window_row_of(struct window *window, uint32_t site) {
    const uint32_t number = LOAD_RELAXED(&window->board->windows);
    if (!window->by_site[site].row || window->by_site[site].window != number) {
        window->by_site[site].row =
            (uint32_t)(window_row_named(window, definitions_name(window->definitions, site),
                                        false) -
                       window->rows + 1);
        window->by_site[site].window = number;
    }
    return &window->rows[window->by_site[site].row - 1];
}

static void add_to_row(struct window_row *row, uint64_t ns) {
    row->count++;
    row->total_ns += ns;
    row->max_ns = max_u64(row->max_ns, ns);
}

INTERNAL void window_add(struct window *window, uint32_t site, struct text run_time_name,
                         uint64_t ticks) {
    add_to_row(run_time_name.size ? window_row_named(window, run_time_name, true)
                                  : window_row_of(window, site),
               (uint64_t)((double)min_u64(ticks, UINT64_C(1) << 52) * window->ns_per_tick));
}

INTERNAL void window_add_late(struct window *window, uint32_t queue, uint32_t site, uint64_t ns) {
    uint8_t both[2 * sizeof window->rows->name + 1];
    uint8_t *end = both;
    struct text part;
    if (is_site(queue)) {
        part = text_cut(definitions_name(window->definitions, queue), sizeof window->rows->name);
        end = put_bytes(put_bytes(end, part.bytes, part.size), "/", 1);
    }
    part = text_cut(definitions_name(window->definitions, site), sizeof window->rows->name);
    end = put_bytes(end, part.bytes, part.size);
    add_to_row(
        window_row_named(window, (struct text){(const char *)both, (size_t)(end - both)}, false),
        ns);
}

INTERNAL void window_close(struct window *window, uint64_t now_ns) {
    const uint32_t number = LOAD_RELAXED(&window->board->windows) + 1;
    struct board_bank *bank = &window->board->banks[number % 2];
    uint32_t count = 0;
    for (size_t slot = 0; slot < BOARD_BLOCKS; slot++) {
        struct window_row *row = &window->rows[slot];
        prof_recent recent = {.size = offsetof(prof_recent, spare),
                              .count = row->count,
                              .total_ns = row->total_ns,
                              .max_ns = row->max_ns,
                              .window_ns = now_ns - window->began_ns};
        if (!row->count)
            continue;
        recent.mean_ns = row->total_ns / row->count;
        memcpy(recent.name, row->name, sizeof recent.name);
        LATCH_WRITE(&bank->blocks[count], &recent);
        STORE_RELAXED(&bank->keys[count++], window->keys[slot]);
        row->count = row->total_ns = row->max_ns = window->keys[slot] = 0;
    }
    STORE_RELAXED(&bank->count, count);
    STORE_RELEASE(&window->board->windows, number); /* Pairs with the acquire in latest_bank. */
    window->run_time_rows = 0;
    window->began_ns = now_ns;
}
