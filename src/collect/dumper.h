/* The dumper thread. It writes the automatic dumps, keeps the watchdog, and does what signals ask
 * for. It sleeps otherwise. */
#ifndef PROF_COLLECT_DUMPER_H
#define PROF_COLLECT_DUMPER_H

#include "dump.h"

struct dumper {
    /* Set before dumper_start. */
    struct collector *collector;
    const struct definitions *definitions;
    const struct log *log;
    const char *folder;
    uint64_t before_ns, after_ns, cooldown_ns, most_files;
    unsigned library_threads; /* this one included */
    void (*set_paused)(bool paused);
    void (*tell)(const char *path, const char *reason);

    uint64_t files, triggered_files, watchdog_files;
    uint64_t reported_stall; /* the progress_ns at which the watchdog last fired */
    bool stopping;
    bool ends_process;
    struct os_thread thread;
};

INTERNAL int dumper_start(struct dumper *dumper);
/* Writes a dump that is pending, and ends the thread. The collector must still be running. */
INTERNAL void dumper_stop(struct dumper *dumper);

#endif
