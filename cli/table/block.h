/* Consecutive rows of a table, in either format, as the stages of a pass see them.
 *
 * Every column of CSV is cells of text. A column of Parquet keeps its type, and has cells only once
 * it is spelt. A stage may change the cells, and a batch then gets them as they were changed. */
#ifndef CATENC_CLI_TABLE_BLOCK_H
#define CATENC_CLI_TABLE_BLOCK_H

#include "parquet/chunk.h"

/* Never has no rows. Columns are numbered as they were requested. */
typedef struct {
    int worker; /* below the thread count: the index of this thread's scratch space */
    int64_t first_row;
    size_t count;
    const csv_record *records; /* what a CSV output copies from, or NULL */
    catenc_text *cells;
    size_t column_stride;
    parquet_chunk *typed; /* or NULL */
    size_t first_typed;   /* the block's first row in it */
} row_block;

row_block block_slice(const row_block *block, size_t first, size_t count);

/* Gives a column cells, unless it has them. */
catenc_status block_spell(const row_block *block, size_t place, catenc_error *error);

/* The cells of a column that has them. */
static inline catenc_text *block_column(const row_block *block, size_t place) {
    return block->cells + place * block->column_stride;
}

/* One value of any column. The text may lie in `room`. */
catenc_text block_text(const row_block *block, size_t place, size_t row,
                       char room[CATENC_KEY_BUFFER]);
bool block_number(const row_block *block, size_t place, size_t row, double *number);

/* Adds a column to a batch of the block's rows. */
catenc_status block_lend(const row_block *block, size_t place, const char *name,
                         catenc_batch *batch, catenc_error *error);
/* A batch of the block's first `columns` columns. Free it even on failure. */
catenc_status block_to_batch(const row_block *block, const string_list *names, size_t columns,
                             catenc_batch **batch, catenc_error *error);

/* Allocates the name in a batch of a column with a role. One that is among `names` already goes in
 * twice, since a target is rewritten and a key is not. */
catenc_status role_label(const string_list *names, const char *name, const char *role, char **label,
                         catenc_error *error);

#endif
