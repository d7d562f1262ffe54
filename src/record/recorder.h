/* Switches the recording threads on and off. The session makes these calls one at a time. */
#ifndef PROF_RECORD_RECORDER_H
#define PROF_RECORD_RECORDER_H

#include "../format/bytes.h"
#include "../region/definitions.h"
#include "../region/region.h"

/* Starts to watch for threads that exit, if it does not yet. Best done as the program loads. */
INTERNAL int recorder_load(void);
INTERNAL void recorder_unload(void);

/* The process's definitions, mapped on the first call; NULL if there is no memory. */
INTERNAL struct definitions *recorder_definitions(void);

INTERNAL void recorder_start(struct region *region);
/* Returns false if a thread is stuck halfway into joining: the caller's reference to the region
 * must then never be released. */
INTERNAL bool recorder_stop(void);
INTERNAL void recorder_set_paused(bool paused);
/* In a forked child. */
INTERNAL void recorder_after_fork(void);

/* Marks the calling thread as inside the library or out of it. Returns what it was. Any thread. */
INTERNAL bool recorder_set_inside(bool inside);
/* `name` is shorter than THREAD_NAME_SIZE. False in a signal handler that interrupted an event.
 * Any thread. */
INTERNAL bool recorder_name_thread(struct text name);

#endif
