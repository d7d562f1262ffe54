/* How a thread is named and placed. */
#include "thread.h"

static prof_status store_text(char *array, size_t size, const char *string) {
    const struct text kept = text_within(string, size - 1);
    text_store(array, size, kept);
    return string[kept.size] ? PROF_ERR_INVALID : PROF_OK;
}

prof_status prof_thread_name(const char *name) {
    struct thread *self = thread_self();
    prof_status status;
    if (!name)
        return PROF_ERR_INVALID;
    if (thread_enter(self) == PROF_IMPL_BUSY)
        return PROF_ERR_REENTERED;
    status = store_text(self->label.name, sizeof self->label.name, name);
    thread_publish_label(self);
    thread_leave(self);
    return status;
}

prof_status prof_thread_group(const char *group, int32_t order, bool hidden) {
    struct thread *self = thread_self();
    prof_status status;
    if (thread_enter(self) == PROF_IMPL_BUSY)
        return PROF_ERR_REENTERED;
    status = store_text(self->label.group, sizeof self->label.group, group ? group : "");
    self->label.order = order;
    self->label.flags = hidden ? EVENTS_HIDDEN : 0;
    thread_publish_label(self);
    thread_leave(self);
    return status;
}
