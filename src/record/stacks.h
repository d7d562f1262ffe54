/* The process's map of code, and the program's threads' use of it. */
#ifndef PROF_RECORD_STACKS_H
#define PROF_RECORD_STACKS_H

#include "../region/code.h"

/* Mapped on the first call; NULL if there is no memory. */
INTERNAL struct code_map *stacks_code_map(void);
INTERNAL void stacks_begin_recording(bool alloc_stacks);
/* The map with its modules up to date, or NULL. The thread has to be marked as inside the library.
 */
INTERNAL struct code_map *stacks_follow_modules(void);

#endif
