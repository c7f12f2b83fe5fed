/* Building a catenc_table: cells are added from left to right, row after row.
 *
 * The table copies every text, and a finished one has only whole rows. These cells are a
 * report's, and not an accumulator's. */
#ifndef CATENC_BASE_TABLE_H
#define CATENC_BASE_TABLE_H

#include "base/buffer.h"

typedef struct {
    double number;
    size_t start; /* of its text in `texts`, or SIZE_MAX */
    size_t length;
} table_cell;

/* Starts as {.columns = N}. The first N cells are the columns' names. As in a byte_buffer, a
 * failure to grow is remembered until ce_table_finish. */
struct catenc_table {
    size_t columns;
    size_t cell_count;
    table_cell *cells;
    byte_buffer texts;
};

/* Starts a table from names that end with NULL. */
catenc_table ce_table_begin(const char *const *names);
#define TABLE_OF(...) ce_table_begin((const char *const[]){__VA_ARGS__, NULL})

/* NULL data, a NULL string and NaN each make an empty cell. */
void ce_table_add_text(catenc_table *table, catenc_text text);
void ce_table_add_string(catenc_table *table, const char *string);
void ce_table_add_number(catenc_table *table, double number);
void ce_table_print(catenc_table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds a row to a table of warnings: the column, which may be NULL, and a printed message. */
#define WARN(table, column, ...)                                                                   \
    (ce_table_add_string(table, column), ce_table_print(table, __VA_ARGS__))
/* Makes a cell of the buffer's text, and empties the buffer. */
void ce_table_take(catenc_table *table, byte_buffer *text);

/* Hands the table over if `status` is CATENC_OK and it is whole; otherwise frees its parts. */
catenc_status ce_table_finish(catenc_table *table, catenc_status status, catenc_table **result,
                              catenc_error *error);

#endif
