/* The loader says only how many modules have come and gone. So a look at it dates each change as
 * closely as those counts allow, and an address from a time that is in doubt gets no site. */
#include "code.h"

#include "../format/stacks.h"

#define STILL_THERE UINT64_MAX
/* Further ones lack their addresses, so that a loop of loads uses up no sites. */
#define MODULES_WITH_ADDRESSES 4096

/* The first that ends after the address. */
static size_t range_from(const struct code_range *ranges, size_t count, uint64_t address) {
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (ranges[middle].end <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static struct code_range *range_at(struct code_range *ranges, size_t count, uint64_t address) {
    struct code_range *range = &ranges[range_from(ranges, count, address)];
    return range != ranges + count && range->start <= address ? range : NULL;
}

static size_t drop_ended_ranges(struct code_range *ranges, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (ranges[i].until_ns == STILL_THERE)
            ranges[kept++] = ranges[i];
    return kept;
}

/* Returns how many it has replaced, or SIZE_MAX if there is no room. */
static size_t place_range(struct code_range *ranges, size_t *count, size_t most,
                          struct code_range range) {
    size_t first;
    size_t last;
    if (*count == most)
        *count = drop_ended_ranges(ranges, *count);
    first = range_from(ranges, *count, range.start);
    for (last = first; last != *count && ranges[last].start < range.end;)
        last++;
    if (last == first && *count == most)
        return SIZE_MAX;
    memmove(&ranges[first + 1], &ranges[last], (*count - last) * sizeof *ranges);
    ranges[first] = range;
    *count = *count + 1 + first - last;
    return last - first;
}

/* ---- Modules ---- */

struct code_look {
    struct code_map *map;
    uint64_t now_ns, loads, unloads; /* since the last look */
    uint64_t new_modules;
};

static void see_module(void *user, const struct os_module *module) {
    struct code_look *look = user;
    struct code_range *range = range_at(look->map->modules, look->map->module_count, module->start);
    if (range && range->until_ns == STILL_THERE && range->identity == module->identity)
        range->is_seen = true;
    else
        look->new_modules++;
}

static uint32_t define_module(struct code_map *map, const struct os_module *module) {
    struct site_description site = {.file = map->path,
                                    .build_id = map->build_id,
                                    .code = CODE_MODULE,
                                    .address =
                                        map->defined++ < MODULES_WITH_ADDRESSES ? module->bias : 0};
    uint32_t id;
    os_describe_module(module, map->path, map->build_id);
    site.name = strrchr(map->path, '/') ? strrchr(map->path, '/') + 1 : map->path;
    id = map->define(&site);
    return is_site(id) ? id : 0;
}

/* With two loads that left no trace, a module may have gone, made way for another, and come back.
 */
static void add_module(void *user, const struct os_module *module) {
    const struct code_look *look = user;
    struct code_map *map = look->map;
    struct code_range *range = range_at(map->modules, map->module_count, module->start);
    const bool is_known = range && range->identity == module->identity;
    if (is_known && range->until_ns == STILL_THERE) {
        if (!module->is_permanent && look->loads >= look->new_modules + 2)
            range->since_ns = look->now_ns;
    } else if (place_range(
                   map->modules, &map->module_count, MOST_MODULES,
                   (struct code_range){
                       module->start, module->end, module->bias,
                       look->unloads && !module->is_permanent ? look->now_ns : map->looked_ns,
                       STILL_THERE, module->identity, define_module(map, module), false, false}) &&
               !is_known) {
        STORE_RELAXED(&map->reuses, map->reuses + 1);
    }
}

static void announce_module(struct code_range *range, bool is_loaded,
                            struct code_listener listener) {
    if (range->site && range->is_announced != is_loaded)
        listener.announce(listener.user, range->site, is_loaded);
    range->is_announced = is_loaded;
}

static void take_changes(struct code_look *look, struct code_listener listener) {
    struct code_map *map = look->map;
    os_each_module(see_module, look);
    for (struct code_range *range = map->modules; range != map->modules + map->module_count;
         range++) {
        if (!range->is_seen && range->until_ns == STILL_THERE) {
            range->until_ns = look->loads ? map->looked_ns : look->now_ns;
            announce_module(range, false, listener);
        }
        range->is_seen = false;
    }
    os_each_module(add_module, look);
    for (struct code_range *range = map->modules; range != map->modules + map->module_count;
         range++)
        announce_module(range, range->until_ns == STILL_THERE, listener);
}

INTERNAL void code_follow_modules(struct code_map *map, struct os_loads loads,
                                  struct code_listener listener) {
    struct code_look look = {.map = map, .now_ns = os_monotonic_ns()};
    os_lock(&map->lock);
    look.loads = loads.loads - map->loads.loads;
    look.unloads = map->looked_ns ? loads.unloads - map->loads.unloads : 0;
    if (look.loads || look.unloads || map->wants_announcing || !map->looked_ns)
        take_changes(&look, listener);
    map->loads = loads;
    map->looked_ns = look.now_ns;
    map->wants_announcing = false;
    os_unlock(&map->lock);
}

INTERNAL void code_begin_recording(struct code_map *map) {
    os_lock(&map->lock);
    for (size_t i = 0; i < map->module_count; i++)
        map->modules[i].is_announced = false;
    map->wants_announcing = true;
    os_unlock(&map->lock);
}

/* Another thread may have been in the middle of a change. */
INTERNAL void code_after_fork(struct code_map *map) {
    if (map->lock.word) {
        map->module_count = map->named_count = 0;
        map->looked_ns = 0;
    }
    map->lock = (struct os_lock){0};
}

INTERNAL struct code_range code_module_at(struct code_map *map, uint64_t address) {
    const struct code_range *range;
    struct code_range found = {0};
    os_lock(&map->lock);
    range = range_at(map->modules, map->module_count, address);
    if (range && range->until_ns == STILL_THERE)
        found = *range;
    os_unlock(&map->lock);
    return found;
}

/* ---- Named code, and frames ---- */

INTERNAL bool code_name(struct code_map *map, uint64_t start, uint64_t end, uint32_t site) {
    const uint64_t now_ns = os_monotonic_ns();
    bool fits = true;
    os_lock(&map->lock);
    if (site)
        fits = place_range(map->named, &map->named_count, MOST_NAMED_CODE,
                           (struct code_range){start, end, start, now_ns, STILL_THERE, 0, site,
                                               false, false}) != SIZE_MAX;
    for (size_t i = range_from(map->named, map->named_count, start);
         !site && i != map->named_count && map->named[i].start < end; i++)
        map->named[i].until_ns = min_u64(map->named[i].until_ns, now_ns);
    os_unlock(&map->lock);
    return fits;
}

static bool was_there(const struct code_range *range, uint64_t ns) {
    return range && range->site && range->since_ns <= ns && ns <= range->until_ns;
}

/* A return address may be the first of the next function, so a frame has the one before it. Past
 * code that is in doubt, an unwinder may have followed another module's tables. */
INTERNAL size_t code_locate(struct code_map *map, uint64_t *addresses, size_t count,
                            bool first_is_exact, uint64_t ns) {
    size_t i = 0;
    os_lock(&map->lock);
    for (; i < count; i++) {
        const uint64_t address = addresses[i] - (i || !first_is_exact);
        const struct code_range *range = range_at(map->named, map->named_count, address);
        if (!was_there(range, ns))
            range = range_at(map->modules, map->module_count, address);
        addresses[i] = was_there(range, ns) ? frame_at(range->site, address - range->bias)
                                            : address & ~FRAME_HAS_SITE;
        if (!was_there(range, ns) && (i || range))
            count = i ? i : 1;
    }
    os_unlock(&map->lock);
    return count;
}
