/* The recorder's heap: the program's hooks, or malloc. Only control calls use it. */
#ifndef PROF_BASE_ALLOCATOR_H
#define PROF_BASE_ALLOCATOR_H

#include "base.h"

#include <stdlib.h>

struct allocator {
    void *(*allocate)(void *user, size_t size); /* both or neither */
    void (*release)(void *user, void *memory, size_t size);
    void *user;
};

/* The memory is not cleared, so that pages which are never used are never touched. */
static inline void *allocator_take(const struct allocator *allocator, size_t size) {
    return allocator->allocate ? allocator->allocate(allocator->user, size) : malloc(size);
}

static inline void allocator_give(const struct allocator *allocator, void *memory, size_t size) {
    if (!allocator->release)
        free(memory);
    else if (memory)
        allocator->release(allocator->user, memory, size);
}

#endif
