/* Linux: what the files that call into the dynamic loader share. */
#ifndef PROF_OS_LINUX_LOADER_H
#define PROF_OS_LINUX_LOADER_H

#include "../code.h"
#include "peek.h"

#include <link.h>

/* A child that is forked while another thread has the loader's lock would find it taken for ever.
 * So a fork waits for the threads that are between these two. False, with no need to leave, while
 * one is under way. */
INTERNAL bool loader_enter(void);
INTERNAL void loader_leave(void);

/* The content of a module's first note of this name and type, or NULL. */
INTERNAL const void *loader_find_note(const struct dl_phdr_info *module, const char *name,
                                      uint32_t type, size_t *size);

/* Gets each named function of a library, which stays loaded and hidden from the program. Returns
 * whether it has them all. */
INTERNAL bool loader_find_functions(const char *library, const char *const *names, void *functions,
                                    size_t count);

#endif
