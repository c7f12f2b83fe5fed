/* The text of an encoded table: input columns as they were written, then numbers.
 *
 * A number has the shortest digits that read back to its bits, and NaN is an empty field. */
#ifndef CATENC_CLI_CSV_WRITER_H
#define CATENC_CLI_CSV_WRITER_H

#include "csv/layout.h"

typedef struct {
    const csv_layout *layout;
    const size_t *kept; /* the input columns to copy, or NULL for the first `kept_count` */
    size_t kept_count;
    size_t outputs;
} csv_shape;

typedef struct printed_number printed_number;

/* One thread's text, and the numbers that it has printed before, for one shape. Starts as {0}. */
typedef struct {
    byte_buffer text;
    printed_number *printed;
} csv_writer;

void csv_writer_free(csv_writer *writer);

/* Fails if one of the outputs' `names` is that of a column that is copied. */
catenc_status csv_refuse_clashes(const csv_shape *shape, const string_list *names,
                                 catenc_error *error);
/* Appends the header. */
catenc_status csv_format_header(const csv_shape *shape, const string_list *names, byte_buffer *text,
                                catenc_error *error);

/* Replaces the writer's text with `count` rows. `values` holds their outputs, row after row.
 * `records` may be NULL if no column is kept. */
catenc_status csv_format_rows(csv_writer *writer, const csv_shape *shape, const csv_record *records,
                              const double *values, size_t count, catenc_error *error);

#endif
