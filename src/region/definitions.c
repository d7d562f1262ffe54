/* Two hash tables whose chains only grow at the front. Two threads that add the same content at
 * once may get an id each; both are valid. */
#include "definitions.h"

static uint32_t *bucket_for(uint32_t *buckets, uint64_t hash) {
    return &buckets[(hash_u64(hash) >> 40) % DEFINITION_BUCKETS];
}

/* Takes `amount` out of a budget. `before` is how much was in use. */
static bool reserve(uint32_t *used, uint32_t amount, uint32_t limit, uint32_t *before) {
    *before = LOAD_RELAXED(used);
    while (amount <= limit - *before)
        if (COMPARE_EXCHANGE(used, before, *before + amount))
            return true;
    return false;
}

static uint32_t publish(struct definition *table, uint32_t id, uint32_t *bucket) {
    uint32_t first = LOAD_RELAXED(bucket);
    STORE_RELEASE(&table[id].ready, 1); /* Pairs with the acquire in write_definitions. */
    do
        table[id].next = first;
    while (!COMPARE_EXCHANGE(bucket, &first, id)); /* Pairs with the acquires below. */
    return id;
}

struct wanted_string {
    const char *bytes;
    uint32_t size;
    uint32_t *bucket;
    uint32_t id; /* 0 while it is not in the table */
};

static struct wanted_string find_string(struct definitions *all, const char *bytes) {
    struct wanted_string wanted = {bytes, (uint32_t)strnlen(bytes, MAX_NAME_BYTES + 1), NULL, 0};
    wanted.bucket = bucket_for(all->string_buckets, hash_bytes(bytes, wanted.size));
    for (wanted.id = LOAD_ACQUIRE(wanted.bucket); wanted.id;
         wanted.id = all->strings[wanted.id].next) {
        const struct text text = definitions_text(all, wanted.id);
        if (text.size == wanted.size && memcmp(text.bytes, bytes, wanted.size) == 0)
            break;
    }
    return wanted;
}

static bool add_string(struct definitions *all, struct wanted_string *wanted) {
    uint32_t offset;
    uint32_t before;
    if (wanted->id || !wanted->bytes)
        return true;
    if (!reserve(&all->text_bytes, wanted->size + 1, MAX_TEXT_BYTES, &offset) ||
        !reserve(&all->string_count, 1, MAX_STRINGS, &before))
        return false;
    memcpy(all->text + offset, wanted->bytes, wanted->size);
    all->strings[before + 1].string.offset = offset;
    all->strings[before + 1].string.size = wanted->size;
    wanted->id = publish(all->strings, before + 1, wanted->bucket);
    return true;
}

static struct wanted_string find_optional(struct definitions *all, const char *bytes) {
    return bytes && *bytes ? find_string(all, bytes) : (struct wanted_string){0};
}

static struct site_fields fields_of(const struct site_description *site,
                                    const struct wanted_string strings[5]) {
    return (struct site_fields){strings[0].id, strings[1].id, strings[2].id, strings[3].id,
                                site->line,    site->color,   site->minimum, site->code,
                                strings[4].id, site->address};
}

static uint32_t *site_bucket(struct definitions *all, const struct site_fields *fields) {
    return bucket_for(all->site_buckets, hash_bytes(fields, sizeof *fields));
}

INTERNAL uint32_t definitions_site(struct definitions *definitions,
                                   const struct site_description *site) {
    struct wanted_string strings[5] = {
        find_string(definitions, site->name), find_string(definitions, site->file),
        find_optional(definitions, site->category), find_optional(definitions, site->unit),
        find_optional(definitions, site->build_id)};
    struct site_fields fields = fields_of(site, strings);
    uint32_t new_bytes = 0;
    uint32_t before;
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        if (strings[i].size > MAX_NAME_BYTES)
            return SITE_OVERFLOW;
        new_bytes += strings[i].bytes && !strings[i].id ? strings[i].size + 1 : 0;
    }
    for (uint32_t id = LOAD_ACQUIRE(site_bucket(definitions, &fields)); id && !new_bytes;
         id = definitions->sites[id].next)
        if (memcmp(&definitions->sites[id].site, &fields, sizeof fields) == 0)
            return id;

    if (LOAD_RELAXED(&definitions->site_count) == MAX_SITES ||
        (site->made_at_run_time &&
         !(reserve(&definitions->run_time_bytes, new_bytes, MAX_RUN_TIME_BYTES, &before) &&
           reserve(&definitions->run_time_sites, 1, MAX_RUN_TIME_SITES, &before))))
        return SITE_OVERFLOW;
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        if (!add_string(definitions, &strings[i]))
            return SITE_OVERFLOW;
    if (!reserve(&definitions->site_count, 1, MAX_SITES, &before))
        return SITE_OVERFLOW;
    fields = fields_of(site, strings);
    definitions->sites[before + 1].site = fields;
    definitions->sites[before + 1].slot = site->slot;
    return publish(definitions->sites, before + 1, site_bucket(definitions, &fields));
}
