/* Aligned tables on standard output. */
#ifndef PROF_CLI_OUTPUT_TABLE_H
#define PROF_CLI_OUTPUT_TABLE_H

#include "../cli.h"

#define TABLE_MAX_COLUMNS 16

struct table {
    const char *alignments; /* 'l' or 'r' for each column */
    ARRAY(char *) cells;
    size_t widths[TABLE_MAX_COLUMNS];
};

/* Adds a row, the headings first. The cells may hold any bytes. Cells past the table's columns are
 * ignored. */
#define TABLE_ROW(table, ...) table_row(table, (const char *const[]){__VA_ARGS__})
void table_row(struct table *table, const char *const *cells);

/* Prints a blank line and the table, unless it has only headings; and frees it. */
void table_print(struct table *table);

#endif
