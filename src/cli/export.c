/* prof export: writes a capture in another tool's format. */
#include "export.h"

#include <strings.h>

static enum exit_status run_export(const struct arguments *arguments) {
    struct input input;
    struct sink *sink;
    enum exit_status status;
    if (!arguments->to)
        return misuse(arguments->command, "export needs a format: --to chrome");
    if (strcasecmp(arguments->to, "chrome") != 0)
        return misuse(arguments->command, "cannot export to %s: use --to chrome", arguments->to);
    status = sink_open(&sink, arguments, false);
    if (status != EXIT_DONE)
        return status;
    status = input_open(&input, arguments, arguments->file, sink_is_file(sink) ? 0 : READ_PRINTING);
    if (status == EXIT_DONE) {
        export_chrome(&input, sink, arguments);
        status = sink_is_open(sink) ? input_finish(&input) : EXIT_UNUSABLE;
        if (status == EXIT_DONE)
            input_warn(&input);
        input_close(&input);
    }
    return sink_close(sink, status);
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
    OPTION_TO | OPTION_OUTPUT | OPTION_ALL_THREADS | OPTIONS_OF_READING,
    run_export};
