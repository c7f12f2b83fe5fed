/* From a batch, or a lone row, to times, ids, numbers and labels in an event_list.
 *
 * Rows are first *bound*, which finds their columns and works out their terms, and then read.
 * Reading may add keys and classes, and leaves them there if it fails: the caller then discards the
 * call (held.h). */
#ifndef CATENC_HISTORY_READ_ROWS_H
#define CATENC_HISTORY_READ_ROWS_H

#include "history/state.h"

typedef struct {
    size_t count;
    int64_t first_row;       /* -1 for a lone row */
    size_t first_vocabulary; /* of those that are read, up to the next */
    size_t vocabulary_end;
    const derived_column *terms;
    bound_terms bound;         /* what the terms of a batch lie in */
    const catenc_batch *batch; /* the measures are in one of these two */
    const catenc_text *texts;
    const column *time;   /* NULL only for labels by id */
    const column *target; /* or NULL, like the next two */
    const column *label_time;
    const column *arrival;
} source_rows;

/* Clear `rows->bound` whatever the outcome. */
catenc_status ce_bind_batch(const catenc_history *history, const catenc_batch *batch,
                            catenc_purpose purpose, int threads, source_rows *rows,
                            catenc_error *error);
/* Allocates nothing: the row lies in the history's own room. */
catenc_status ce_bind_row(catenc_history *history, const catenc_text *keys, const catenc_text *time,
                          bool is_event, source_rows *row, catenc_error *error);

/* Writes the rows' times and ids from row `first` of `events` on. `adds` enters new keys. */
catenc_status ce_read_rows(catenc_history *history, const source_rows *rows, bool adds, int threads,
                           event_list *events, size_t first, catenc_error *error);
time_reader ce_time_reader(const catenc_history *history, const source_rows *rows,
                           const column *source);

/* Reads the measures of the held rows from `first` on. */
catenc_status ce_read_measures(catenc_history *history, const source_rows *rows, int threads,
                               size_t first, catenc_error *error);
/* The first time that a history meets decides its scale. */
catenc_status ce_settle_scale(catenc_history *history, const time_reader *times,
                              catenc_error *error);

/* Reads the labels of the held rows from `first` on. Late ones wait in the log for a stream, and
 * else as held changes. */
catenc_status ce_hold_labels(catenc_history *history, const source_rows *rows, size_t first,
                             catenc_error *error);

#endif
