/* Checks of what the program passes to a function that records. Each counts any misuse. */
#ifndef PROF_RECORD_CALLS_H
#define PROF_RECORD_CALLS_H

#include "event.h"

/* Whether the recording runs, and the id is a site's. */
INTERNAL bool call_may_record(prof_site_id site);
/* For a site that may record: whether its category is off. */
INTERNAL bool call_is_off(prof_site_id site);
/* Within FORMAT_MAX_TEXT, and never NULL. */
INTERNAL struct text call_text(prof_site_id site, const char *bytes, size_t size);

#endif
