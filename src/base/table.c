#include "base/table.h"

#include <assert.h>
#include <math.h>

#include "base/memory.h"
#include "base/text.h"

static void add_cell(catenc_table *table, table_cell cell) {
    if (ce_reserve((void *)&table->cells, table->cell_count + 1, sizeof cell))
        table->cells[table->cell_count++] = cell;
    else
        table->texts.failed = true;
}

/* Makes a cell of the text appended since `start`. */
static void close_text(catenc_table *table, size_t start) {
    add_cell(table, (table_cell){NAN, start, table->texts.length - start});
    ce_buffer_append(&table->texts, "", 1);
}

catenc_table ce_table_begin(const char *const *names) {
    catenc_table table = {0};
    for (; names[table.columns]; table.columns++)
        ce_table_add_string(&table, names[table.columns]);
    return table;
}

void ce_table_add_number(catenc_table *table, double number) {
    add_cell(table, (table_cell){number, SIZE_MAX, 0});
}

void ce_table_add_text(catenc_table *table, catenc_text text) {
    if (!text.data) {
        ce_table_add_number(table, NAN);
        return;
    }
    size_t start = table->texts.length;
    ce_buffer_append(&table->texts, text.data, text.length);
    close_text(table, start);
}

void ce_table_add_string(catenc_table *table, const char *string) {
    ce_table_add_text(table, text_of(string));
}

void ce_table_print(catenc_table *table, const char *format, ...) {
    size_t start = table->texts.length;
    va_list arguments;
    va_start(arguments, format);
    ce_buffer_vprint(&table->texts, format, arguments);
    va_end(arguments);
    close_text(table, start);
}

static void release_parts(catenc_table *table) {
    ce_release(table->cells);
    ce_release(table->texts.data);
}

catenc_status ce_table_finish(catenc_table *table, catenc_status status, catenc_table **result,
                              catenc_error *error) {
    *result = NULL;
    if (status == CATENC_OK && !table->texts.failed)
        *result = ce_duplicate(table, 1, sizeof *table);
    assert(!*result || table->cell_count % table->columns == 0);
    if (*result)
        return CATENC_OK;
    release_parts(table);
    return status != CATENC_OK ? status : FAIL_MEMORY(error);
}

void catenc_table_free(catenc_table *table) {
    if (table)
        release_parts(table);
    ce_release(table);
}

size_t catenc_table_rows(const catenc_table *table) {
    return table->cell_count / table->columns - 1;
}

size_t catenc_table_columns(const catenc_table *table) {
    return table->columns;
}

const char *catenc_table_name(const catenc_table *table, size_t column) {
    return column < table->columns ? table->texts.data + table->cells[column].start : NULL;
}

static table_cell cell_at(const catenc_table *table, size_t row, size_t column) {
    if (row >= catenc_table_rows(table) || column >= table->columns)
        return (table_cell){NAN, SIZE_MAX, 0};
    return table->cells[(row + 1) * table->columns + column];
}

catenc_text catenc_table_text(const catenc_table *table, size_t row, size_t column) {
    table_cell cell = cell_at(table, row, column);
    return (catenc_text){cell.start == SIZE_MAX ? NULL : table->texts.data + cell.start,
                         cell.length};
}

double catenc_table_number(const catenc_table *table, size_t row, size_t column) {
    return cell_at(table, row, column).number;
}

void ce_table_take(catenc_table *table, byte_buffer *text) {
    table->texts.failed |= text->failed;
    ce_table_add_text(table, (catenc_text){text->data ? text->data : "", text->length});
    text->length = 0;
}
