/* Recording events and labels. Rows are first held (held.h), where they can still be discarded.
 * Then they join the log, which cannot fail once all room is made, or they go into the stream,
 * which takes them back if one fails. So a call that fails has recorded nothing. */
#include <assert.h>

#include "batch/batch.h"
#include "history/forms.h"
#include "history/held.h"
#include "history/log/answers.h"
#include "history/log/expiry.h"
#include "history/log/statistics.h"
#include "history/log/window.h"
#include "history/output.h"
#include "history/read_rows.h"
#include "history/savepoint.h"
#include "history/stream/arrivals.h"
#include "history/stream/entries.h"
#include "history/time_limits.h"
#include "history/time_warnings.h"
#include "history/warnings.h"

static call_type call_type_of(catenc_purpose purpose, bool is_lone) {
    return is_lone                              ? CALL_TO_TAKE_ONE
           : purpose == CATENC_TO_RECORD        ? CALL_TO_RECORD
           : purpose == CATENC_TO_REPLAY        ? CALL_TO_REPLAY
           : purpose == CATENC_TO_RECORD_LABELS ? CALL_TO_LABEL
                                                : CALL_TO_ASK_AMONG;
}

/* `first_row` is -1 for a lone row. The first rows of a call decide on the history's form. */
static catenc_status begin_holding(catenc_history *history, catenc_purpose purpose, size_t rows,
                                   int64_t first_row, catenc_error *error) {
    const size_t count = history->plan->vocabulary_count;
    if ((unsigned)purpose > CATENC_TO_ASK)
        return FAIL(error, CATENC_BAD_USAGE, "rows are held for a catenc_purpose");
    purpose = purpose == CATENC_TO_ASK ? CATENC_TO_RECORD_AND_ASK : purpose;
    if (history->is_holding && history->purpose != purpose)
        return ce_refuse_while_holding(history, error);
    if (history->is_holding && history->held + history->question_count > 0)
        return CATENC_OK;
    if (purpose == CATENC_TO_RECORD_LABELS && !history->plan->needs_target)
        return FAIL(error, CATENC_BAD_USAGE, "this history has no target feature to take labels");
    ce_history_savepoint_drop(history);
    if (rows > 0)
        TRY(ce_choose_form(history, call_type_of(purpose, first_row < 0), rows, error));
    if (history->stream)
        ce_stream_sweep(history, rows, purpose == CATENC_TO_RECORD_LABELS);
    else
        TRY(ce_log_sweep(history, false, error));
    history->log.has_late =
        history->plan->needs_target && (history->stream || history->plan->options.id);
    for (size_t i = 0; i < count; i++)
        history->old_sizes[i] = history->dictionaries[i]->size;
    history->old_sizes[count] = history->classes->size;
    history->before = history->progress;
    history->is_holding = true;
    history->purpose = purpose;
    return CATENC_OK;
}

/* The stream judges its events as they arrive. */
static catenc_status check_order(const catenc_history *history, const source_rows *rows,
                                 size_t first, catenc_error *error) {
    const bool are_labels = history->purpose == CATENC_TO_RECORD_LABELS;
    if (!history->progress.has_events)
        return are_labels
                   ? FAIL(error, CATENC_BAD_DATA, "there are no events to label; record them first")
                   : CATENC_OK;
    if (are_labels ? history->plan->options.id != NULL : history->stream != NULL)
        return CATENC_OK;
    const moment newest = newest_time(history);
    for (size_t row = 0; row < rows->count; row++) {
        const moment time = event_time(&history->log, first + row);
        const int64_t number = row_in_table(rows->first_row, row);
        if (!are_labels && is_before(time, newest))
            return ce_fail_late_event(history, time, number, error);
        if (are_labels && is_before(newest, time))
            return FAIL_AT(error, number, CATENC_BAD_DATA,
                           "the event at %s is later than the newest recorded, at %s; record an "
                           "event before its label, and give the event's own time",
                           TIME_TEXT(history, time), TIME_TEXT(history, newest));
    }
    return CATENC_OK;
}

static catenc_status hold_rows(catenc_history *history, const source_rows *rows, int threads,
                               catenc_error *error) {
    const size_t first = history->recorded + history->held;
    if (rows->count == 0)
        return CATENC_OK;
    if (history->held == 0)
        history->first_held_row = rows->first_row;
    if (!rows->time && !history->progress.has_events)
        return check_order(history, rows, first, error);
    TRY(ce_read_rows(history, rows, true, threads, &history->log, first, error));
    TRY(check_order(history, rows, first, error));
    if (history->purpose != CATENC_TO_RECORD_LABELS)
        TRY(ce_read_measures(history, rows, threads, first, error));
    if (history->plan->needs_target)
        TRY(ce_hold_labels(history, rows, first, error));
    history->held += rows->count;
    return CATENC_OK;
}

static catenc_status hold_questions(catenc_history *history, const source_rows *rows, int threads,
                                    catenc_error *error) {
    if (rows->count > 0)
        TRY(ce_read_rows(history, rows, true, threads, &history->questions, history->question_count,
                         error));
    history->question_count += rows->count;
    return CATENC_OK;
}

static catenc_status hold_batch(catenc_history *history, const catenc_batch *batch,
                                catenc_purpose purpose, int threads, catenc_error *error) {
    TRY(begin_holding(history, purpose, batch ? batch->rows : 0, 0, error));
    if (!batch)
        return CATENC_OK;
    if (ce_batch_role(batch, CATENC_WEIGHT))
        return FAIL(error, CATENC_BAD_USAGE, "a history takes no weights; leave them out");
    source_rows rows;
    catenc_status status = ce_bind_batch(history, batch, purpose, threads, &rows, error);
    if (status == CATENC_OK)
        status =
            (purpose == CATENC_TO_ASK ? hold_questions : hold_rows)(history, &rows, threads, error);
    ce_bound_terms_clear(&rows.bound);
    return status;
}

static catenc_status make_room(catenc_history *history, uint32_t **order, catenc_error *error) {
    if (history->purpose != CATENC_TO_RECORD_LABELS && history->held > 0) {
        TRY(ce_events_sort(&history->log, history->recorded, history->held, order, error));
        TRY(ce_check_held_jumps(history, *order, error));
    }
    for (size_t i = 0; i < history->plan->feature_count; i++)
        TRY(ce_window_reserve(history, &history->windows[i], error));
    return CATENC_OK;
}

static void join_log(catenc_history *history) {
    for (size_t i = 0; i < history->plan->feature_count; i++) {
        window *own = &history->windows[i];
        /* The held changes lie just past the heap, so each push takes the place of the one it adds.
         */
        for (; own->held_changes > 0; own->held_changes--)
            ce_heap_push(&own->coming, EARLIEST_FIRST, own->coming.items[own->coming.count]);
    }
    if (history->purpose != CATENC_TO_RECORD_LABELS && history->held > 0) {
        assert(history->recorded == 0 ||
               !is_before(event_time(&history->log, history->recorded),
                          event_time(&history->log, history->recorded - 1)));
        ce_note_held_times(history);
        history->recorded += history->held;
        note_events(history, history->held, event_time(&history->log, history->recorded - 1));
    }
}

static catenc_status take_into_log(catenc_history *history, int threads,
                                   const catenc_matrix *matrix, catenc_error *error) {
    uint32_t *order = NULL;
    catenc_status status = make_room(history, &order, error);
    const question_range asked = {&history->log, history->recorded, history->held, order, matrix};
    if (status == CATENC_OK && matrix)
        status = ce_replay_statistics(history, &asked, threads, error);
    if (status == CATENC_OK)
        join_log(history);
    if (status == CATENC_OK && matrix)
        ce_answer(history, &asked, threads);
    ce_release(order);
    return status;
}

/* Takes the held rows in if `status` is CATENC_OK, and otherwise discards them. */
static catenc_status finish(catenc_history *history, catenc_status status, int threads,
                            const catenc_matrix *matrix, catenc_error *error) {
    if (status == CATENC_OK)
        status = history->stream ? ce_stream_take_in(history, matrix, error)
                                 : take_into_log(history, threads, matrix, error);
    if (status != CATENC_OK) {
        catenc_history_discard(history);
        return status;
    }
    history->progress.has_moved_on |= history->held > 0;
    history->progress.has_parted |= history->held > 0 && history->fork_count != ce_fork_count();
    if (history->stream)
        ce_drop_held_keys(history);
    if (history->stream && !history->savepoint)
        ce_stream_commit(history->stream);
    ce_release_held(history);
    return CATENC_OK;
}

catenc_status catenc_history_hold(catenc_history *history, const catenc_batch *batch,
                                  catenc_purpose purpose, int threads, catenc_error *error) {
    catenc_status status = hold_batch(history, batch, purpose, threads, error);
    if (status != CATENC_OK)
        catenc_history_discard(history);
    return status;
}

/* A call with no batch takes what is held as it stands. */
static catenc_status hold_last(catenc_history *history, const catenc_batch *batch,
                               catenc_purpose purpose, int threads, catenc_error *error) {
    return !batch && history->is_holding && history->purpose == purpose
               ? CATENC_OK
               : hold_batch(history, batch, purpose, threads, error);
}

catenc_status catenc_history_record(catenc_history *history, const catenc_batch *batch, int threads,
                                    catenc_error *error) {
    return finish(history, hold_last(history, batch, CATENC_TO_RECORD, threads, error), threads,
                  NULL, error);
}

catenc_status catenc_history_record_labels(catenc_history *history, const catenc_batch *batch,
                                           int threads, catenc_error *error) {
    return finish(history, hold_last(history, batch, CATENC_TO_RECORD_LABELS, threads, error),
                  threads, NULL, error);
}

catenc_status catenc_history_replay(catenc_history *history, const catenc_batch *batch, int threads,
                                    const catenc_matrix *matrix, catenc_error *error) {
    catenc_status status = hold_last(history, batch, CATENC_TO_REPLAY, threads, error);
    if (status == CATENC_OK)
        status = check_history_matrix(history, matrix, history->held, error);
    return finish(history, status, threads, matrix, error);
}

catenc_status catenc_history_replay_at(catenc_history *history, int threads,
                                       const catenc_matrix *matrix, catenc_error *error) {
    catenc_status status = hold_last(history, NULL, CATENC_TO_RECORD_AND_ASK, threads, error);
    if (status == CATENC_OK)
        status = check_history_matrix(history, matrix, history->question_count, error);
    return finish(history, status, threads, matrix, error);
}

/* `matrix` is NULL unless the row is served. */
static catenc_status take_row(catenc_history *history, const catenc_text *keys, catenc_text time,
                              double label, const catenc_matrix *matrix, catenc_error *error) {
    const column target = {.name = "label",
                           .type = TYPE_FLOAT,
                           .width = sizeof label,
                           .rows = 1,
                           .values = (const char *)&label};
    source_rows row;
    if (matrix)
        TRY(ce_refuse_while_holding(history, error));
    catenc_status status = ce_bind_row(history, keys, &time, true, &row, error);
    row.target = isnan(label) ? NULL : &target;
    if (status == CATENC_OK)
        status = begin_holding(history, CATENC_TO_RECORD, 1, -1, error);
    history->is_serving = matrix && status == CATENC_OK;
    if (status == CATENC_OK)
        status = hold_rows(history, &row, 1, error);
    return finish(history, status, 1, matrix, error);
}

catenc_status catenc_history_record_row(catenc_history *history, const catenc_text *keys,
                                        catenc_text time, double label, catenc_error *error) {
    return take_row(history, keys, time, label, NULL, error);
}

catenc_status catenc_history_serve(catenc_history *history, const catenc_text *keys,
                                   catenc_text time, double label, double *values,
                                   catenc_error *error) {
    catenc_matrix matrix = {.column_stride = 1};
    matrix.values = values;
    TRY(check_history_matrix(history, &matrix, 1, error));
    return take_row(history, keys, time, label, &matrix, error);
}
