/* Writes the history as a capture. Runs on the thread that asked, one dump at a time. */
#ifndef PROF_COLLECT_DUMP_H
#define PROF_COLLECT_DUMP_H

#include "collector.h"

struct dump_source {
    struct collector *collector;
    const struct definitions *definitions;
    const struct info_record *info;
    const struct allocator *allocator;
    const struct log *log;
};

INTERNAL prof_status dump_to_callback(const struct dump_source *source, prof_write_fn write,
                                      void *user);
INTERNAL prof_status dump_to_file(const struct dump_source *source, const char *path);

#endif
