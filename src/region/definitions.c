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

static uint32_t publish(struct definition *table, uint32_t id, const uint32_t fields[3],
                        uint32_t *bucket) {
    uint32_t first = LOAD_RELAXED(bucket);
    memcpy(table[id].fields, fields, sizeof table[id].fields);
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
        const uint32_t *fields = all->strings[wanted.id].fields;
        if (fields[1] == wanted.size && memcmp(all->text + fields[0], bytes, wanted.size) == 0)
            break;
    }
    return wanted;
}

static bool add_string(struct definitions *all, struct wanted_string *wanted) {
    uint32_t fields[3] = {0, wanted->size, 0};
    uint32_t before;
    if (wanted->id)
        return true;
    if (!reserve(&all->text_bytes, wanted->size + 1, MAX_TEXT_BYTES, &fields[0]) ||
        !reserve(&all->string_count, 1, MAX_STRINGS, &before))
        return false;
    memcpy(all->text + fields[0], wanted->bytes, wanted->size);
    wanted->id = publish(all->strings, before + 1, fields, wanted->bucket);
    return true;
}

static uint32_t *site_bucket(struct definitions *all, const uint32_t fields[3]) {
    return bucket_for(all->site_buckets,
                      hash_u64((uint64_t)fields[0] << 32 | fields[1]) + fields[2]);
}

INTERNAL uint32_t definitions_site(struct definitions *definitions, const char *name,
                                   const char *file, uint32_t line, bool made_at_run_time) {
    struct wanted_string name_string = find_string(definitions, name);
    struct wanted_string file_string = find_string(definitions, file);
    uint32_t fields[3] = {name_string.id, file_string.id, line};
    uint32_t before;
    for (uint32_t id = LOAD_ACQUIRE(site_bucket(definitions, fields)); id;
         id = definitions->sites[id].next)
        if (memcmp(definitions->sites[id].fields, fields, sizeof fields) == 0)
            return id;

    if (name_string.size > MAX_NAME_BYTES || file_string.size > MAX_NAME_BYTES ||
        LOAD_RELAXED(&definitions->site_count) == MAX_SITES)
        return SITE_OVERFLOW;
    if (made_at_run_time &&
        !(reserve(&definitions->run_time_bytes, name_string.size, MAX_RUN_TIME_BYTES, &before) &&
          reserve(&definitions->run_time_sites, 1, MAX_RUN_TIME_SITES, &before)))
        return SITE_OVERFLOW;
    if (!add_string(definitions, &name_string) || !add_string(definitions, &file_string) ||
        !reserve(&definitions->site_count, 1, MAX_SITES, &before))
        return SITE_OVERFLOW;
    fields[0] = name_string.id;
    fields[1] = file_string.id;
    return publish(definitions->sites, before + 1, fields, site_bucket(definitions, fields));
}
