/* A capture's string table and call sites. */
#ifndef PROF_READ_SITES_H
#define PROF_READ_SITES_H

#include "../base/array.h"
#include "../base/map.h"
#include "../format/records.h"
#include "outcome.h"

/* All zero is empty. */
struct sites {
    ARRAY(char *) strings;
    ARRAY(prof_site) list;
    struct map string_by_id, site_by_id; /* to the index + 1 */
    uint64_t text_bytes;
};

/* A C string on the heap, or NULL. */
INTERNAL char *text_copy(struct text text);

/* Each takes the body of a chunk, and returns false if it is malformed or reading has failed. */
INTERNAL bool sites_take_strings(struct sites *sites, struct cursor in, struct outcome *outcome);
INTERNAL bool sites_take_sites(struct sites *sites, struct cursor in, struct outcome *outcome);
/* The index for an id in the file; PROF_NONE for id 0. A site whose definition is missing gets a
 * stand-in. */
INTERNAL bool sites_find(struct sites *sites, uint64_t id, uint32_t *index,
                         struct outcome *outcome);
INTERNAL void sites_free(struct sites *sites);

#endif
