/* Shows each type of cell in the two forms. */
#include "sheet.h"

#include "text.h"

void sheet_begin(struct sheet *sheet, struct document *document, const char *key,
                 size_t most_rows) {
    *sheet = (struct sheet){.document = document, .most_rows = most_rows};
    sheet->table.alignments = sheet->alignments;
    if (document)
        document_list(document, key);
}

static bool is_blank(const struct cell *cell) {
    return cell->is_absent || (cell->type == CELL_TEXT && !cell->text) ||
           (cell->type == CELL_ID && !cell->number.as.u);
}

static void add_json_row(struct document *document, const struct cell *cells, size_t count) {
    json_t *row = needed(json_object());
    for (const struct cell *cell = cells; cell != cells + count; cell++)
        if (cell->key)
            json_offer(row, cell->key,
                       is_blank(cell) ? json_null()
                       : cell->text   ? json_of_text(cell->text)
                                      : json_of_number(cell->number));
    document_row(document, row);
}

static struct brief brief_of(const struct cell *cell) {
    if (cell->type == CELL_COUNT)
        return human_count(cell->number.as.u);
    if (cell->type == CELL_SIZE)
        return human_size(cell->number.as.u);
    return cell->type == CELL_TIME ? human_time(cell->number.as.u) : short_number(cell->number);
}

static void print_markdown_row(const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char *shown = text_for_terminal(texts[i]);
        (void)fputs("| ", stdout);
        for (const char *at = shown; *at; at++)
            printf("%s%c", strchr("\\`*_[]<>|&~#@!$:", *at) ? "\\" : "", *at);
        putchar(' ');
        free(shown);
    }
    puts("|");
}

static void add_table_row(struct sheet *sheet, const struct cell *cells, size_t count) {
    struct brief briefs[TABLE_MAX_COLUMNS];
    const char *headings[TABLE_MAX_COLUMNS] = {NULL};
    const char *texts[TABLE_MAX_COLUMNS] = {NULL};
    size_t column = 0;
    for (const struct cell *cell = cells; cell != cells + count; cell++) {
        if (!cell->heading)
            continue;
        briefs[column] = brief_of(cell);
        sheet->alignments[column] = cell->type == CELL_TEXT ? 'l' : 'r';
        headings[column] = cell->heading;
        texts[column] = is_blank(cell) ? "" : cell->text ? cell->text : briefs[column].text;
        column++;
    }
    if (sheet->as_markdown) {
        if (!sheet->rows) {
            print_markdown_row(headings, column);
            for (size_t i = 0; i < column; i++)
                printf("|%s", sheet->alignments[i] == 'r' ? "--:" : "---");
            puts("|");
        }
        print_markdown_row(texts, column);
        return;
    }
    if (!sheet->rows)
        table_row(&sheet->table, headings);
    table_row(&sheet->table, texts);
}

void sheet_row(struct sheet *sheet, const struct cell *cells, size_t count) {
    if (sheet->document)
        add_json_row(sheet->document, cells, count);
    else if (sheet->rows < sheet->most_rows)
        add_table_row(sheet, cells, count);
    sheet->rows++;
}

void sheet_end(struct sheet *sheet) {
    if (sheet->document)
        return;
    table_print(&sheet->table);
    if (sheet->rows > sheet->most_rows)
        printf("and %s more; --json has all\n", human_count(sheet->rows - sheet->most_rows).text);
}
