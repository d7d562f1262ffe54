/* One recording, from its start to its stop. */
#ifndef PROF_SESSION_SESSION_H
#define PROF_SESSION_SESSION_H

#include "../collect/dumper.h"
#include "places.h"

/* What a session gets from the process, which outlives it. */
struct host {
    struct log log; /* gets its level from the settings */
    void (*tell_dumped)(const char *path, const char *reason);
    struct earlier_outputs outputs;
};

struct session {
    struct allocator allocator;
    struct host *host;
    struct settings settings;
    struct setup setup;
    struct region *region;
    struct collector collector;
    struct dumper dumper;
    bool collecting, dumping; /* whether those threads run */
    struct os_signal signals[3];
    char box_path[OS_PATH_MAX];
};

/* Starts a recording. `config` is whole, as from config_copy. */
INTERNAL prof_status session_start(struct session **started, const prof_config *config,
                                   const char *const *environment, struct host *host);
/* Lets a dump that waits for a stalled output finish, ahead of session_stop. */
INTERNAL void session_expect_stop(struct session *session);
/* Stops it and frees it, whatever the result. */
INTERNAL prof_status session_stop(struct session *session, bool keep_box);
/* In a forked child: lets go of what is the parent's. */
INTERNAL void session_after_fork(struct session *session);

#endif
