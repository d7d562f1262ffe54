/* Puts a draft file under a maker of captures. */
#include "draft.h"

/* A pipe's reader gets this long to take more. */
#define PIPE_PATIENCE (10 * SECOND)

struct draft_file {
    struct os_draft draft;
    int error;
};

static bool write_to_draft(void *user, const void *data, size_t size) {
    struct draft_file *file = user;
    file->error = os_draft_write(&file->draft, data, size, PIPE_PATIENCE);
    return !file->error;
}

INTERNAL prof_status draft_capture(const char *path, capture_maker make, void *maker,
                                   const struct allocator *allocator, int *error) {
    /* Not on the stack: the caller may be a fiber with a small one. */
    struct draft_file *file = allocator_take(allocator, sizeof *file);
    prof_status status;
    *error = 0;
    if (!file)
        return PROF_ERR_NO_MEMORY;
    file->error = os_draft_open(&file->draft, path);
    status = file->error ? PROF_ERR_IO : make(maker, write_to_draft, file);
    if (status == PROF_OK)
        file->error = os_draft_commit(&file->draft);
    else
        os_draft_abandon(&file->draft);
    *error = file->error;
    allocator_give(allocator, file, sizeof *file);
    return *error ? PROF_ERR_IO : status;
}
