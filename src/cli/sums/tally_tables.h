/* A tally as tables on standard output. Each is left out if it would be empty. */
#ifndef PROF_CLI_SUMS_TALLY_TABLES_H
#define PROF_CLI_SUMS_TALLY_TABLES_H

#include "../output/json.h"
#include "ranking.h"

void print_frames(struct tally *tally);
void print_blocks(struct tally *tally, enum sort_key key, bool tree, size_t most_rows);
/* As JSON if there is a document. */
void print_counters_and_marks(struct tally *tally, struct document *document);

#endif
