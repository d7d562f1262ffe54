/* What the library gives the hooks for malloc and for -finstrument-functions, which are linked into
 * the program. Not part of the API. */
#ifndef PROF_IMPL_HOOKS_H
#define PROF_IMPL_HOOKS_H

#include "prof.h"

/* The module that a hook is in, once `site` is set. */
typedef struct prof_impl_module {
    void (*anchor)(void *, void *); /* in its code */
    uintptr_t start, end, bias;
    uint32_t site;
} prof_impl_module;

/* prof_alloc, whose stack would begin at the return address `caller`. */
PROF_API void prof_impl_alloc_v1(prof_site_id site, const void *address, size_t size,
                                 const void *caller);
/* The site of a function, or 0 if it cannot be had now. */
PROF_API uint32_t prof_impl_function_site_v1(prof_impl_module *own, const void *function);
/* Records the begin or the end of an automatic block. A begin without a site only takes its end. */
PROF_API void prof_impl_function_v1(uint64_t word);

#endif
