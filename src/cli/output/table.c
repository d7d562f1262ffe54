/* Measures and pads a table's cells. */
#include "table.h"

#include "text.h"

/* A wider cell does not widen its column: the rest of its row goes on the next line. */
#define WIDEST_COLUMN 64
#define GUTTER 2

void table_row(struct table *table, const char *const *cells) {
    for (size_t column = 0; table->alignments[column]; column++) {
        char *shown = text_for_terminal(cells[column]);
        const size_t width = text_width(shown);
        if (width <= WIDEST_COLUMN && width > table->widths[column])
            table->widths[column] = width;
        need(ARRAY_PUSH(table->cells, shown));
    }
}

static void print_row(const struct table *table, char *const *cells) {
    size_t printed = 0; /* terminal columns */
    size_t start = 0;   /* of the table's column */
    for (size_t column = 0; table->alignments[column]; start += table->widths[column++] + GUTTER) {
        const size_t width = text_width(cells[column]);
        const size_t place = start + (table->alignments[column] == 'r'
                                          ? (size_t)minus_u64(table->widths[column], width)
                                          : 0);
        if (!*cells[column])
            continue;
        if (printed && printed + GUTTER > start) {
            putchar('\n');
            printed = 0;
        }
        printf("%*s%s", (int)(place - printed), "", cells[column]);
        printed = place + width;
    }
    putchar('\n');
}

void table_print(struct table *table) {
    const size_t columns = strlen(table->alignments);
    if (table->cells.count > columns) {
        putchar('\n');
        for (size_t i = 0; i < table->cells.count; i += columns)
            print_row(table, table->cells.items + i);
    }
    for (size_t i = 0; i < table->cells.count; i++)
        free(table->cells.items[i]);
    free(table->cells.items);
}
