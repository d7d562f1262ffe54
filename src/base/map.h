/* A hash map from 64-bit keys to nonzero 32-bit values, for the reader and the command. */
#ifndef PROF_BASE_MAP_H
#define PROF_BASE_MAP_H

#include "base.h"

#include <stdlib.h>

struct map_slot {
    uint64_t key;
    uint32_t value;
};

/* All zero is an empty map. Free `slots` when done. */
struct map {
    struct map_slot *slots;
    size_t count;
    unsigned bits;
};

static inline struct map_slot *map_slot_of(const struct map *map, uint64_t key) {
    const size_t mask = ((size_t)1 << map->bits) - 1;
    size_t at = (size_t)(hash_u64(key) >> (64 - map->bits));
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & mask;
    return &map->slots[at];
}

/* The key's value, or 0. */
static inline uint32_t map_get(const struct map *map, uint64_t key) {
    return map->slots ? map_slot_of(map, key)->value : 0;
}

/* Adds a key that is not in the map; false if memory runs out. */
static inline bool map_add(struct map *map, uint64_t key, uint32_t value) {
    const size_t capacity = map->slots ? (size_t)1 << map->bits : 0;
    if (map->count * 2 >= capacity) {
        struct map grown = {NULL, map->count, map->slots ? map->bits + 1 : 6};
        grown.slots = calloc((size_t)1 << grown.bits, sizeof *grown.slots);
        if (!grown.slots)
            return false;
        for (size_t i = 0; i < capacity; i++)
            if (map->slots[i].value)
                *map_slot_of(&grown, map->slots[i].key) = map->slots[i];
        free(map->slots);
        *map = grown;
    }
    *map_slot_of(map, key) = (struct map_slot){key, value};
    map->count++;
    return true;
}

#endif
