/* The process's one session, and the way into it for a control call. */
#ifndef PROF_SESSION_CONTROL_H
#define PROF_SESSION_CONTROL_H

#include "session.h"

/* Runs `work` as a control call, which no stop overtakes. `session` is NULL if there is none. Such
 * calls take turns. */
INTERNAL prof_status control_with_session(prof_status (*work)(struct session *session,
                                                              const struct log *log,
                                                              const void *argument),
                                          const void *argument);

/* The variables that count. `config` may be NULL. */
INTERNAL const char *const *environment_for(const prof_config *config);

#endif
