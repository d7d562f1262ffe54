/* The keys and values that a program gives its captures. */
#ifndef PROF_REGION_METADATA_H
#define PROF_REGION_METADATA_H

#include "../format/records.h"

#define METADATA_KEYS 64

struct metadata {
    struct metadata_pair {
        char key[64]; /* empty if the place is free */
        char value[256];
    } pairs[METADATA_KEYS];
};

/* The body of a chunk, which is at most twice the struct's size. */
static inline uint8_t *metadata_put(uint8_t *at, const struct metadata *metadata) {
    for (const struct metadata_pair *pair = metadata->pairs;
         pair != metadata->pairs + METADATA_KEYS; pair++)
        if (pair->key[0])
            at = pair_put(at, &(struct pair_record){TEXT_IN(pair->key), TEXT_IN(pair->value)});
    return at;
}

#endif
