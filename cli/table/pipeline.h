/* One pass over a table, on several threads. Each worker takes the next chunk, parses it, and
 * carries its rows through the stages. What the stages see, and which failure is reported, do not
 * depend on the number of threads. */
#ifndef CATENC_CLI_TABLE_PIPELINE_H
#define CATENC_CLI_TABLE_PIPELINE_H

#include "table/source.h"

enum { MAX_STAGES = 4 };

typedef struct {
    /* An error that names a row of the block comes out naming the file and line. */
    catenc_status (*run)(void *context, const row_block *block, catenc_error *error);
    void *context;
    bool in_order; /* runs on one block at a time, in the table's order */
} pipeline_stage;

typedef struct {
    pipeline_stage stages[MAX_STAGES]; /* up to the first with no `run` */
    source_needs needs;
    size_t values_per_row; /* that the stages make; blocks shrink to bound them */
    bool makes_row_groups; /* blocks are large, since each is a row group of Parquet */
    int most_threads;      /* or 0 for all that --threads allows */
    const char *activity;  /* for the progress bar of a run that is not quiet, or NULL */
} pipeline;

/* Reads the rest of the table, and leaves its counts in the source. Fails if the file has changed
 * since it was opened. */
catenc_status pipeline_run(const pipeline *plan, table_source *source, catenc_error *error);

#endif
