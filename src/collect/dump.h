/* Writes the history as a capture. Runs on the thread that asked; dumps take turns. */
#ifndef PROF_COLLECT_DUMP_H
#define PROF_COLLECT_DUMP_H

#include "collector.h"

struct dump_request {
    struct collector *collector;
    const struct definitions *definitions;
    const struct allocator *allocator;
    const struct log *log;
    uint64_t since_ns; /* it begins at the last checkpoint before this time of the recording */
    const struct trigger_record *trigger; /* or NULL */
};

INTERNAL prof_status dump_to_callback(struct dump_request *request, prof_write_fn write,
                                      void *user);
INTERNAL prof_status dump_to_file(struct dump_request *request, const char *path);

#endif
