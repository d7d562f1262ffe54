/* The capture that a command reads, with progress on a terminal. */
#ifndef PROF_CLI_INPUT_H
#define PROF_CLI_INPUT_H

#include "cli.h"

/* The faster way to read, for commands that need no order across threads. */
static inline prof_read_options by_thread(bool with_begins) {
    return (prof_read_options){sizeof(prof_read_options), PROF_READ_BY_THREAD, !with_begins};
}

struct input {
    prof_reader *reader;
    const char *name;
    FILE *file;
    uint64_t size; /* 0 if it is not known */
    uint64_t done;
    uint64_t next_progress_ns; /* UINT64_MAX for never */
    bool progress_shown;
};

/* `prints_as_it_reads` keeps progress off a terminal that has the output too. On failure, says why
 * and leaves nothing to close. `input` stays in place until it is closed. */
bool input_open(struct input *input, const char *path, prof_read_options options,
                bool prints_as_it_reads);
/* Call after the last event. False, having said why, if reading failed. */
bool input_finish(struct input *input);
/* Warns if the capture is cut, damaged or has lost events. */
void input_warn(const struct input *input);
void input_close(struct input *input);

#endif
