/* The features' columns, from the way that people write them to the way the core reads them.
 *
 * CATENC_INPUTS says what each column is read as, and every command that reads a feature's column
 * passes it through here. A batch has one column of each name. So a column that any feature reads
 * as numbers or times is rewritten for all of them, in fitting and in serving alike. */
#ifndef CATENC_CLI_COLUMNS_FEATURE_INPUTS_H
#define CATENC_CLI_COLUMNS_FEATURE_INPUTS_H

#include <string.h>

#include "base/parallel.h"
#include "columns/amounts.h"
#include "columns/key_dates.h"
#include "program/flags.h"
#include "table/pipeline.h"

/* A column that is read as more than keys. */
typedef struct {
    size_t place;   /* among the requested columns */
    bool is_served; /* and not only fitted */
    measure_column numbers;
    key_dates dates; /* in their place, where it has a name */
    byte_buffer rooms[MAX_THREADS];
} input_column;

/* Starts as {0}, which rewrites nothing. */
typedef struct {
    input_column *columns;
    size_t count;
} input_columns;

/* `uses` is a report on CATENC_INPUTS. The features' columns are the first `count` of those that
 * the open `reader` was asked for, and need not be all of those in `uses`. */
catenc_status input_columns_plan(input_columns *inputs, const catenc_table *uses, size_t count,
                                 const arguments *given, const table_source *source,
                                 catenc_error *error);
/* The same for the new rows of a model, whose inputs are the first columns asked for. */
catenc_status input_columns_serve(input_columns *inputs, const catenc_model *model,
                                  const arguments *given, const table_source *source,
                                  catenc_error *error);
void input_columns_free(input_columns *inputs);

/* The first pass learns how each column is spelt, so it must go in order unless `count` is 0. A
 * later one may run on many threads, and leaves alone the columns that only a fit reads. */
catenc_status input_columns_rewrite(input_columns *inputs, const row_block *block, bool first_pass,
                                    catenc_error *error);

/* Adds to the core's complaint about a number or a date the flags that may settle it. */
void input_columns_advise(catenc_error *error);

/* The columns of a report on CATENC_INPUTS. */
enum { INPUT_COLUMN, INPUT_READ_AS, INPUT_ROLE, INPUT_FEATURE };

static inline bool input_has(const catenc_table *uses, size_t row, size_t column,
                             const char *word) {
    const char *cell = catenc_table_text(uses, row, column).data;
    return cell && strcmp(cell, word) == 0;
}

#endif
