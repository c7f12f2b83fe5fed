/* A Parquet file or folder as a series of Arrow batches.
 *
 * Its columns' names are laid out as a CSV header, so that the two formats match names, and refuse
 * clashes, by one rule. */
#ifndef CATENC_CLI_PARQUET_READER_H
#define CATENC_CLI_PARQUET_READER_H

#include "csv/layout.h"
#include "parquet/library.h"

/* What a column's type leaves for the command line to interpret. */
typedef enum {
    HOLDS_TEXT, /* which may spell amounts or dates, as in CSV */
    HOLDS_INSTANTS,
    HOLDS_VALUES /* of any other type */
} column_content;

typedef struct {
    const parquet_library *library;
    void *table;
    struct ArrowSchema schema;
    int64_t rows;
    int64_t rows_taken; /* in this pass */
    csv_layout layout;  /* with no line, and the delimiter of a CSV output */

    struct ArrowSchema scanned; /* of this pass's batches */
} parquet_reader;

/* Close the reader even on failure. */
catenc_status parquet_reader_open(parquet_reader *reader, const parquet_library *library,
                                  const char *path, char delimiter, catenc_error *error);
void parquet_reader_close(parquet_reader *reader);

column_content parquet_reader_content(const parquet_reader *reader, size_t position);

/* Starts a pass at the first row. With `spells_all`, the columns whose values have no key, such as
 * lists, come as text. */
catenc_status parquet_reader_scan(parquet_reader *reader, parquet_scan scan, bool spells_all,
                                  catenc_error *error);

/* Appends a field that reads back as `value`, in quotes only if it needs them. */
void parquet_append_field(byte_buffer *text, catenc_text value, char delimiter);

#endif
