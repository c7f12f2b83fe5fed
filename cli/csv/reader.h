/* A CSV table as a series of chunks of whole records, which can then be parsed in parallel.
 *
 * Commands reach it through table/source.h. No row depends on where a chunk ends. */
#ifndef CATENC_CLI_CSV_READER_H
#define CATENC_CLI_CSV_READER_H

#include "csv/decoding.h"
#include "csv/layout.h"

typedef struct {
    const csv_settings *settings;
    const string_list *names; /* the requested columns */
    csv_source source;
    csv_layout layout;
    byte_buffer pending; /* read, and not yet handed out */
    size_t head_bytes;   /* of text before the first row */
    int64_t body_line;
    bool finished;
} csv_reader;

/* Starts as {0}, and can be reused. */
typedef struct {
    byte_buffer text;
    bool is_last;
    bool may_end_table; /* if the table's last row is here, this is set */
    csv_marks marks;
    bool is_scanned;     /* `marks` were made in finding where the chunk ends */
    size_t fault_offset; /* where in `text` a failure lies */
    /* Set by csv_chunk_parse. */
    size_t row_count;
    csv_record *rows;
    catenc_text *cells; /* column after column */
    char *unescaped;
    int64_t empty_lines;
    int64_t dropped_totals;
    int64_t note_lines;
} csv_chunk;

/* Reads as far as the header. The reader borrows its arguments; close it even on failure. */
catenc_status csv_reader_open(csv_reader *reader, const char *path, const csv_settings *settings,
                              const string_list *names, bool twice, catenc_error *error);
void csv_reader_close(csv_reader *reader);
/* Goes back to the first row of a reader that was opened `twice`. */
catenc_status csv_reader_rewind(csv_reader *reader, catenc_error *error);

/* Takes the next chunk, of about `bytes`, until `finished` is set. The cuts depend on nothing but
 * the text and `bytes`. */
catenc_status csv_reader_take(csv_reader *reader, size_t bytes, csv_chunk *chunk,
                              catenc_error *error);

/* Finds a chunk's rows, and their values in the first `columns` of the requested columns. Reads
 * only what csv_reader_open settled, so threads may share the reader. */
catenc_status csv_chunk_parse(csv_chunk *chunk, const csv_reader *reader, size_t columns,
                              catenc_error *error);
void csv_chunk_free(csv_chunk *chunk);

/* Opens the message of a failure in the table with the file and, if it is above 0, the line.
 * Returns `status`. */
catenc_status blame_file(const char *name, int64_t line, catenc_status status, catenc_error *error);
catenc_status csv_reader_blame(const csv_reader *reader, int64_t line, catenc_status status,
                               catenc_error *error);

#endif
