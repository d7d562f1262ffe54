/* Keeps definitions by their ids, which a damaged or hostile file may choose freely. */
#include "sites.h"

/* Several times what a recorder can write. A file that has more is damaged. */
#define MOST_STRINGS (1 << 21)
#define MOST_SITES (1 << 20)
#define MOST_TEXT_BYTES (128 * MIB)

INTERNAL char *text_copy(struct text text) {
    char *copy = malloc(text.size + 1);
    if (copy)
        *put_bytes((uint8_t *)copy, text.bytes, text.size) = '\0';
    return copy;
}

/* The copy, or NULL. */
static const char *keep_string(struct sites *sites, struct text text, struct outcome *outcome) {
    char *copy;
    sites->text_bytes += text.size;
    if (sites->strings.count == MOST_STRINGS || sites->text_bytes > MOST_TEXT_BYTES)
        return NULL;
    copy = text_copy(text);
    if (copy && ARRAY_PUSH(sites->strings, copy))
        return copy;
    free(copy);
    outcome_no_memory(outcome);
    return NULL;
}

INTERNAL bool sites_take_strings(struct sites *sites, struct cursor in, struct outcome *outcome) {
    take_record(&in); /* the link, for readers that seek */
    while (cursor_left(&in)) {
        struct string_record string;
        if (!string_take(&in, &string))
            return false;
        if (map_get(&sites->string_by_id, string.id))
            continue;
        if (!keep_string(sites, string.text, outcome))
            return false;
        if (!map_add(&sites->string_by_id, string.id, (uint32_t)sites->strings.count))
            return outcome_no_memory(outcome);
    }
    return !in.overrun;
}

static bool add_site(struct sites *sites, const struct site_record *record,
                     struct outcome *outcome) {
    const uint32_t name = map_get(&sites->string_by_id, record->name);
    const uint32_t file = map_get(&sites->string_by_id, record->file);
    prof_site site = {sizeof site, name ? sites->strings.items[name - 1] : NULL,
                      file ? sites->strings.items[file - 1] : "", (uint32_t)record->line};
    if (!site.name) {
        char stand_in[48];
        (void)snprintf(stand_in, sizeof stand_in, "(unknown site %llu)",
                       (unsigned long long)record->id);
        site.name = keep_string(sites, text_of(stand_in), outcome);
    }
    if (!site.name || sites->list.count == MOST_SITES)
        return false;
    if (!ARRAY_PUSH(sites->list, site) ||
        !map_add(&sites->site_by_id, record->id, (uint32_t)sites->list.count))
        return outcome_no_memory(outcome);
    outcome->capture.site_count = (uint32_t)sites->list.count;
    return true;
}

INTERNAL bool sites_take_sites(struct sites *sites, struct cursor in, struct outcome *outcome) {
    take_record(&in);
    while (cursor_left(&in)) {
        struct site_record site;
        if (!site_take(&in, &site) ||
            (!map_get(&sites->site_by_id, site.id) && !add_site(sites, &site, outcome)))
            return false;
    }
    return !in.overrun;
}

INTERNAL bool sites_find(struct sites *sites, uint64_t id, uint32_t *index,
                         struct outcome *outcome) {
    *index = id ? map_get(&sites->site_by_id, id) - 1 : PROF_NONE;
    if (!id || *index != PROF_NONE)
        return true;
    *index = (uint32_t)sites->list.count;
    return add_site(sites, &(struct site_record){id, 0, 0, 0}, outcome);
}

INTERNAL void sites_free(struct sites *sites) {
    for (size_t i = 0; i < sites->strings.count; i++)
        free(sites->strings.items[i]);
    free(sites->strings.items);
    free(sites->list.items);
    free(sites->string_by_id.slots);
    free(sites->site_by_id.slots);
}
