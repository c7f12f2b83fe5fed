/* Writing an encoded table: a pass that computes each block's values, and has a sink put them after
 * the input's columns. Every row is written once, and in order. */
#ifndef CATENC_CLI_TABLE_ENCODED_TABLE_H
#define CATENC_CLI_TABLE_ENCODED_TABLE_H

#include "files/output.h"
#include "program/flags.h"
#include "table/pipeline.h"

/* The columns to ask a reader for: first those that are read, then those of --keep. Starts as {0}.
 */
typedef struct {
    string_list names;
    size_t read_count;
    byte_buffer kept_names; /* holds the rest of `names` */
} column_request;

/* Call once the columns to read are in `names`. */
catenc_status column_request_finish(column_request *request, const arguments *given,
                                    catenc_error *error);
void column_request_free(column_request *request);

typedef struct {
    const column_request *request;
    const catenc_table *outputs; /* their names, in the first column */
    /* Fills `matrix`, which is dense float64 with any strides, with the block's values. */
    catenc_status (*compute)(void *context, const row_block *block, const catenc_matrix *matrix,
                             catenc_error *error);
    void *context;
    bool in_order; /* whether `compute` must see one block at a time, in the table's order */
} encoded_table;

/* Fails unless a table can have so many features' columns. Call it before their names are made. */
catenc_status encoded_table_check_width(size_t outputs, catenc_error *error);
catenc_status encoded_table_write(const encoded_table *table, const arguments *given,
                                  table_source *source, output_file *output, catenc_error *error);
/* Fails if the output is the very file being read, as after >>, which would never end. */
catenc_status encoded_table_check(const table_source *source, const output_file *output,
                                  catenc_error *error);

#endif
