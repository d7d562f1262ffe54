/* A tally as tables on standard output. Each is left out if it would be empty. */
#ifndef PROF_CLI_TALLY_TABLES_H
#define PROF_CLI_TALLY_TABLES_H

#include "ranking.h"

void print_frames(struct tally *tally);
void print_blocks(struct tally *tally, enum sort_key key, bool tree, size_t most_rows);
void print_counters_and_marks(struct tally *tally);

#endif
