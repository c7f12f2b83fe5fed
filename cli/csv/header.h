/* What the lines around a record say of it as a header.
 *
 * These only read the opening text, and give evidence. layout.c decides. */
#ifndef CATENC_CLI_CSV_HEADER_H
#define CATENC_CLI_CSV_HEADER_H

#include "csv/field.h"

/* The opening text of a file, scanned with `delimiter`. */
typedef struct {
    catenc_text text;
    csv_marks marks;
    char delimiter;
} csv_head;

static inline csv_record csv_head_record(const csv_head *head, size_t index) {
    return csv_record_at(head->text.data, head->text.length, &head->marks, index);
}

/* If record `index` is a row of a table that starts above it, the top of that table. Otherwise,
 * as under a title or the names of groups of columns, `index`. It was chosen for holding so many
 * `names`. */
size_t csv_table_top(const csv_head *head, size_t index, size_t names);

/* Whether record `index` has numbers over the columns of numbers, and a word that comes again in
 * its column, as the first row of a file with no header has. */
bool csv_looks_like_row(const csv_head *head, size_t index);

/* Whether each row under record `index` opens with a name that has no column, as R writes it. */
bool csv_has_row_names(const csv_head *head, size_t index);

#endif
