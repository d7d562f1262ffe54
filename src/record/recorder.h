/* Switches the recording threads on and off. Not for signal handlers. */
#ifndef PROF_RECORD_RECORDER_H
#define PROF_RECORD_RECORDER_H

#include "../region/definitions.h"
#include "../region/region.h"

/* ---- The session makes these calls one at a time. ---- */

/* Starts to watch for threads that exit, if it does not yet. Best done as the program loads. */
INTERNAL int recorder_load(void);
INTERNAL void recorder_unload(void);

/* The process's definitions, mapped on the first call; NULL if there is no memory. */
INTERNAL struct definitions *recorder_definitions(void);

INTERNAL void recorder_start(struct region *region, bool paused);
/* Returns false if a thread is stuck halfway into joining: the caller's reference to the region
 * must then never be released. */
INTERNAL bool recorder_stop(void);
/* In a forked child. */
INTERNAL void recorder_after_fork(void);

/* ---- Any thread, at any time. ---- */

/* False if the recording is not started. The caller is marked as inside. */
INTERNAL bool recorder_set_paused(bool paused);
/* Suspensions of hitch detection nest, and outlast a recording. False if there is none to end. */
INTERNAL bool recorder_suspend_hitches(bool suspend);

/* Marks the calling thread as inside the library or out of it. Returns what it was. */
INTERNAL bool recorder_set_inside(bool inside);
/* `name` is shorter than THREAD_NAME_SIZE. False in a signal handler that interrupted an event. */
INTERNAL bool recorder_name_thread(struct text name);

#endif
