/* Where a command writes a file: under a name that it gets only once it is whole, or to standard
 * output. */
#ifndef PROF_CLI_OUTPUT_SINK_H
#define PROF_CLI_OUTPUT_SINK_H

#include "../cli.h"

struct sink;

/* The file of -o. On failure, says why and leaves nothing to close. A binary one needs -o, and no
 * terminal. */
enum exit_status sink_open(struct sink **sink, const struct arguments *arguments, bool is_binary);
/* Keeps the file if the status is EXIT_DONE. Returns that, or else why not. */
enum exit_status sink_close(struct sink *sink, enum exit_status status);

void sink_write_bytes(struct sink *sink, const void *data, size_t size);
void sink_write(struct sink *sink, const char *text);
void sink_write_replacing(struct sink *sink, const char *text, char special,
                          const char *replacement);
/* For numbers and punctuation: the result is at most SINK_PRINT_MAX bytes. */
#define SINK_PRINT_MAX 256
PRINTF_LIKE(2) void sink_print(struct sink *sink, const char *format, ...);
/* False once a write has failed or the user has interrupted. */
bool sink_is_open(const struct sink *sink);
bool sink_is_file(const struct sink *sink);

#endif
