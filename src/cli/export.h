/* What `prof export` and its formats share. */
#ifndef PROF_CLI_EXPORT_H
#define PROF_CLI_EXPORT_H

#include "cli.h"

struct sink;

void sink_write(struct sink *sink, const char *text);
/* For numbers and punctuation: the result is at most SINK_PRINT_MAX bytes. */
#define SINK_PRINT_MAX 256
PRINTF_LIKE(2) void sink_print(struct sink *sink, const char *format, ...);
/* False once a write has failed or the user has interrupted. */
bool sink_is_open(const struct sink *sink);

/* The formats. Each reads until the capture ends or the sink closes. */
void export_chrome(prof_reader *reader, struct sink *sink, bool all_threads);

#endif
