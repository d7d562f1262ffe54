/* Streaming to a file: a queue of chunks, and the writer thread that empties it. */
#ifndef PROF_COLLECT_OUTPUT_H
#define PROF_COLLECT_OUTPUT_H

#include "../base/log.h"
#include "../os/beacon.h"
#include "../region/capture.h"
#include "../region/identity.h"

/* How long a stalled pipe or dump may hold up what waits for it. */
#define STALL_LIMIT (2 * SECOND)

/* All zero is an output that is not in use. */
struct output {
    struct chunk_log queue;
    SHARED_U64 tail; /* of the queue; moved by the writer */
    struct beacon queued, written;
    bool stopping; /* from here on, a stalled pipe is given up */
    bool closing;  /* nothing more will be queued */
    int error;     /* set once; the writer has given up */
    struct sync_record closing_sync;

    const struct log *log;
    const struct identity *identity;
    struct capture *capture;
    struct os_file file;
    struct os_thread writer;
    char path[OS_PATH_MAX];
};

/* Puts a number before the extension: game.prof becomes game.2.prof. */
INTERNAL void output_number_path(char path[OS_PATH_MAX], uint32_t number);

/* Opens the file and starts the writer. If another recording streams to `path`, this one's name
 * gains the pid. On failure, logs why and leaves the output unused. */
INTERNAL prof_status output_open(struct output *output, const char *path,
                                 const struct identity *identity,
                                 const struct definitions *definitions,
                                 const struct allocator *allocator, const struct log *log);

/* For the collector. Without `wait`, a chunk that does not fit is dropped; a reader finds its
 * events missing and counts them as lost. */
INTERNAL void output_add(struct output *output, struct chunk_label label, const uint8_t *bytes,
                         bool wait);
/* Has the writer write what was added, however little that is. */
INTERNAL void output_flush(struct output *output);

/* Call before waiting for the collector, which may be waiting for the writer. */
INTERNAL void output_expect_stop(struct output *output);
/* Completes the file and frees the output. */
INTERNAL prof_status output_close(struct output *output, const struct sync_record *closing,
                                  const struct allocator *allocator);
/* In a forked child: lets go of the parent's file. */
INTERNAL void output_after_fork(struct output *output);

#endif
