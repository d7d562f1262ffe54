/* The strings and call sites of the process, each stored once. Any thread adds to them without a
 * lock, also in a signal handler; nothing is ever removed. Ids count from 1. */
#ifndef PROF_REGION_DEFINITIONS_H
#define PROF_REGION_DEFINITIONS_H

#include "../format/bytes.h"

#define MAX_SITES 262144
#define MAX_STRINGS (2 * MAX_SITES)
#define MAX_TEXT_BYTES (32 * MIB)
#define MAX_NAME_BYTES 4096
/* Sites defined at run time get a share of their own, so that they cannot crowd out the macros'. */
#define MAX_RUN_TIME_SITES 32768
#define MAX_RUN_TIME_BYTES (4 * MIB)
/* Stands for any site past a limit. Its events are counted as lost. */
#define SITE_OVERFLOW 0xffffffU

#define DEFINITION_BUCKETS 16384

/* Its texts are the ids of strings, or 0. It has no padding. */
struct site_fields {
    uint32_t name, file, category, unit;
    uint32_t line, color;
    uint64_t minimum; /* as in a site record */
    uint32_t code, build_id;
    uint64_t address;
};

struct definition {
    union {
        struct {
            uint32_t offset, size;
        } string;
        struct site_fields site;
    };
    uint32_t next;  /* in its bucket */
    uint32_t ready; /* set once the fields are */
    uint32_t boxed; /* the serial number of the latest black box that has it */
    uint32_t slot;  /* of a site's category */
};

struct definitions {
    uint32_t string_count, site_count; /* of ids given out; the latest may not be ready yet */
    uint32_t text_bytes;
    uint32_t run_time_sites, run_time_bytes;
    uint32_t string_buckets[DEFINITION_BUCKETS];
    uint32_t site_buckets[DEFINITION_BUCKETS];
    struct definition strings[MAX_STRINGS + 1];
    struct definition sites[MAX_SITES + 1];
    char text[MAX_TEXT_BYTES]; /* each string with a NUL after it */
};

struct site_description {
    const char *name, *file;
    const char *category, *unit, *build_id; /* NULL or empty for none */
    uint32_t line, color;
    uint64_t minimum, address;
    uint32_t code, slot;
    bool made_at_run_time;
};

/* The id of the site with this content, or SITE_OVERFLOW. The texts are copied. */
INTERNAL uint32_t definitions_site(struct definitions *definitions,
                                   const struct site_description *site);

static inline bool is_site(uint32_t site) {
    return site && site <= MAX_SITES;
}

/* A NUL follows it. */
static inline struct text definitions_text(const struct definitions *all, uint32_t string) {
    return (struct text){all->text + all->strings[string].string.offset,
                         all->strings[string].string.size};
}

static inline struct text definitions_name(const struct definitions *all, uint32_t site) {
    return definitions_text(all, all->sites[site].site.name);
}

#endif
