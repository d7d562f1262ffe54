/* prof stats: where the time went. */
#include "input.h"
#include "json.h"
#include "ranking.h"
#include "table.h"
#include "text.h"

#include <strings.h>

/* A deeper row gives its depth as a number. */
#define DEEPEST_INDENT 16

static bool has_blocks(const struct block_tally *block) {
    return block->whole.count || block->open;
}

/* ---- JSON ---- */

static json_t *block_json(struct block_tally *block) {
    return needed(json_pack("{so so so so so so so so}", "name", json_of_text(block->name), "count",
                            json_of_count(block->whole.count), "open", json_of_count(block->open),
                            "total_ns", json_of_count(block->whole.total), "self_ns",
                            json_of_count(block->self_ns), "p50_ns",
                            json_of_count(durations_percentile(&block->whole, 50)), "p99_ns",
                            json_of_count(durations_percentile(&block->whole, 99)), "max_ns",
                            json_of_count(block->whole.max)));
}

static void print_tree_json(struct document *document, struct tally *tally, enum sort_key key) {
    struct ranked *rows = rank_paths(tally, key);
    document_list(document, "tree");
    for (size_t i = 0; i < tally->paths.count; i++) {
        json_t *row = block_json(rows[i].block);
        need(!json_object_set_new(row, "depth", json_of_count(rows[i].depth)) &&
             !json_object_set_new(
                 row, "parent", rows[i].parent ? json_of_count(rows[i].parent - 1) : json_null()));
        document_row(document, row);
    }
    free(rows);
}

static void print_json(struct tally *tally, enum sort_key key, bool tree) {
    struct ranked *ranked = rank_names(tally, key);
    struct ranked *by_name = rank_names(tally, SORT_NAME);
    struct durations *frames = &tally->frames;
    struct document document = {0};
    document_list(&document, "blocks");
    for (size_t i = 0; i < tally->names.count; i++)
        if (has_blocks(ranked[i].block))
            document_row(&document, block_json(ranked[i].block));
    if (tree)
        print_tree_json(&document, tally, key);
    document_member(&document, "frames",
                    json_pack("{so so so so so so}", "count", json_of_count(frames->count),
                              "p50_ns", json_of_count(durations_percentile(frames, 50)), "p99_ns",
                              json_of_count(durations_percentile(frames, 99)), "max_ns",
                              json_of_count(frames->max), "total_ns", json_of_count(frames->total),
                              "left_out", json_of_count(tally->broken_frames)));
    document_list(&document, "counters");
    for (size_t i = 0; i < tally->names.count; i++) {
        const struct counter_tally *counter = &tally->names.items[by_name[i].index].counter;
        if (counter->seen)
            document_row(
                &document,
                json_pack("{so so so so so}", "name", json_of_text(by_name[i].block->name), "count",
                          json_of_count(counter->count), "min", json_of_number(counter->min), "max",
                          json_of_number(counter->max), "last", json_of_number(counter->last)));
    }
    document_list(&document, "marks");
    for (size_t i = 0; i < tally->names.count; i++) {
        const uint64_t marks = tally->names.items[by_name[i].index].marks;
        if (marks)
            document_row(&document,
                         json_pack("{so so}", "name", json_of_text(by_name[i].block->name), "count",
                                   json_of_count(marks)));
    }
    document_end(&document);
    free(by_name);
    free(ranked);
}

/* ---- Tables ---- */

static void print_frames(struct tally *tally) {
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
    const size_t size = strlen(block->name) + 2 * (size_t)DEEPEST_INDENT + sizeof(struct brief);
    char *label = needed(malloc(size));
    struct brief share;
    if (row->depth > DEEPEST_INDENT)
        (void)snprintf(label, size, "%*s[%u] %s", 2 * DEEPEST_INDENT, "", row->depth, block->name);
    else
        (void)snprintf(label, size, "%*s%s", 2 * (int)row->depth, "", block->name);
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

static void print_blocks(struct tally *tally, enum sort_key key, bool tree) {
    struct ranked *rows = tree ? rank_paths(tally, key) : rank_names(tally, key);
    struct table table = {.alignments = "lrrrrrrr"};
    uint64_t all_self_ns = 0;
    for (size_t i = 0; i < tally->names.count; i++) {
        all_self_ns += tally->names.items[i].block.self_ns;
        if (tally->names.items[i].block.open)
            table.alignments = "lrrrrrrrr";
    }
    TABLE_ROW(&table, "Block", "Count", "Total", "Self", "Self %", "p50", "p99", "Max", "Open");
    for (size_t i = 0; i < (tree ? tally->paths.count : tally->names.count); i++)
        if (has_blocks(rows[i].block))
            add_block_row(&table, &rows[i], all_self_ns);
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

static void print_counters_and_marks(struct tally *tally) {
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

static void print_tables(const prof_capture *capture, struct tally *tally, enum sort_key key,
                         bool tree) {
    printf("%s, %s thread%s, %s event%s\n", human_time(capture->end_ns - capture->start_ns).text,
           human_count(capture->thread_count).text, capture->thread_count == 1 ? "" : "s",
           human_count(capture->events).text, capture->events == 1 ? "" : "s");
    print_frames(tally);
    print_blocks(tally, key, tree);
    print_counters_and_marks(tally);
}

static bool find_sort_key(const char *word, enum sort_key *key) {
    static const char *const words[] = {
        [SORT_SELF] = "self", [SORT_TOTAL] = "total", [SORT_COUNT] = "count", [SORT_P50] = "p50",
        [SORT_P99] = "p99",   [SORT_MAX] = "max",     [SORT_NAME] = "name"};
    for (*key = 0; *key < COUNT_OF(words); ++*key)
        if (strcasecmp(word, words[*key]) == 0)
            return true;
    return false;
}

static enum exit_status run_stats(const struct arguments *arguments) {
    enum sort_key key = arguments->tree ? SORT_TOTAL : SORT_SELF;
    struct tally tally = {0};
    struct input input;
    bool read;
    if (arguments->sort && !find_sort_key(arguments->sort, &key))
        return misuse(arguments->command,
                      "cannot sort by %s: use self, total, count, p50, p99, max or name",
                      arguments->sort);
    if (!input_open(&input, arguments->file, by_thread(arguments->tree), false))
        return EXIT_UNUSABLE;
    tally_read(&tally, input.reader, arguments->tree);
    read = input_finish(&input);
    if (read && arguments->json)
        print_json(&tally, key, arguments->tree);
    else if (read)
        print_tables(prof_reader_capture(input.reader), &tally, key, arguments->tree);
    if (read)
        input_warn(&input);
    tally_free(&tally);
    input_close(&input);
    return read ? EXIT_DONE : EXIT_UNUSABLE;
}

const struct command stats_command = {
    "stats", "where the time went: frames, blocks, counters and marks",
    "Usage: prof stats FILE [--tree] [--sort KEY] [--json]\n\n"
    "Adds up a capture's frames, blocks, counters and marks, over all threads.\n"
    "Self is a block's time outside the blocks within it. Open counts the instances\n"
    "whose end is not in the capture; they are in no other column.\n\n"
    "Options:\n"
    "  --tree      by call path, not by name\n"
    "  --sort KEY  self (the default), total (the default for a tree), count, p50, p99,\n"
    "              max or name\n"
    "  --json      JSON, with times in nanoseconds\n\n"
    "Examples:\n"
    "  prof stats game.prof\n"
    "  prof stats game.prof --tree\n"
    "  prof stats game.prof --sort max | head -20\n"
    "  prof stats game.prof --json | jq .frames.p99_ns\n",
    OPTION_JSON | OPTION_TREE | OPTION_SORT, run_stats};
