/* The writer thread, and the collector's end of its queue. */
#include "output.h"

#include <stdio.h>

#define QUEUE_SIZE (8 * MIB)
/* Waking the writer costs as much as writing tens of KiB. */
#define WAKING_SIZE (256 * KIB)
#define START_DELAY MILLISECOND
#define STALL_CHECK (100 * MILLISECOND)

_Static_assert(QUEUE_SIZE >= 2 * CHUNK_MAX_SIZE, "any chunk must fit");

/* The collector stops waiting before the log hook runs: the hook may need a lock that a thread
 * with a full ring holds. */
static void give_up(struct output *output, int error) {
    STORE_ORDERED(&output->error, error);
    beacon_raise(&output->written);
    log_say(output->log, PROF_LOG_ERROR, "%s: cannot write: %s; the capture ends here",
            output->path, os_error_text(error));
}

static bool write_to_file(void *user, const void *data, size_t size) {
    struct output *output = user;
    uint64_t stalled = 0;
    while (size) {
        size_t written;
        const int error = os_write_some(&output->file, data, size, STALL_CHECK, &written);
        if (!error)
            stalled = 0;
        else if (error == OS_ERROR_STALLED && LOAD_ACQUIRE(&output->stopping))
            stalled += STALL_CHECK;
        if (error && (error != OS_ERROR_STALLED || stalled >= STALL_LIMIT)) {
            give_up(output, error);
            return false;
        }
        data = (const uint8_t *)data + written;
        size -= written;
    }
    return true;
}

static bool write_queued(struct output *output) {
    /* Pairs with the release in chunk_log_append. */
    while (capture_is_sound(output->capture) && output->tail != LOAD_ACQUIRE(&output->queue.head)) {
        const struct logged_chunk chunk = chunk_log_read(&output->queue, output->tail);
        capture_add(output->capture, &chunk);
        STORE_RELEASE(&output->tail, chunk.end); /* Pairs with the acquire in output_add. */
        beacon_raise(&output->written);
    }
    return capture_flush(output->capture);
}

/* After a failure it idles on, so that the number of the library's threads stays the same. */
static void writer_main(void *argument) {
    struct output *output = argument;
    const struct info_record info = identity_info(output->identity, 0);
    int error;
    bool sound;
    /* Emptying a file is slow, and a new thread may have taken the core from prof_start. */
    beacon_wait(&output->queued, 0, START_DELAY);
    error = os_stream_empty(&output->file);
    sound = !error;
    if (sound)
        capture_begin(output->capture, &info, NULL);
    else
        give_up(output, error);
    for (;;) {
        const uint32_t ticket = beacon_ticket(&output->queued);
        const bool closing = LOAD_ACQUIRE(&output->closing); /* Pairs with output_close. */
        sound = sound && write_queued(output);
        if (closing)
            break;
        beacon_wait(&output->queued, ticket, OS_FOREVER);
    }
    if (sound)
        capture_end(output->capture, &output->closing_sync);
}

INTERNAL void output_number_path(char path[OS_PATH_MAX], uint32_t number) {
    char *dot = strrchr(path, '.');
    char *at = dot && !strpbrk(dot, OS_SEPARATORS) ? dot : path + strlen(path);
    char added[16];
    const size_t size = (size_t)snprintf(added, sizeof added, ".%u", number);
    if (strlen(path) + size >= OS_PATH_MAX)
        return;
    memmove(at + size, at, strlen(at) + 1);
    put_bytes((uint8_t *)at, added, size);
}

static int open_file(struct output *output, const char *path) {
    int error;
    (void)snprintf(output->path, sizeof output->path, "%s", path);
    error = os_stream_open(&output->file, output->path);
    if (error != OS_ERROR_IN_USE)
        return error;
    output_number_path(output->path, os_process_id());
    log_say(output->log, PROF_LOG_WARN, "%s: %s; this process streams to %s", path,
            os_error_text(error), output->path);
    return os_stream_open(&output->file, output->path);
}

static void free_output(struct output *output, const struct allocator *allocator) {
    (void)os_close(&output->file);
    capture_destroy(output->capture, allocator);
    os_unmap(output->queue.bytes, QUEUE_SIZE);
    output->capture = NULL;
}

INTERNAL prof_status output_open(struct output *output, const char *path,
                                 const struct identity *identity,
                                 const struct definitions *definitions,
                                 const struct allocator *allocator, const struct log *log) {
    int error;
    output->log = log;
    output->identity = identity;
    output->file.descriptor = -1;
    output->writer = (struct os_thread){"prof writer", writer_main, output, 0};
    output->queue = (struct chunk_log){os_map(QUEUE_SIZE), QUEUE_SIZE, 0, 0};
    output->capture = capture_create(allocator, definitions, write_to_file, output);
    if (!output->queue.bytes || !output->capture) {
        free_output(output, allocator);
        log_say(log, PROF_LOG_ERROR, "%s: no memory for the output's buffers", path);
        return PROF_ERR_NO_MEMORY;
    }
    error = open_file(output, path);
    if (error) {
        free_output(output, allocator);
        log_say(log, PROF_LOG_ERROR, "%s: cannot stream to it: %s", output->path,
                os_error_text(error));
        return PROF_ERR_IO;
    }
    error = os_thread_start(&output->writer);
    if (error) {
        free_output(output, allocator);
        log_say(log, PROF_LOG_ERROR, "cannot start the writer thread: %s", os_error_text(error));
        return PROF_ERR_SYSTEM;
    }
    return PROF_OK;
}

INTERNAL void output_flush(struct output *output) {
    if (output->queue.head != LOAD_ACQUIRE(&output->tail))
        beacon_raise(&output->queued);
}

INTERNAL void output_add(struct output *output, struct chunk_label label, const uint8_t *bytes,
                         bool wait) {
    struct chunk_log *queue = &output->queue;
    while (output->capture) {
        const uint32_t ticket = beacon_ticket(&output->written);
        const uint64_t used = queue->head - LOAD_ACQUIRE(&output->tail);
        if (LOAD_ORDERED(&output->error))
            return;
        if (!used) /* A writer that keeps up touches only the queue's first pages. */
            queue->origin = queue->head;
        if (used + chunk_log_cost(label) <= queue->capacity) {
            chunk_log_append(queue, label, bytes);
            if (used + label.size >= WAKING_SIZE)
                output_flush(output);
            return;
        }
        if (!wait)
            return;
        beacon_wait(&output->written, ticket, OS_FOREVER);
    }
}

INTERNAL void output_expect_stop(struct output *output) {
    STORE_RELEASE(&output->stopping, true);
}

INTERNAL prof_status output_close(struct output *output, const struct sync_record *closing,
                                  const struct allocator *allocator) {
    int error;
    if (!output->capture)
        return PROF_OK;
    output->closing_sync = *closing;
    STORE_RELEASE(&output->closing, true); /* Pairs with the acquire in writer_main. */
    beacon_raise(&output->queued);
    os_thread_join(&output->writer);
    error = os_close(&output->file);
    if (error && !output->error)
        give_up(output, error);
    free_output(output, allocator);
    return output->error ? PROF_ERR_IO : PROF_OK;
}

INTERNAL void output_after_fork(struct output *output) {
    if (output->capture)
        (void)os_close(&output->file);
}
