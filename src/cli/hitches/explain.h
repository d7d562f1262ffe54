/* Compares a hitch's account with that of typical frames. */
#ifndef PROF_CLI_HITCHES_EXPLAIN_H
#define PROF_CLI_HITCHES_EXPLAIN_H

#include "../output/json.h"
#include "../sums/paths.h"
#include "account.h"

struct evidence {
    const prof_reader *reader;
    const struct paths *paths;
    const struct account *hitch, *typical;
};

/* A new object with `typical_ns`, `causes` and `signs`. */
json_t *explain(const struct evidence *evidence);

#endif
