/* Lays out frames, blocks, counters and marks. */
#include "tally_tables.h"

#include "table.h"
#include "text.h"

/* A deeper row gives its depth as a number. */
#define DEEPEST_INDENT 16

void print_frames(struct tally *tally) {
    struct durations *frames = &tally->frames;
    struct table table = {.alignments = tally->broken_frames ? "rrrrrr" : "rrrrr"};
    TABLE_ROW(&table, "Frames", "Mean", "p50", "p99", "Max", "Left out");
    if (frames->count || tally->broken_frames)
        TABLE_ROW(&table, human_count(frames->count).text,
                  human_time(frames->total / max_u64(frames->count, 1)).text,
                  human_time(durations_percentile(frames, 50)).text,
                  human_time(durations_percentile(frames, 99)).text, human_time(frames->max).text,
                  human_count(tally->broken_frames).text);
    table_print(&table);
}

static void add_block_row(struct table *table, const struct ranked *row, uint64_t all_self_ns) {
    struct block_tally *block = row->block;
    char *label =
        row->depth > DEEPEST_INDENT
            ? formatted_text("%*s[%u] %s", 2 * DEEPEST_INDENT, "", row->depth, block->name)
            : formatted_text("%*s%s", 2 * (int)row->depth, "", block->name);
    struct brief share;
    (void)snprintf(share.text, sizeof share.text, "%.1f%%",
                   100.0 * (double)block->self_ns / (double)max_u64(all_self_ns, 1));
    if (block->whole.count)
        TABLE_ROW(table, label, human_count(block->whole.count).text,
                  human_time(block->whole.total).text, human_time(block->self_ns).text, share.text,
                  human_time(durations_percentile(&block->whole, 50)).text,
                  human_time(durations_percentile(&block->whole, 99)).text,
                  human_time(block->whole.max).text,
                  block->open ? human_count(block->open).text : "");
    else
        TABLE_ROW(table, label, "0", "-", "-", "-", "-", "-", "-", human_count(block->open).text);
    free(label);
}

void print_blocks(struct tally *tally, enum sort_key key, bool tree, size_t most_rows) {
    struct ranked *rows = tree ? rank_paths(tally, key) : rank_names(tally, key);
    struct table table = {.alignments = "lrrrrrrr"};
    uint64_t all_self_ns = 0;
    for (size_t i = 0; i < tally->names.count; i++) {
        all_self_ns += tally->names.items[i].block.self_ns;
        if (tally->names.items[i].block.open)
            table.alignments = "lrrrrrrrr";
    }
    TABLE_ROW(&table, "Block", "Count", "Total", "Self", "Self %", "p50", "p99", "Max", "Open");
    for (size_t i = 0; i < (tree ? tally->paths.count : tally->names.count); i++) {
        if (most_rows && tally_has_blocks(rows[i].block)) {
            add_block_row(&table, &rows[i], all_self_ns);
            most_rows--;
        }
    }
    table_print(&table);
    free(rows);
}

/* A table is for reading; --json has every digit. */
static struct brief short_number(prof_number number) {
    struct brief brief = number_text(number);
    if (number.type == PROF_NUMBER_DOUBLE && strlen(brief.text) > 10)
        (void)snprintf(brief.text, sizeof brief.text, "%.7g", number.as.d);
    return brief;
}

void print_counters_and_marks(struct tally *tally) {
    struct ranked *by_name = rank_names(tally, SORT_NAME);
    struct table counters = {.alignments = "lrrrr"};
    struct table marks = {.alignments = "lr"};
    TABLE_ROW(&counters, "Counter", "Count", "Min", "Max", "Last");
    TABLE_ROW(&marks, "Mark", "Count");
    for (size_t i = 0; i < tally->names.count; i++) {
        const struct name_tally *name = &tally->names.items[by_name[i].index];
        if (name->counter.seen)
            TABLE_ROW(&counters, name->block.name, human_count(name->counter.count).text,
                      short_number(name->counter.min).text, short_number(name->counter.max).text,
                      short_number(name->counter.last).text);
        if (name->marks)
            TABLE_ROW(&marks, name->block.name, human_count(name->marks).text);
    }
    table_print(&counters);
    table_print(&marks);
    free(by_name);
}
