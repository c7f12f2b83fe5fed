/* One Arrow batch of a Parquet table, as the stages of a pass see it.
 *
 * A column goes to the core as it is, with its type. Only one that a stage must read or rewrite as
 * text is *spelt* into cells, and from then on the cells stand for it. */
#ifndef CATENC_CLI_PARQUET_CHUNK_H
#define CATENC_CLI_PARQUET_CHUNK_H

#include "parquet/reader.h"

typedef struct typed_column typed_column;

/* Starts as {0}, and can be reused. */
typedef struct {
    struct ArrowArray batch;
    const struct ArrowSchema *schema;
    size_t row_count;
    typed_column *columns;
    size_t column_count;
    size_t most_columns; /* that any batch has had, whose buffers are kept */
    catenc_text *cells;  /* column after column; unset until one is spelt */
    /* The columns that were scanned for printing, as one field a row. */
    csv_record *records;
    uint32_t *record_ends;
    byte_buffer printed;
} parquet_chunk;

/* Takes the next batch. At the end the chunk has no rows. */
catenc_status parquet_chunk_take(parquet_chunk *chunk, const parquet_reader *reader,
                                 catenc_error *error);
/* Makes the first `columns` ready, with the values among `missing` as nulls, and prints the rest.
 * Threads may share the reader. */
catenc_status parquet_chunk_parse(parquet_chunk *chunk, size_t columns, const string_list *missing,
                                  char delimiter, catenc_error *error);
void parquet_chunk_free(parquet_chunk *chunk);

bool parquet_chunk_is_spelt(const parquet_chunk *chunk, size_t place);
/* Fills the column's cells, once: text as it is, and any other value as its key. */
catenc_status parquet_chunk_spell(parquet_chunk *chunk, size_t place, catenc_error *error);

/* For a column that is not spelt. These two take a type that cannot be read for missing. */
catenc_text parquet_chunk_text(const parquet_chunk *chunk, size_t place, size_t row,
                               char room[CATENC_KEY_BUFFER]);
bool parquet_chunk_number(const parquet_chunk *chunk, size_t place, size_t row, double *number);
/* Adds `count` rows, from `first` on, to a batch that must not outlive the chunk's rows. */
catenc_status parquet_chunk_lend(const parquet_chunk *chunk, size_t place, size_t first,
                                 size_t count, const char *name, catenc_batch *batch,
                                 catenc_error *error);

#endif
