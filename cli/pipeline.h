/* One pass over a table, on several threads. Each worker takes the next chunk, parses it, and
 * carries its rows through the stages. What the stages see, and which failure is reported, do not
 * depend on the number of threads. */
#ifndef CATENC_CLI_PIPELINE_H
#define CATENC_CLI_PIPELINE_H

#include "csv/reader.h"

enum { MAX_STAGES = 4 };

/* Consecutive rows, never none. A stage may change the cells. */
typedef struct {
    int worker; /* below the thread count: the index of this thread's scratch space */
    int64_t first_row;
    size_t count;
    const csv_record *records;
    catenc_text *cells;
    size_t column_stride;
} row_block;

/* The values in one of the requested columns. */
static inline catenc_text *block_column(const row_block *block, size_t column) {
    return block->cells + column * block->column_stride;
}

typedef struct {
    /* An error that names a row of the block comes out naming the file and line. */
    catenc_status (*run)(void *context, const row_block *block, catenc_error *error);
    void *context;
    bool in_order; /* runs on one block at a time, in the table's order */
} pipeline_stage;

typedef struct {
    pipeline_stage stages[MAX_STAGES]; /* up to the first with no `run` */
    size_t columns;                    /* how many of the requested columns the stages read */
    size_t values_per_row;             /* that the stages make; blocks shrink to bound them */
    int threads;                       /* from ce_thread_count */
    const char *activity;              /* for the progress bar, or NULL for none */
} pipeline;

/* Reads the rest of the table, and leaves its counts in the reader. Fails if the file has changed
 * since it was opened. */
catenc_status pipeline_run(const pipeline *plan, csv_reader *reader, catenc_error *error);

/* A batch of the block's first `columns` columns. Free it even on failure. */
catenc_status block_to_batch(const row_block *block, const string_list *names, size_t columns,
                             catenc_batch **batch, catenc_error *error);

/* Allocates the name in a batch of a column with a role. One that is among `names` already goes in
 * twice, since a target is rewritten and a key is not. */
catenc_status role_label(const string_list *names, const char *name, const char *role, char **label,
                         catenc_error *error);

#endif
