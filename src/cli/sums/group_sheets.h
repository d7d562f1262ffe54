/* The groups of a tally, as tables or as JSON. */
#ifndef PROF_CLI_SUMS_GROUP_SHEETS_H
#define PROF_CLI_SUMS_GROUP_SHEETS_H

#include "groups.h"
#include "../output/json.h"

/* Prints the kinds from `first` to `last`, of sorted groups. `document` is NULL for tables. */
void print_groups(struct groups *groups, enum group_kind first, enum group_kind last,
                  struct document *document);

#endif
