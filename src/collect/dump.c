/* Dumps to a callback or to a file. */
#include "dump.h"

/* A pipe's reader gets this long to take more. */
#define PIPE_PATIENCE (10 * SECOND)

/* Chunks are released oldest first, so the history has room again long before the dump ends. */
static prof_status write_history(const struct dump_source *source, prof_write_fn write,
                                 void *user) {
    struct collector *collector = source->collector;
    struct capture *capture = capture_create(source->allocator, source->definitions, write, user);
    struct info_record info = *source->info;
    struct pinned pinned;
    bool whole;
    if (!capture)
        return PROF_ERR_NO_MEMORY;
    pinned = collector_pin(collector);
    info.flags = INFO_DUMP | (pinned.start ? INFO_MID_RUN : 0);
    capture_begin(capture, &info);
    while (pinned.start != pinned.end && capture_is_sound(capture)) {
        const struct logged_chunk chunk =
            chunk_log_read(&collector->store.history.log, pinned.start);
        capture_add(capture, &chunk);
        pinned.start = chunk.end;
        collector_move_pin(collector, pinned.start);
    }
    collector_move_pin(collector, NO_PIN);
    whole = capture_end(capture, &pinned.closing);
    capture_destroy(capture, source->allocator);
    return whole ? PROF_OK : PROF_ERR_IO;
}

INTERNAL prof_status dump_to_callback(const struct dump_source *source, prof_write_fn write,
                                      void *user) {
    const prof_status status = write_history(source, write, user);
    if (status != PROF_OK)
        log_say(source->log, PROF_LOG_ERROR, "cannot dump: %s",
                status == PROF_ERR_IO ? "the callback returned false" : prof_status_text(status));
    return status;
}

struct dump_file {
    struct os_draft draft;
    int error;
};

static bool write_to_draft(void *user, const void *data, size_t size) {
    struct dump_file *file = user;
    file->error = os_draft_write(&file->draft, data, size, PIPE_PATIENCE);
    return !file->error;
}

static prof_status write_file(const struct dump_source *source, struct dump_file *file,
                              const char *path) {
    prof_status status;
    file->error = os_draft_open(&file->draft, path);
    if (file->error)
        return PROF_ERR_IO;
    status = write_history(source, write_to_draft, file);
    if (status != PROF_OK) {
        os_draft_abandon(&file->draft);
        return status;
    }
    file->error = os_draft_commit(&file->draft);
    return file->error ? PROF_ERR_IO : PROF_OK;
}

INTERNAL prof_status dump_to_file(const struct dump_source *source, const char *path) {
    /* Not on the stack: the caller may be a fiber with a small one. */
    struct dump_file *file = allocator_take(source->allocator, sizeof *file);
    const prof_status status = file ? write_file(source, file, path) : PROF_ERR_NO_MEMORY;
    if (status == PROF_OK)
        log_say(source->log, PROF_LOG_INFO, "dumped to %s", path);
    else
        log_say(source->log, PROF_LOG_ERROR, "%s: cannot dump: %s", path,
                status == PROF_ERR_IO ? os_error_text(file->error) : prof_status_text(status));
    allocator_give(source->allocator, file, sizeof *file);
    return status;
}
