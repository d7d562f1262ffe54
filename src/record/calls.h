/* Checks of what the program passes to a function that records. Each counts any misuse. */
#ifndef PROF_RECORD_CALLS_H
#define PROF_RECORD_CALLS_H

#include "event.h"
#include "site.h"

/* Whether the recording runs, and the id is a site's. */
HOT_INLINE bool call_may_record(prof_site_id site) {
    if (!event_is_recording() || site == PROF_IMPL_NO_SITE)
        return false;
    if (LIKELY(site_is_defined(site)) || site == SITE_OVERFLOW)
        return true;
    event_misuse(MISUSE_UNKNOWN_SITE, 0);
    return false;
}

/* For a site that may record: whether its category is off. */
HOT_INLINE bool call_is_off(prof_site_id site) {
    return is_site(site) && slot_is_off(prof_impl_recorder.definitions->sites[site].slot);
}

/* Within FORMAT_MAX_TEXT, and never NULL. */
HOT_INLINE struct text call_text(prof_site_id site, const char *bytes, size_t size) {
    struct text text = {bytes, size};
    if (UNLIKELY(!bytes)) {
        if (size)
            event_misuse(MISUSE_NULL_TEXT, site);
        return text_of(size ? NULL_TEXT : "");
    }
    if (size == PROF_TERMINATED)
        text.size = strnlen(bytes, FORMAT_MAX_TEXT + 1);
    if (UNLIKELY(text.size > FORMAT_MAX_TEXT))
        event_misuse(MISUSE_LONG_TEXT, site);
    return text_cut(text, FORMAT_MAX_TEXT);
}

#endif
