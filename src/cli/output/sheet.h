/* A list of rows that is printed either as a table or as a list in a JSON document. */
#ifndef PROF_CLI_OUTPUT_SHEET_H
#define PROF_CLI_OUTPUT_SHEET_H

#include "json.h"
#include "table.h"

enum cell_type { CELL_TEXT, CELL_FIGURE, CELL_COUNT, CELL_ID, CELL_TIME, CELL_SIZE, CELL_NUMBER };

struct cell {
    const char *key;     /* NULL for a cell that is only in the table */
    const char *heading; /* NULL for one that is only in the JSON */
    enum cell_type type;
    const char *text; /* NULL is null, and blank in the table; so is an id of 0 */
    prof_number number;
    bool is_absent;
};

/* clang-format off */
#define TEXT_CELL(key, heading, value) {key, heading, CELL_TEXT, value, {0}, false}
#define FIGURE_CELL(heading, value) {NULL, heading, CELL_FIGURE, value, {0}, false}
#define NUMBER_CELL(key, heading, value, is_there) \
    {key, heading, CELL_NUMBER, NULL, value, !(is_there)}
#define UNSIGNED_CELL(key, heading, type, value) \
    {key, heading, type, NULL, {PROF_NUMBER_UINT, {value}}, false}
/* clang-format on */
#define COUNT_CELL(key, heading, value) UNSIGNED_CELL(key, heading, CELL_COUNT, value)
#define ID_CELL(key, heading, value) UNSIGNED_CELL(key, heading, CELL_ID, value)
#define SIZE_CELL(key, heading, value) UNSIGNED_CELL(key, heading, CELL_SIZE, value)
#define TIME_CELL(key, heading, value) UNSIGNED_CELL(key, heading, CELL_TIME, value)

struct sheet {
    struct document *document; /* NULL for a table */
    bool as_markdown;          /* set it after sheet_begin */
    size_t most_rows, rows;    /* the limit is only the table's */
    char alignments[TABLE_MAX_COLUMNS + 1];
    struct table table;
};

void sheet_begin(struct sheet *sheet, struct document *document, const char *key, size_t most_rows);
/* Every row has the same keys and headings. */
#define SHEET_ROW(sheet, ...)                            \
    sheet_row(sheet, (const struct cell[]){__VA_ARGS__}, \
              COUNT_OF(((const struct cell[]){__VA_ARGS__})))
void sheet_row(struct sheet *sheet, const struct cell *cells, size_t count);
/* An empty table is left out. */
void sheet_end(struct sheet *sheet);

#endif
