/* Records malloc and its family, in the pool "malloc". It is no part of the library: a program
 * links it, and it passes each call on to the allocator that the program would have had. */
#include "../base/features.h"

#include "../../include/prof/impl_hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#define HOOK __attribute__((visibility("default"), no_instrument_function, noinline))
#define CALLER __builtin_return_address(0)

/* For the linker to ask for. */
extern const char prof_impl_malloc_hook;
const char prof_impl_malloc_hook;

enum next {
    NEXT_MALLOC,
    NEXT_CALLOC,
    NEXT_REALLOC,
    NEXT_FREE,
    NEXT_POSIX_MEMALIGN,
    NEXT_ALIGNED_ALLOC,
    NEXT_MEMALIGN,
    NEXT_VALLOC,
    NEXT_PVALLOC,
    NEXT_COUNT
};

typedef union {
    void *found;
    void *(*of_size)(size_t);
    void *(*of_sizes)(size_t, size_t);
    void *(*resize)(void *, size_t);
    void (*release)(void *);
    int (*give)(void **, size_t, size_t);
} allocator_call;

/* dlsym may itself allocate, and copes if that fails. The first call comes before there are
 * threads. */
static __attribute__((noinline, no_instrument_function)) void
find_allocator(void *calls[NEXT_COUNT]) {
    static const char *const names[NEXT_COUNT] = {"malloc",   "calloc",         "realloc",
                                                  "free",     "posix_memalign", "aligned_alloc",
                                                  "memalign", "valloc",         "pvalloc"};
    static bool has_begun;
    if (__atomic_exchange_n(&has_begun, true, __ATOMIC_ACQ_REL))
        return;
    for (size_t i = 0; i < NEXT_COUNT; i++)
        __atomic_store_n(&calls[i], dlsym(RTLD_NEXT, names[i]), __ATOMIC_RELAXED);
}

PROF_IMPL_INLINE allocator_call next_call(enum next which) {
    static void *calls[NEXT_COUNT];
    if (!PROF_IMPL_LOAD(void *, &calls[which]))
        find_allocator(calls);
    return (allocator_call){PROF_IMPL_LOAD(void *, &calls[which])};
}

static prof_impl_site pool = {.name = "malloc", .file = "", .category = ""};

PROF_IMPL_INLINE void *noted(void *memory, size_t size, const void *caller) {
    const prof_site_id site = prof_impl_id(&pool);
    if (site != PROF_IMPL_NO_SITE)
        prof_impl_alloc_v1(site, memory, size, caller);
    return memory;
}

PROF_IMPL_INLINE void note_free(const void *memory) {
    const prof_site_id site = prof_impl_id(&pool);
    if (site != PROF_IMPL_NO_SITE)
        prof_free(site, memory);
}

PROF_IMPL_INLINE void *take_size(enum next which, size_t size, const void *caller) {
    const allocator_call next = next_call(which);
    return next.found ? noted(next.of_size(size), size, caller) : NULL;
}

PROF_IMPL_INLINE void *take_sizes(enum next which, size_t first, size_t size, const void *caller) {
    const allocator_call next = next_call(which);
    return next.found ? noted(next.of_sizes(first, size),
                              which == NEXT_CALLOC ? first * size : size, caller)
                      : NULL;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
HOOK void *malloc(size_t size) {
    return take_size(NEXT_MALLOC, size, CALLER);
}

HOOK void *valloc(size_t size) {
    return take_size(NEXT_VALLOC, size, CALLER);
}

#ifdef __GLIBC__
HOOK void *pvalloc(size_t size) {
    return take_size(NEXT_PVALLOC, size, CALLER);
}
#endif

HOOK void *calloc(size_t count, size_t size) {
    return take_sizes(NEXT_CALLOC, count, size, CALLER);
}

HOOK void *aligned_alloc(size_t alignment, size_t size) {
    return take_sizes(NEXT_ALIGNED_ALLOC, alignment, size, CALLER);
}

HOOK void *memalign(size_t alignment, size_t size) {
    return take_sizes(NEXT_MEMALIGN, alignment, size, CALLER);
}

HOOK int posix_memalign(void **memory, size_t alignment, size_t size) {
    const allocator_call next = next_call(NEXT_POSIX_MEMALIGN);
    const int error = next.found ? next.give(memory, alignment, size) : ENOMEM;
    if (!error)
        noted(*memory, size, CALLER);
    return error;
}

/* If it fails, the old memory is still there. */
HOOK void *realloc(void *old, size_t size) {
    const allocator_call next = next_call(NEXT_REALLOC);
    void *memory;
    if (!next.found)
        return NULL;
    note_free(old);
    memory = next.resize(old, size);
    if (!memory && old && size)
        noted(old, malloc_usable_size(old), CALLER);
    return noted(memory, size, CALLER);
}

HOOK void free(void *memory) {
    const allocator_call next = next_call(NEXT_FREE);
    note_free(memory);
    if (next.found)
        next.release(memory);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
