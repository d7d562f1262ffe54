/* The program's log and dump hooks. While one runs, its thread counts as inside the library. */
#ifndef PROF_SESSION_HOOKS_H
#define PROF_SESSION_HOOKS_H

#include "../base/log.h"

/* Takes the hooks of `config`, or with NULL removes them. Other threads may be calling them only if
 * there were none. */
INTERNAL void hooks_set(const prof_config *config);
/* To the hook, or to stderr. */
INTERNAL struct log hooks_log(prof_log_level level);
INTERNAL void hooks_tell_dumped(const char *path, const char *reason);

#endif
