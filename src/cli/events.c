/* prof events: one line an event. */
#include "input.h"
#include "json.h"
#include "text.h"

#include <inttypes.h>

#define THREAD_COLUMN 16
#define DEEPEST_INDENT 16

struct thread_name {
    char *given, *ready;
    size_t width;
};

struct listing {
    struct site_names sites;
    ARRAY(struct thread_name) threads;
};

static const char *const kind_words[] = {
    [PROF_EVENT_BEGIN] = "begin",        [PROF_EVENT_END] = "end",
    [PROF_EVENT_MARK] = "mark",          [PROF_EVENT_COUNTER] = "counter",
    [PROF_EVENT_FRAME] = "frame",        [PROF_EVENT_PAUSE] = "pause",
    [PROF_EVENT_RESUME] = "resume",      [PROF_EVENT_LOSS] = "lost",
    [PROF_EVENT_STRAY_END] = "stray_end"};

static void forget_name(struct thread_name *name) {
    free(name->given);
    free(name->ready);
}

/* A thread may be renamed as it goes. */
static const struct thread_name *name_of_thread(struct listing *listing, uint32_t index) {
    const char *current = prof_reader_thread(listing->sites.reader, index)->name;
    struct thread_name *name;
    ARRAY_COVER(listing->threads, index);
    name = &listing->threads.items[index];
    if (!name->given || strcmp(name->given, current) != 0) {
        forget_name(name);
        name->given = needed(strdup(current));
        name->ready = name_ready(current, listing->sites.as_json);
        name->width = text_width(name->ready);
    }
    return name;
}

static bool has_duration(const prof_event *event) {
    return event->kind == PROF_EVENT_END ||
           (event->kind == PROF_EVENT_FRAME && event->cause != PROF_CAUSE_OPEN);
}

static void print_json_line(struct listing *listing, const prof_event *event) {
    static const char *const value_keys[COUNT_OF(kind_words)] = {
        [PROF_EVENT_COUNTER] = "value", [PROF_EVENT_FRAME] = "frame", [PROF_EVENT_LOSS] = "count"};
    printf("{\"time_ns\": %" PRIu64 ", \"kind\": \"%s\"", event->time_ns, kind_words[event->kind]);
    if (event->thread != PROF_NONE)
        printf(", \"thread\": %s, \"tid\": %" PRIu32 ", \"depth\": %" PRIu32,
               name_of_thread(listing, event->thread)->ready,
               (uint32_t)prof_reader_thread(listing->sites.reader, event->thread)->tid,
               event->depth);
    if (event->site != PROF_NONE)
        printf(", \"name\": %s", site_name(&listing->sites, event->site));
    if (value_keys[event->kind]) {
        char *value = json_encode(json_of_number(event->value));
        printf(", \"%s\": %s", value_keys[event->kind], value);
        free(value);
    }
    if (has_duration(event))
        printf(", \"duration_ns\": %" PRIu64, event->duration_ns);
    if (event->cause != PROF_CAUSE_NONE)
        printf(", \"cause\": \"%s\"", cause_word(event->cause));
    puts(event->carried ? ", \"carried\": true}" : "}");
}

static void print_details(struct listing *listing, const prof_event *event) {
    if (event->site != PROF_NONE)
        printf(" %s%s", event->kind == PROF_EVENT_STRAY_END ? "inside " : "",
               site_name(&listing->sites, event->site));
    if (event->kind == PROF_EVENT_COUNTER)
        printf(" = %s", number_text(event->value).text);
    if (event->kind == PROF_EVENT_FRAME || event->kind == PROF_EVENT_LOSS)
        printf(" %s", number_text(event->value).text);
    if (has_duration(event))
        printf("  %s%s", event->kind == PROF_EVENT_FRAME ? "after " : "",
               human_time(event->duration_ns).text);
    if (event->kind == PROF_EVENT_FRAME && has_duration(event) && event->cause != PROF_CAUSE_NONE)
        printf(" (spans a pause or a loss)");
    if (event->kind != PROF_EVENT_FRAME && event->cause != PROF_CAUSE_NONE)
        printf(" (%s)", cause_phrase(event->cause));
    if (event->carried)
        printf(" (carried over)");
}

static void print_line(struct listing *listing, const prof_event *event) {
    static const struct thread_name nobody = {NULL, NULL, 0};
    const bool has_thread = event->thread != PROF_NONE;
    const struct thread_name *name = has_thread ? name_of_thread(listing, event->thread) : &nobody;
    printf("%4" PRIu64 ".%09" PRIu64 "  %7" PRIu64 "  %s%*s  %*s%s", event->time_ns / SECOND,
           event->time_ns % SECOND,
           has_thread ? prof_reader_thread(listing->sites.reader, event->thread)->tid : 0,
           has_thread ? name->ready : "", (int)minus_u64(THREAD_COLUMN, name->width), "",
           2 * (int)min_u64(event->depth, DEEPEST_INDENT), "", kind_words[event->kind]);
    print_details(listing, event);
    putchar('\n');
}

static enum exit_status run_events(const struct arguments *arguments) {
    struct listing listing = {0};
    struct input input;
    bool read;
    if (!input_open(&input, arguments->file, (prof_read_options){.size = sizeof(prof_read_options)},
                    true))
        return EXIT_UNUSABLE;
    listing.sites = (struct site_names){.reader = input.reader, .as_json = arguments->json};
    for (const prof_event *event; !ferror(stdout) && (event = prof_reader_next(input.reader));)
        (arguments->json ? print_json_line : print_line)(&listing, event);
    read = input_finish(&input);
    if (read)
        input_warn(&input);
    for (size_t i = 0; i < listing.threads.count; i++)
        forget_name(&listing.threads.items[i]);
    free(listing.threads.items);
    site_names_free(&listing.sites);
    input_close(&input);
    return read ? EXIT_DONE : EXIT_UNUSABLE;
}

const struct command events_command = {
    "events",
    "a capture file",
    "every event in time order, one a line",
    "Usage: prof events FILE [--json]\n\n"
    "Lists every event in time order: seconds since the start, the thread's id and name,\n"
    "and what happened, indented by depth.\n\n"
    "Options:\n"
    "  --json  a JSON object on each line, with times in nanoseconds\n\n"
    "Examples:\n"
    "  prof events game.prof | less\n"
    "  prof events game.prof --json | jq 'select(.kind == \"mark\")'\n",
    OPTION_JSON,
    run_events};
