/* An allocator that maps its memory, for work on which no hook may be called. */
#ifndef PROF_OS_HEAP_H
#define PROF_OS_HEAP_H

#include "../base/allocator.h"
#include "os.h"

static inline void *take_mapped(void *unused, size_t size) {
    (void)unused;
    return os_map(size);
}

static inline void give_mapped(void *unused, void *memory, size_t size) {
    (void)unused;
    os_unmap(memory, size);
}

static inline struct allocator mapped_allocator(void) {
    return (struct allocator){take_mapped, give_mapped, NULL};
}

#endif
