/* The rows have the same slots as the board's. */
#include "window.h"

static struct window_row *window_row_named(struct window *window, struct text name) {
    const struct text kept = text_cut(name, sizeof window->rows->name - 1);
    struct window_row *row = &window->rows[SLOT_CLAIM(window->board->block_keys, text_hash(kept))];
    if (!row->name[0])
        text_store(row->name, sizeof row->name, kept);
    return row;
}

static struct window_row *window_row_of(struct window *window, uint32_t site) {
    if (!window->row_of_site[site])
        window->row_of_site[site] =
            (uint16_t)(window_row_named(window, definitions_name(window->definitions, site)) -
                       window->rows + 1);
    return &window->rows[window->row_of_site[site] - 1];
}

static void add_to_row(struct window_row *row, uint64_t ns) {
    row->count++;
    row->total_ns += ns;
    row->max_ns = max_u64(row->max_ns, ns);
}

INTERNAL void window_add(struct window *window, uint32_t site, struct text run_time_name,
                         uint64_t ticks) {
    add_to_row(run_time_name.size ? window_row_named(window, run_time_name)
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
    add_to_row(window_row_named(window, (struct text){(const char *)both, (size_t)(end - both)}),
               ns);
}

INTERNAL void window_close(struct window *window, uint64_t now_ns) {
    for (size_t slot = 0; slot < BOARD_BLOCKS; slot++) {
        struct window_row *row = &window->rows[slot];
        prof_recent recent = {.count = row->count,
                              .total_ns = row->total_ns,
                              .mean_ns = row->count ? row->total_ns / row->count : 0,
                              .max_ns = row->max_ns,
                              .window_ns = now_ns - window->began_ns};
        if (!row->count && !row->on_board)
            continue;
        memcpy(recent.name, row->name, sizeof recent.name);
        LATCH_WRITE(&window->board->blocks[slot], &recent);
        row->on_board = row->count != 0;
        row->count = row->total_ns = row->max_ns = 0;
    }
    window->began_ns = now_ns;
}
