/* The `prof` command: finds the command and its arguments. */
#include "cli.h"

#include "../os/console.h"

#include <errno.h>
#include <getopt.h>

static const struct command *const commands[] = {&info_command,   &stats_command,   &events_command,
                                                 &export_command, &recover_command, &top_command};

enum { OPTION_HELP = 1 << 16 };

/* getopt's own return values are characters, so ours begin above them. */
#define VALUE_OF(bit) ((bit) << 8)

static const struct option options[] = {
    {"json", no_argument, NULL, VALUE_OF(OPTION_JSON)},
    {"tree", no_argument, NULL, VALUE_OF(OPTION_TREE)},
    {"sort", required_argument, NULL, VALUE_OF(OPTION_SORT)},
    {"to", required_argument, NULL, VALUE_OF(OPTION_TO)},
    {"output", required_argument, NULL, VALUE_OF(OPTION_OUTPUT)},
    {"all-threads", no_argument, NULL, VALUE_OF(OPTION_ALL_THREADS)},
    {"help", no_argument, NULL, VALUE_OF(OPTION_HELP)},
    {NULL, 0, NULL, 0}};

static void print_overview(FILE *out) {
    (void)fputs("Usage: prof COMMAND FILE [OPTIONS]\n\n"
                "Explains a capture that libprof recorded. FILE may be - for standard input.\n\n"
                "Commands:\n",
                out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        (void)fprintf(out, "  %-9s%s\n", commands[i]->name, commands[i]->summary);
    (void)fputs("\nExamples:\n"
                "  prof stats game.prof\n"
                "  prof stats game.prof --tree\n"
                "  prof export game.prof --to chrome -o game.json\n"
                "  prof recover \"$(pidof game)\" -o hang.prof\n"
                "  prof stats --help\n\n"
                "Exit status: 0 done, 2 wrong usage, 3 a file cannot be read or written.\n",
                out);
}

static const char *name_of_option(int value) {
    const struct option *option = options;
    while (option->name && option->val != value)
        option++;
    return option->name;
}

static enum exit_status refuse_option(const struct command *command, int result, const char *word) {
    if (result == ':')
        return misuse(command, "%s needs a value", word);
    if (result != '?')
        return misuse(command, "%s has no option --%s", command->name, name_of_option(result));
    if (optopt >= VALUE_OF(1))
        return misuse(command, "--%s takes no value", name_of_option(optopt));
    if (optopt)
        return misuse(command, "unknown option -%c", optopt);
    return misuse(command, "unknown option %s", word);
}

static enum exit_status run_command(const struct command *command, int count, char **words) {
    struct arguments arguments = {.command = command};
    for (int result; (result = getopt_long(count, words, ":ho:", options, NULL)) != -1;) {
        if (result == 'h' || result == VALUE_OF(OPTION_HELP)) {
            (void)fputs(command->help, stdout);
            return EXIT_DONE;
        }
        if (result == 'o')
            result = VALUE_OF(OPTION_OUTPUT);
        if (!((unsigned)result & VALUE_OF(command->options)))
            return refuse_option(command, result, words[optind - 1]);
        arguments.json |= result == VALUE_OF(OPTION_JSON);
        arguments.tree |= result == VALUE_OF(OPTION_TREE);
        arguments.all_threads |= result == VALUE_OF(OPTION_ALL_THREADS);
        if (result == VALUE_OF(OPTION_SORT))
            arguments.sort = optarg;
        if (result == VALUE_OF(OPTION_TO))
            arguments.to = optarg;
        if (result == VALUE_OF(OPTION_OUTPUT))
            arguments.output = optarg;
    }
    if (optind == count)
        return misuse(command, "%s needs %s", command->name, command->operand);
    if (optind + 1 < count)
        return misuse(command, "%s reads one file, but there is also %s", command->name,
                      words[optind + 1]);
    arguments.file = words[optind];
    return command->run(&arguments);
}

static bool is_either(const char *word, const char *one, const char *other) {
    return strcmp(word, one) == 0 || strcmp(word, other) == 0;
}

static enum exit_status run(int count, char **words) {
    const bool wants_help =
        count > 1 && (is_either(words[1], "--help", "-h") || strcmp(words[1], "help") == 0);
    const char *name = wants_help ? words[2] : words[count > 0];
    if (!name) {
        print_overview(wants_help ? stdout : stderr);
        return wants_help ? EXIT_DONE : EXIT_USAGE;
    }
    if (is_either(name, "--version", "version")) {
        printf("prof %d.%d.%d\n", PROF_VERSION_MAJOR, PROF_VERSION_MINOR, PROF_VERSION_PATCH);
        return EXIT_DONE;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i]->name) != 0)
            continue;
        if (!wants_help)
            return run_command(commands[i], count - 1, words + 1);
        (void)fputs(commands[i]->help, stdout);
        return EXIT_DONE;
    }
    return misuse(
        NULL, "%s is not a command: begin with info, stats, events, export, recover or top", name);
}

int main(int count, char **words) {
    enum exit_status status;
    os_console_open(&count, &words);
    status = run(count, words);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write the output: %s", strerror(errno));
        return EXIT_UNUSABLE;
    }
    return (int)status;
}
