/* Error messages. */
#include "cli.h"

#include "text.h"

#include <stdarg.h>

static VPRINTF_LIKE(1) void print_message(const char *format, va_list arguments) {
    char message[8192];
    char *shown;
    (void)vsnprintf(message, sizeof message, format, arguments);
    shown = text_for_terminal(message);
    (void)fflush(stdout);
    (void)fprintf(stderr, "prof: %s", shown);
    free(shown);
}

void complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
}

enum exit_status misuse(const struct command *command, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "; see prof %s%s--help\n", command ? command->name : "",
                  command ? " " : "");
    return EXIT_USAGE;
}

void out_of_memory(void) {
    (void)fputs("prof: out of memory\n", stderr);
    exit(EXIT_UNUSABLE);
}
