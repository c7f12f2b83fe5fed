/* The files that a history reads, as batches: events, questions about them, or their labels.
 *
 * Each is read at least twice: a survey settles how its times are spelt before the core sees one.
 */
#ifndef CATENC_CLI_HISTORY_EVENT_ROWS_H
#define CATENC_CLI_HISTORY_EVENT_ROWS_H

#include "catenc/history.h"
#include "columns/amounts.h"
#include "columns/date_survey.h"
#include "columns/feature_inputs.h"
#include "program/flags.h"
#include "table/encoded_table.h"
#include "table/pipeline.h"

typedef enum { ROWS_OF_EVENTS, ROWS_OF_QUESTIONS, ROWS_OF_LABELS } rows_kind;

/* A time, from one column or from several that are joined by spaces. */
typedef struct {
    flag naming;
    const char *name; /* as the flag gives it, which is its name in a batch */
    unsigned uses;    /* for dates_survey */
    size_t first;     /* among the requested columns */
    size_t count;
    byte_buffer part_names;
    byte_buffer joined_text;
    byte_buffer plain_text;
} time_column;

/* Starts with the first four fields set, and the rest zero. The requested columns are those of the
 * times, then the keys and measures, then any target. */
typedef struct {
    const arguments *given;
    rows_kind kind;
    bool has_target;
    bool is_written; /* so that --keep is about it */

    table_source source;
    column_request request;
    int64_t surveyed; /* rows */
    bool is_sorted;
    time_column times[3];
    size_t time_count;
    size_t key_start;
    size_t key_end;
    size_t id_place; /* where there is --id, but for questions */
    date_survey dates;
    input_columns inputs; /* but for the times themselves */
    measure_column target;
    char *target_label; /* its name in a batch */
    byte_buffer target_text;
} event_rows;

/* Opens the file, to be read twice. */
catenc_status event_rows_open(event_rows *rows, const char *path, const catenc_history *history,
                              catenc_error *error);
void event_rows_free(event_rows *rows);
/* Whether the file has a column, whether or not it was requested. */
bool event_rows_have(event_rows *rows, const char *name);

/* A first pass, over the times. `facts` are those of the history that will take them. `also`, if it
 * has a function, is run on every column as it is written. */
catenc_status event_rows_survey(event_rows *rows, const catenc_table *facts, pipeline_stage also,
                                catenc_error *error);
/* A second pass. */
catenc_status event_rows_read(event_rows *rows, pipeline_stage stage, catenc_error *error);

/* Turns the cells into what the core reads. Blocks must come in order. */
catenc_status event_rows_rewrite(event_rows *rows, const row_block *block, catenc_error *error);
/* Of rows that were rewritten. Free the batch even on failure. */
catenc_status event_rows_batch(const event_rows *rows, const row_block *block, catenc_batch **batch,
                               catenc_error *error);

#endif
