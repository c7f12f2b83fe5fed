/* Events as batches: their times, keys and labels. */
#ifndef CATENC_CLI_EVENT_ROWS_H
#define CATENC_CLI_EVENT_ROWS_H

#include "catenc/history.h"
#include "dates.h"
#include "encoded.h"
#include "inputs.h"
#include "measure.h"
#include "options.h"
#include "pipeline.h"

/* A time, from one column or from several that are joined by spaces. */
typedef struct {
    const char *name; /* as the flag gives it, which is its name in a batch */
    size_t first;     /* among the requested columns */
    size_t count;
    byte_buffer part_names;
    byte_buffer joined_text;
    byte_buffer plain_text;
} time_column;

/* Starts as {0}. The requested columns are those of the time and of any label time, then the keys,
 * then any target. */
typedef struct {
    const string_list *names;
    time_column times[2];
    size_t time_count;
    size_t key_start;
    size_t key_end;
    bool has_target;
    date_survey dates;
    input_columns inputs; /* but for the times themselves */
    measure_column target;
    char *target_label; /* its name in a batch */
    byte_buffer target_text;
} event_rows;

/* Fills in the request, and opens the input for it, to be read twice. */
catenc_status event_rows_open(event_rows *rows, const arguments *given,
                              const catenc_history *history, column_request *request,
                              csv_reader *reader, catenc_error *error);
void event_rows_free(event_rows *rows);

/* A fact of CATENC_FACTS that is text, or NULL. */
const char *history_fact(const catenc_table *facts, const char *name);

/* A first pass, over the times alone. `facts` are those of the history that will take them. */
catenc_status event_rows_survey(event_rows *rows, const arguments *given, const catenc_table *facts,
                                csv_reader *reader, bool *is_sorted, catenc_error *error);

/* Blocks must come in order. Free the batch even on failure. */
catenc_status event_rows_batch(event_rows *rows, const row_block *block, catenc_batch **batch,
                               catenc_error *error);

#endif
