/* Counters go on the board in every round, and blocks when their window ends. */
#include "poster.h"

#define WINDOW_NS (500 * MILLISECOND)

INTERNAL bool poster_open(struct poster *poster, struct board *board,
                          const struct definitions *definitions) {
    poster->window = os_map(sizeof *poster->window);
    if (!poster->window)
        return false;
    poster->window->board = board;
    poster->window->definitions = definitions;
    poster->window->began_ns = os_monotonic_ns();
    return true;
}

INTERNAL void poster_close(struct poster *poster) {
    os_unmap(poster->window, sizeof *poster->window);
}

INTERNAL void poster_prepare(struct poster *poster, struct drain *drain, double ns_per_tick) {
    poster->window->ns_per_tick = ns_per_tick;
    if (LOAD_RELAXED(&poster->window->board->wants_blocks))
        drain->window = poster->window;
}

/* Several sites may have one name. */
static void post_counter(struct board *board, struct text name, const struct last_value *last) {
    const uint32_t slot = SLOT_CLAIM(board->counter_keys, text_hash(name));
    struct board_counter counter;
    if (slot == BOARD_COUNTERS)
        return;
    LATCH_READ(&board->counters[slot], &counter);
    if (last->ticks < counter.ticks)
        return;
    counter.ticks = last->ticks;
    counter.value = number_from_bits(last->kind, last->bits);
    LATCH_WRITE(&board->counters[slot], &counter);
}

INTERNAL void poster_post(struct poster *poster, struct drain *drain, bool end_window) {
    struct window *window = poster->window;
    const uint64_t now = os_monotonic_ns();
    for (uint32_t i = 0; i < drain->counter_count; i++) {
        const uint32_t site = drain->counter_sites[i];
        struct last_value *last = &drain->last_values[site];
        if (!last->is_posted)
            post_counter(window->board, definitions_name(window->definitions, site), last);
        last->is_posted = true;
    }
    if (!drain->window)
        window->began_ns = now;
    else if (end_window || now - window->began_ns >= WINDOW_NS)
        window_close(window, now);
}
