/* Lays out frames, blocks, counters and marks. */
#include "tally_tables.h"

#include "group_sheets.h"
#include "sheet.h"
#include "text.h"

/* A deeper row gives its depth as a number. */
#define DEEPEST_INDENT 16
#define BLOCK_COLUMNS 11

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
    print_groups(&tally->groups, GROUP_SERIES, GROUP_SERIES, NULL);
}

/* The cells for running and waiting time follow the total. */
static void add_cells(struct table *table, const char **cells, size_t count, bool has_fibers) {
    if (!has_fibers)
        memmove(cells + 3, cells + 5, (count - 5) * sizeof *cells);
    table_row(table, cells);
}
#define BLOCK_ROW(table, has_fibers, ...) \
    add_cells(table, (const char *[BLOCK_COLUMNS]){__VA_ARGS__}, BLOCK_COLUMNS, has_fibers)

static void add_block_row(struct table *table, const struct ranked *row, uint64_t all_self_ns,
                          bool has_fibers) {
    struct block_tally *block = row->block;
    char *label =
        row->depth > DEEPEST_INDENT
            ? formatted_text("%*s[%u] %s", 2 * DEEPEST_INDENT, "", row->depth, block->name)
            : formatted_text("%*s%s", 2 * (int)row->depth, "", block->name);
    struct brief share;
    (void)snprintf(share.text, sizeof share.text, "%.1f%%",
                   100.0 * (double)block->self_ns / (double)max_u64(all_self_ns, 1));
    if (block->whole.count)
        BLOCK_ROW(table, has_fibers, label, human_count(block->whole.count).text,
                  human_time(block->whole.total).text,
                  human_time(block->whole.total - block->waiting_ns).text,
                  block->waiting_ns ? human_time(block->waiting_ns).text : "",
                  human_time(block->self_ns).text, share.text,
                  human_time(durations_percentile(&block->whole, 50)).text,
                  human_time(durations_percentile(&block->whole, 99)).text,
                  human_time(block->whole.max).text,
                  block->open ? human_count(block->open).text : "");
    else
        BLOCK_ROW(table, has_fibers, label, "0", "-", "-", "-", "-", "-", "-", "-", "-",
                  human_count(block->open).text);
    free(label);
}

void print_blocks(struct tally *tally, enum sort_key key, bool tree, size_t most_rows) {
    struct ranked *rows = tree ? rank_paths(tally, key) : rank_names(tally, key);
    char alignments[] = "lrrrrrrrrrr";
    struct table table = {.alignments = alignments};
    uint64_t all_self_ns = 0;
    bool has_open = false;
    for (size_t i = 0; i < tally->names.count; i++) {
        all_self_ns += tally->names.items[i].block.self_ns;
        has_open |= tally->names.items[i].block.open != 0;
    }
    alignments[BLOCK_COLUMNS - (tally->has_fibers ? 0 : 2) - !has_open] = '\0';
    BLOCK_ROW(&table, tally->has_fibers, "Block", "Count", "Total", "Running", "Waiting", "Self",
              "Self %", "p50", "p99", "Max", "Open");
    for (size_t i = 0; i < (tree ? tally->paths.count : tally->names.count); i++) {
        if (most_rows && tally_has_blocks(rows[i].block)) {
            add_block_row(&table, &rows[i], all_self_ns, tally->has_fibers);
            most_rows--;
        }
    }
    table_print(&table);
    free(rows);
}

void print_counters_and_marks(struct tally *tally, struct document *document) {
    struct ranked *by_name = rank_names(tally, SORT_NAME);
    const char *unit_heading = NULL;
    struct sheet sheet;
    for (size_t i = 0; i < tally->names.count; i++)
        if (tally->names.items[i].counter.values.count && *tally->names.items[i].counter.unit)
            unit_heading = "Unit";
    sheet_begin(&sheet, document, "counters", SIZE_MAX);
    for (size_t i = 0; i < tally->names.count; i++) {
        const struct counter_tally *counter = &tally->names.items[by_name[i].index].counter;
        if (counter->values.count)
            SHEET_ROW(&sheet, TEXT_CELL("name", "Counter", by_name[i].block->name),
                      COUNT_CELL("count", "Count", counter->values.count - counter->carried),
                      NUMBER_CELL("min", "Min", counter->values.min, true),
                      NUMBER_CELL("max", "Max", counter->values.max, true),
                      NUMBER_CELL("last", "Last", counter->last, true),
                      TEXT_CELL("unit", unit_heading, *counter->unit ? counter->unit : NULL),
                      NUMBER_CELL("display_min", NULL, number_of(counter->minimum),
                                  !isnan(counter->minimum)));
    }
    sheet_end(&sheet);
    sheet_begin(&sheet, document, "marks", SIZE_MAX);
    for (size_t i = 0; i < tally->names.count; i++) {
        const uint64_t marks = tally->names.items[by_name[i].index].marks;
        if (marks)
            SHEET_ROW(&sheet, TEXT_CELL("name", "Mark", by_name[i].block->name),
                      COUNT_CELL("count", "Count", marks));
    }
    sheet_end(&sheet);
    free(by_name);
}
