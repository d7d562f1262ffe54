/* Gets a recording's folders and file names ready. */
#ifndef PROF_SESSION_PLACES_H
#define PROF_SESSION_PLACES_H

#include "settings.h"

/* The recordings that have streamed to PROF_OUTPUT, in this process or before it was forked. */
struct earlier_outputs {
    unsigned count;
    uint32_t pid;   /* of the first that tried */
    bool inherited; /* it found the file claimed by an ancestor */
};

/* Folders become absolute, so that the program may change its own. */
INTERNAL void places_prepare_dumps(struct settings *settings, const struct log *log);
/* Makes room in the folder, and names the new box. False, having logged why, if it cannot. */
INTERNAL bool places_prepare_box(struct settings *settings, char path[OS_PATH_MAX],
                                 const struct log *log);
/* Changes a name from PROF_OUTPUT that an ancestor or an earlier recording used. */
INTERNAL void places_prepare_output(struct settings *settings, const char *const *environment,
                                    struct earlier_outputs *earlier, const struct log *log);

#endif
