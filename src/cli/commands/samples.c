/* prof samples: the hottest functions, lines and call paths. */
#include "../sums/calls.h"
#include "../input/input.h"
#include "../sums/order.h"
#include "../output/sheet.h"
#include "../output/text.h"

#include <strings.h>

#define USUAL_SAMPLE_ROWS 15
#define PATH_NAMES_SHOWN 6
#define LEAST_SHARE_IN_TREE 200 /* one in so many */

/* A function in its module, or a line in its function. */
struct hot {
    uint32_t name, within;
    uint64_t samples, self_ns, total_ns;
    uint64_t latest; /* the sample that last added to its total */
};

struct hot_list {
    ARRAY(struct hot) all;
    struct map by_names; /* to the index + 1 */
};

struct path_heat {
    uint64_t samples, self_ns, total_ns;
};

struct heat {
    const struct arguments *arguments;
    struct calls calls;
    uint64_t samples, cpu_ns, partial;
    struct hot_list functions, lines;
    ARRAY(struct path_heat) paths; /* by path */
    ARRAY(uint32_t) open_blocks;   /* by thread: how many have the name of --block */
    bool has_block;
};

static struct hot *hot_for(struct hot_list *list, uint32_t name, uint32_t within) {
    const uint64_t key = (uint64_t)name << 32 | within;
    const uint32_t found = map_get(&list->by_names, key);
    if (!found)
        need(ARRAY_PUSH(list->all, ((struct hot){.name = name, .within = within})) &&
             map_add(&list->by_names, key, (uint32_t)list->all.count));
    return &list->all.items[found ? found - 1 : list->all.count - 1];
}

static void add_self(struct hot *hot, uint64_t ns) {
    hot->samples++;
    hot->self_ns += ns;
}

static void add_sample(struct heat *heat, const prof_reader *reader, const prof_event *event) {
    const uint64_t ns = event->duration_ns;
    const struct call *calls;
    bool is_innermost = true;
    uint32_t path;
    calls_spell(&heat->calls, reader, event->detail);
    calls = heat->calls.stack.items;
    heat->samples++;
    heat->cpu_ns += ns;
    heat->partial += event->detail->is_partial;
    for (size_t i = 0; i + event->detail->is_partial < heat->calls.stack.count; i++) {
        struct hot *hot = calls[i].is_inlined && !heat->arguments->inlined
                              ? NULL
                              : hot_for(&heat->functions, calls[i].function, calls[i].module);
        if (!hot)
            continue;
        if (is_innermost)
            add_self(hot, ns);
        hot->total_ns += hot->latest == heat->samples ? 0 : ns;
        hot->latest = heat->samples;
        is_innermost = false;
    }
    if (heat->calls.stack.count && calls[0].line)
        add_self(hot_for(&heat->lines, calls[0].line, calls[0].function), ns);
    path = calls_path(&heat->calls, 0);
    ARRAY_COVER(heat->paths, heat->calls.paths.list.count);
    heat->paths.items[path].samples++;
    heat->paths.items[path].self_ns += ns;
}

static void follow_block(struct heat *heat, const prof_reader *reader, const prof_event *event) {
    const bool begins = event->kind == PROF_EVENT_BEGIN || event->kind == PROF_EVENT_CONTINUE;
    if ((begins || event->kind == PROF_EVENT_END || event->kind == PROF_EVENT_SUSPEND) &&
        strcasecmp(prof_reader_site(reader, event->site)->name, heat->arguments->block) == 0) {
        ARRAY_COVER(heat->open_blocks, event->thread);
        heat->open_blocks.items[event->thread] += begins ? 1 : UINT32_MAX;
        heat->has_block = true;
    }
}

static void read_heat(struct heat *heat, struct input *input) {
    const char *block = heat->arguments->block;
    for (const prof_event *event; (event = input_next(input));) {
        if (block)
            follow_block(heat, input->reader, event);
        if (event->kind == PROF_EVENT_SAMPLE &&
            (!block ||
             (event->thread < heat->open_blocks.count && heat->open_blocks.items[event->thread])))
            add_sample(heat, input->reader, event);
    }
    for (uint32_t path = (uint32_t)heat->calls.paths.list.count; path; path--) {
        heat->paths.items[path].total_ns += heat->paths.items[path].self_ns;
        heat->paths.items[paths_at(&heat->calls.paths, path).parent].total_ns +=
            heat->paths.items[path].total_ns;
    }
}

/* ---- Printing ---- */

static void print_hot(const struct heat *heat, bool of_lines, struct document *document,
                      size_t rows) {
    const struct hot_list *list = of_lines ? &heat->lines : &heat->functions;
    const struct paths *names = &heat->calls.paths;
    struct sheet sheet;
    order hottest = {0};
    for (size_t i = 0; i < list->all.count; i++)
        order_add(&hottest, i, list->all.items[i].self_ns, list->all.items[i].total_ns);
    order_sort(&hottest);
    sheet_begin(&sheet, document, of_lines ? "lines" : "functions", rows);
    for (size_t i = 0; i < hottest.count; i++) {
        const struct hot *hot = &list->all.items[hottest.items[i].index];
        SHEET_ROW(
            &sheet, TIME_CELL("self_ns", "Self", hot->self_ns),
            FIGURE_CELL("Self %", human_share(hot->self_ns, heat->cpu_ns).text),
            TIME_CELL(of_lines ? NULL : "total_ns", of_lines ? NULL : "Total", hot->total_ns),
            FIGURE_CELL(of_lines ? NULL : "Total %", human_share(hot->total_ns, heat->cpu_ns).text),
            COUNT_CELL("samples", NULL, hot->samples),
            TEXT_CELL(of_lines ? "function" : "module", of_lines ? "Function" : "Module",
                      paths_text(names, hot->within)),
            TEXT_CELL("name", of_lines ? "Line" : "Function", paths_text(names, hot->name)));
    }
    sheet_end(&sheet);
    free(hottest.items);
}

static json_t *path_json(const struct heat *heat, uint32_t path) {
    const struct path_heat *own = &heat->paths.items[path];
    json_t *names = needed(json_array());
    for (; path; path = paths_at(&heat->calls.paths, path).parent)
        need(
            !json_array_append_new(names, json_of_text(paths_last_name(&heat->calls.paths, path))));
    return json_pack("{so so so}", "functions", names, "samples", json_of_count(own->samples),
                     "self_ns", json_of_count(own->self_ns));
}

static void print_paths(const struct heat *heat, struct document *document, size_t rows) {
    struct sheet sheet;
    order hottest = {0};
    for (size_t path = 1; path < heat->paths.count; path++)
        if (heat->paths.items[path].samples)
            order_add(&hottest, path, heat->paths.items[path].self_ns, 0);
    order_sort(&hottest);
    sheet_begin(&sheet, document, "paths", rows);
    for (const struct scored *row = hottest.items; row != hottest.items + hottest.count; row++) {
        char *text =
            paths_join(&heat->calls.paths, (uint32_t)row->index, PATH_NAMES_SHOWN, " < ", true);
        if (document)
            document_row(document, path_json(heat, (uint32_t)row->index));
        else
            SHEET_ROW(&sheet, TIME_CELL(NULL, "Self", row->score),
                      FIGURE_CELL("Self %", human_share(row->score, heat->cpu_ns).text),
                      TEXT_CELL(NULL, "Call path, innermost first", text));
        free(text);
    }
    sheet_end(&sheet);
    free(hottest.items);
}

/* NOLINTNEXTLINE(misc-no-recursion): a stack's depth is bounded */
static void add_branches(struct sheet *sheet, const struct heat *heat, const order *kept,
                         uint32_t parent, int depth) {
    for (const struct scored *row = kept->items; row != kept->items + kept->count; row++) {
        const uint32_t path = (uint32_t)row->index;
        char *label;
        if (paths_at(&heat->calls.paths, path).parent != parent)
            continue;
        label = formatted_text("%*s%s", depth, "", paths_last_name(&heat->calls.paths, path));
        SHEET_ROW(
            sheet, TIME_CELL(NULL, "Total", row->score),
            FIGURE_CELL("Total %", human_share(row->score, heat->cpu_ns).text),
            FIGURE_CELL("Self %", human_share(heat->paths.items[path].self_ns, heat->cpu_ns).text),
            TEXT_CELL(NULL, "Call", label));
        free(label);
        add_branches(sheet, heat, kept, path, depth + 1);
    }
}

static void print_tree(const struct heat *heat) {
    struct sheet sheet;
    order kept = {0};
    for (size_t path = 1; path < heat->paths.count; path++)
        if (heat->paths.items[path].total_ns > heat->cpu_ns / LEAST_SHARE_IN_TREE)
            order_add(&kept, path, heat->paths.items[path].total_ns, 0);
    order_sort(&kept);
    sheet_begin(&sheet, NULL, NULL, SIZE_MAX);
    add_branches(&sheet, heat, &kept, 0, 0);
    sheet_end(&sheet);
    free(kept.items);
}

static void print_heat(const struct heat *heat, const prof_capture *capture, size_t rows) {
    struct document json = {0};
    struct document *document = heat->arguments->json ? &json : NULL;
    if (document) {
        document_member(document, "samples", json_of_count(heat->samples));
        document_member(document, "cpu_ns", json_of_count(heat->cpu_ns));
        document_member(document, "partial", json_of_count(heat->partial));
        document_member(document, "lost", json_of_count(capture->samples_lost));
        document_member(document, "method",
                        json_of_text(capture->samples_by_timer ? "timer" : "kernel"));
    } else {
        printf("%s sample%s, %s of CPU time", human_count(heat->samples).text,
               heat->samples == 1 ? "" : "s", human_time(heat->cpu_ns).text);
        if (heat->partial)
            printf("; %s with partial stacks", human_share(heat->partial, heat->samples).text);
        puts(capture->samples_by_timer
                 ? "; by a timer, so only code with frame pointers has its callers"
                 : "");
    }
    if (heat->arguments->tree && !document) {
        print_tree(heat);
        return;
    }
    print_hot(heat, false, document, rows);
    print_hot(heat, true, document, rows);
    print_paths(heat, document, rows);
    if (document)
        document_end(document);
}

static enum exit_status judge_input(const struct heat *heat, const struct input *input) {
    const prof_capture *capture = prof_reader_capture(input->reader);
    if (capture->sampling != PROF_OK) {
        complain("%s: it has no samples: %s", input->name,
                 capture->sampling == PROF_ERR_OFF ? "record with PROF_SAMPLE=1000"
                                                   : capture->sample_advice);
        return EXIT_UNUSABLE;
    }
    if (heat->arguments->block && !heat->has_block) {
        complain("%s: it has no block \"%s\"; prof stats lists them", input->name,
                 heat->arguments->block);
        return EXIT_USAGE;
    }
    return EXIT_DONE;
}

static enum exit_status run_samples(const struct arguments *arguments) {
    struct heat heat = {.arguments = arguments};
    size_t rows = USUAL_SAMPLE_ROWS;
    struct input input;
    enum exit_status status =
        take_limit(arguments, &rows)
            ? input_open(&input, arguments, arguments->file, arguments->block ? READ_BEGINS : 0)
            : EXIT_USAGE;
    if (status != EXIT_DONE)
        return status;
    ARRAY_COVER(heat.paths, 0);
    read_heat(&heat, &input);
    status = input_finish(&input);
    status = status == EXIT_DONE ? judge_input(&heat, &input) : status;
    if (status == EXIT_DONE) {
        print_heat(&heat, prof_reader_capture(input.reader), rows);
        input_warn(&input);
    }
    calls_free(&heat.calls);
    free(heat.functions.all.items);
    free(heat.functions.by_names.slots);
    free(heat.lines.all.items);
    free(heat.lines.by_names.slots);
    free(heat.paths.items);
    free(heat.open_blocks.items);
    input_close(&input);
    return status;
}

const struct command samples_command = {
    "samples",
    "a capture file",
    "the hottest functions, lines and call paths",
    "Usage: prof samples FILE [--block NAME] [--tree] [--inlined] [--limit N] [--json]\n\n"
    "Adds up the samples of a run with PROF_SAMPLE. Self is the CPU time in a function\n"
    "itself, and total that with all that it calls.\n\n"
    "Options:\n"
    "  --block NAME  only what ran inside blocks of this name\n"
    "  --tree        the calls from the outermost in, down to 0.5% of the time\n"
    "  --inlined     count inlined functions apart from those that hold them\n"
    "  --limit N     rows in each table, or all; 15 by default\n"
    "  --json        JSON with all rows, and times in nanoseconds\n\n"
    "Examples:\n"
    "  prof samples game.prof\n"
    "  prof samples game.prof --block physics --thread main\n"
    "  prof samples game.prof --frames 3000 --tree\n",
    OPTION_JSON | OPTION_TREE | OPTION_BLOCK | OPTION_INLINED | OPTION_LIMIT | OPTIONS_OF_READING,
    run_samples};
