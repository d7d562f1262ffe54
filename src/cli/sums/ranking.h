/* Puts a tally's rows in the order in which they are shown. */
#ifndef PROF_CLI_SUMS_RANKING_H
#define PROF_CLI_SUMS_RANKING_H

#include "tally.h"

enum sort_key { SORT_SELF, SORT_TOTAL, SORT_COUNT, SORT_P50, SORT_P99, SORT_MAX, SORT_NAME };

struct ranked {
    struct block_tally *block;
    uint64_t score;
    uint32_t index;  /* in the tally's names or paths */
    uint32_t parent; /* in a ranked tree: its parent's place + 1; 0 at the top */
    uint32_t depth;
};

/* Leaves `key` as it is without --sort. False, having said why, if the option's word is wrong. */
bool take_sort_key(const struct arguments *arguments, enum sort_key *key);

/* Each returns a new array, with the highest first and ties by name. */
/* Every name, also those that no block has. */
struct ranked *rank_names(struct tally *tally, enum sort_key key);
/* Every path, each followed by those inside it. */
struct ranked *rank_paths(struct tally *tally, enum sort_key key);
/* The threads' indexes by group, then by their order, then as they appeared. */
uint32_t *threads_in_order(const prof_reader *reader);

#endif
