/* The one way in which a command reads a table: as a series of chunks, from CSV or from Parquet.
 *
 * Commands open a source, and leave the chunks to a pipeline. Chunks are taken one at a time and in
 * order, and may then be parsed in parallel. A source does not move once it is open. */
#ifndef CATENC_CLI_TABLE_SOURCE_H
#define CATENC_CLI_TABLE_SOURCE_H

#include "csv/reader.h"
#include "program/flags.h"
#include "table/block.h"

/* What a pass has met. */
typedef struct {
    int64_t rows;
    int64_t empty_lines;
    int64_t dropped_totals;
    int64_t note_lines;
} source_counts;

/* Starts as {0}. */
typedef struct {
    const arguments *given;
    const char *name;         /* for messages */
    const string_list *names; /* the requested columns */
    csv_layout *layout;       /* the header, and the places of those columns in it */
    struct stat at_open;
    bool can_reopen; /* by its name */
    bool is_parquet;
    csv_reader csv;
    parquet_reader parquet;
    source_counts met; /* by the latest pass */
    bool finished;     /* that pass has taken its last chunk */
} table_source;

/* Borrows its arguments; close the source even on failure. Only one that is opened `twice` can be
 * rewound. */
catenc_status source_open(table_source *source, const char *path, const arguments *given,
                          const string_list *names, bool twice, catenc_error *error);
void source_close(table_source *source);
catenc_status source_rewind(table_source *source, catenc_error *error);

/* Asks for other columns of the header that was found. */
catenc_status source_request(table_source *source, const string_list *names, catenc_error *error);
/* Of a requested column. */
column_content source_content(const table_source *source, size_t place);
/* Whether the whole table is too small to be worth threads or a temporary file. */
bool source_is_small(const table_source *source);

/* Passes `status` on if the table is as it was, and a pass that succeeded met so many `rows`. A
 * table that changed explains any failure in reading it, and spoils a success. */
catenc_status source_check_unchanged(const table_source *source, int64_t rows, catenc_status status,
                                     catenc_error *error);
/* Opens the message of a failure in the table with the file, and the line if that is above 0, or
 * else the error's row. Returns `status`. */
catenc_status source_blame(const table_source *source, int64_t line, catenc_status status,
                           catenc_error *error);

/* ---- For the pipeline ---- */

/* What a pass needs of each chunk. */
typedef struct {
    size_t columns;  /* the first so many of those requested */
    bool spells_all; /* every one of them will be spelt, whatever its type */
    /* The columns that an output copies: as the text of records, or held for a Parquet writer. CSV
     * always has its records. */
    position_list printed;
    position_list held;
} source_needs;

/* Starts as {0}, and can be reused. */
typedef struct {
    csv_chunk csv;
    parquet_chunk parquet;
    int64_t done; /* of `total`, which is 0 while unknown, for a progress bar */
    int64_t total;
    /* Set by source_parse. */
    source_counts met;
    int64_t lines;
} source_chunk;

/* Starts a pass. A chunk of Parquet will have at most `chunk_rows` rows. */
catenc_status source_begin(table_source *source, const source_needs *needs, size_t chunk_rows,
                           catenc_error *error);
/* Takes the next chunk, until `finished` is set. One of CSV has about `bytes`. */
catenc_status source_take(table_source *source, size_t bytes, source_chunk *chunk,
                          catenc_error *error);
/* Gives all the chunk's rows, which may be none, but not their place in the table. */
catenc_status source_parse(const table_source *source, const source_needs *needs,
                           source_chunk *chunk, row_block *rows, catenc_error *error);
/* The line of one of the chunk's rows or, for SIZE_MAX, of the fault in taking or parsing it, given
 * its first. 0 where there are no lines. */
int64_t source_line(const table_source *source, const source_chunk *chunk, int64_t first_line,
                    size_t row);
void source_chunk_free(source_chunk *chunk);

#endif
