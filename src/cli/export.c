/* prof export: writes a capture in another tool's format. */
#include "export.h"

#include "../os/os.h"
#include "input.h"
#include "interruption.h"

#include <stdarg.h>
#include <strings.h>

struct sink {
    bool to_file, all_threads;
    int error;
    size_t used;
    struct os_draft draft;
    char buffer[64 * KIB];
};

static void flush(struct sink *sink) {
    if (!sink->to_file)
        (void)fwrite(sink->buffer, 1, sink->used, stdout);
    else if (!sink->error)
        sink->error = os_draft_write(&sink->draft, sink->buffer, sink->used, OS_FOREVER);
    sink->used = 0;
}

void sink_write(struct sink *sink, const char *text) {
    for (size_t left = strlen(text); left;) {
        const size_t size = (size_t)min_u64(left, sizeof sink->buffer - sink->used);
        memcpy(sink->buffer + sink->used, text, size);
        sink->used += size;
        text += size;
        left -= size;
        if (sink->used == sizeof sink->buffer)
            flush(sink);
    }
}

void sink_print(struct sink *sink, const char *format, ...) {
    char text[SINK_PRINT_MAX + 1];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sink_write(sink, text);
}

bool sink_is_open(const struct sink *sink) {
    return !interruption_came() && (sink->to_file ? !sink->error : !ferror(stdout));
}

static bool write_export(struct input *input, struct sink *sink) {
    export_chrome(input->reader, sink, sink->all_threads);
    flush(sink);
    return input_finish(input) && sink_is_open(sink);
}

static bool write_export_file(struct input *input, struct sink *sink, const char *path) {
    bool done = false;
    interruption_catch();
    sink->error = os_draft_open(&sink->draft, path);
    if (!sink->error)
        done = write_export(input, sink);
    if (done)
        sink->error = os_draft_commit(&sink->draft);
    else
        os_draft_abandon(&sink->draft);
    interruption_obey();
    if (sink->error)
        complain("%s: cannot write: %s", path, os_error_text(sink->error));
    return done && !sink->error;
}

static enum exit_status run_export(const struct arguments *arguments) {
    const char *path = arguments->output;
    struct sink sink = {.to_file = path && strcmp(path, "-") != 0,
                        .all_threads = arguments->all_threads};
    struct input input;
    bool done;
    if (!arguments->to)
        return misuse(arguments->command, "export needs a format: --to chrome");
    if (strcasecmp(arguments->to, "chrome") != 0)
        return misuse(arguments->command, "cannot export to %s: use --to chrome", arguments->to);
    if (sink.to_file &&
        os_same_file(path, strcmp(arguments->file, "-") == 0 ? "/dev/stdin" : arguments->file))
        return misuse(arguments->command, "%s is the capture itself: name another file", path);
    if (!input_open(&input, arguments->file, by_thread(false), !sink.to_file))
        return EXIT_UNUSABLE;
    done = sink.to_file ? write_export_file(&input, &sink, path) : write_export(&input, &sink);
    if (done)
        input_warn(&input);
    input_close(&input);
    return done ? EXIT_DONE : EXIT_UNUSABLE;
}

const struct command export_command = {
    "export",
    "a capture file",
    "a capture in another tool's format",
    "Usage: prof export FILE --to FORMAT [-o OUT] [--all-threads]\n\n"
    "Writes a capture for another tool.\n\n"
    "Options:\n"
    "  --to chrome       Chrome's trace event JSON, which Perfetto's timeline opens\n"
    "  -o, --output OUT  the file, which appears only once it is whole; by default,\n"
    "                    standard output\n"
    "  --all-threads     also the threads that the program has marked as hidden\n\n"
    "Examples:\n"
    "  prof export game.prof --to chrome -o game.json\n"
    "  prof export game.prof --to chrome | gzip > game.json.gz\n",
    OPTION_TO | OPTION_OUTPUT | OPTION_ALL_THREADS,
    run_export};
