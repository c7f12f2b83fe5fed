/* Training rows as batches: the features' columns, and those that flags give a role.
 *
 * Both passes make the same batch of a row, but for its target, so that it gets the same fold. */
#ifndef CATENC_CLI_FIT_TRAINING_ROWS_H
#define CATENC_CLI_FIT_TRAINING_ROWS_H

#include "base/parallel.h"
#include "columns/feature_inputs.h"
#include "program/flags.h"
#include "table/pipeline.h"

enum { ROLES = CATENC_FOLD + 1 };

typedef struct {
    byte_buffer target_text;
    byte_buffer weight_text;
    double *weights;
} role_scratch;

/* Starts as {0}. */
typedef struct {
    const string_list *names;
    size_t input_count;
    size_t columns[ROLES]; /* among `names` */
    char *labels[ROLES];   /* the column's name in a batch, or NULL for a role that none has */
    bool skips_unlabelled; /* such a row gets a weight of 0, and so keeps its place and its fold */
    int64_t unlabelled;
    input_columns inputs;
    measure_column target;
    measure_column weight;
    role_scratch scratch[MAX_THREADS];
} training_rows;

/* Adds the roles' columns to `names`, which holds the features' columns. */
catenc_status training_rows_request(training_rows *rows, const arguments *given, string_list *names,
                                    catenc_error *error);
/* Call once the source is open. */
void training_rows_begin(training_rows *rows, const arguments *given, const table_source *source);
void training_rows_free(training_rows *rows);

/* The first pass takes the target, and must go in order. The second may run on many threads. Free
 * the batch even on failure. */
catenc_status training_rows_batch(training_rows *rows, const row_block *block, bool first_pass,
                                  catenc_batch **batch, catenc_error *error);

/* Adds to the core's complaint about a target the flags that may settle it. Returns `status`. */
catenc_status training_rows_advise(catenc_status status, catenc_error *error);

/* Appends a line on the rows that were left out, if there are any. */
void training_rows_describe(const training_rows *rows, byte_buffer *text);

#endif
