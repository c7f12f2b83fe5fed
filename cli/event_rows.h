/* Events as batches: their times, keys and labels. */
#ifndef CATENC_CLI_EVENT_ROWS_H
#define CATENC_CLI_EVENT_ROWS_H

#include "catenc/history.h"
#include "dates.h"
#include "measure.h"
#include "options.h"
#include "pipeline.h"

/* Starts as {0}. The requested columns are the time, any label time, the keys and any target. */
typedef struct {
    const string_list *names;
    size_t time_count;
    size_t key_end;
    bool has_target;
    date_survey dates;
    measure_column target;
    char *target_label; /* its name in a batch */
    byte_buffer time_text[2];
    byte_buffer target_text;
} event_rows;

catenc_status event_rows_request(event_rows *rows, const arguments *given,
                                 const catenc_history *history, string_list *names,
                                 catenc_error *error);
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
