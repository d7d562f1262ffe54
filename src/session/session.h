/* One recording, from its start to its stop. */
#ifndef PROF_SESSION_SESSION_H
#define PROF_SESSION_SESSION_H

#include "../collect/dump.h"
#include "settings.h"

struct session {
    struct allocator allocator;
    const struct log *log;
    struct settings settings;
    struct region *region;
    struct collector collector;
    struct info_record info;
    char program[256];
    char host[256];
};

/* Starts a recording. `config` is whole, as from config_copy. `log` must outlive the session, and
 * gets its level from the settings. */
INTERNAL prof_status session_start(struct session **started, const prof_config *config,
                                   const char *const *environment, struct log *log);
/* Stops it and frees it, whatever the result. */
INTERNAL prof_status session_stop(struct session *session);
INTERNAL struct dump_source session_dump_source(struct session *session);

#endif
