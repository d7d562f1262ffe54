/* What the reader remembers by id: all that is live, and a bounded number of the latest of the
 * rest. */
#ifndef PROF_READ_REGISTRY_H
#define PROF_READ_REGISTRY_H

#include "../base/map.h"
#include "outcome.h"

/* Each item begins with this. One that is not live owns no memory. */
struct registered {
    uint64_t key;
    uint64_t stamp; /* how many items had been added when it was last used */
    bool is_live;
};

/* Zero but for the first two members is empty. Adding an item may move the others. */
struct registry {
    size_t item_size;
    size_t kept; /* an item that is not live stays for at least this many additions */
    uint8_t *items;
    size_t count, capacity;
    uint64_t added;
    uint64_t sweep_at; /* a value of `added` */
    struct map map;
    bool has_forgotten;
};

/* NULL if it is not there. */
INTERNAL void *registry_find(struct registry *registry, uint64_t key);
/* Adds a zeroed item if it is not there. NULL if too many are live, or memory runs out. */
INTERNAL void *registry_get(struct registry *registry, uint64_t key, struct outcome *outcome);
INTERNAL void registry_free(struct registry *registry);

static inline void *registry_at(const struct registry *registry, size_t index) {
    return registry->items + index * registry->item_size;
}

#endif
