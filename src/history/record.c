/* Recording events and labels. Rows are first held past the end of the log, where they can still be
 * taken back; once all room is made, nothing can fail. */
#include "batch/batch.h"
#include "history/history.h"

void catenc_history_discard(catenc_history *history) {
    const size_t count = history->plan->vocabulary_count;
    if (!history->is_holding)
        return;
    ce_history_drop_mark(history);
    for (size_t i = 0; i < count; i++)
        ce_dictionary_truncate(history->dictionaries[i], history->old_sizes[i]);
    ce_dictionary_truncate(history->classes, history->old_sizes[count]);
    for (size_t i = 0; i < history->plan->feature_count; i++)
        history->windows[i].held_changes = 0;
    history->held = 0;
    history->is_holding = false;
}

static catenc_status begin_holding(catenc_history *history, catenc_purpose purpose,
                                   catenc_error *error) {
    const size_t count = history->plan->vocabulary_count;
    if ((unsigned)purpose > CATENC_TO_RECORD_LABELS)
        return FAIL(error, CATENC_BAD_USAGE, "rows are held for a catenc_purpose");
    if (history->is_holding)
        return history->purpose == purpose ? CATENC_OK : ce_refuse_while_holding(history, error);
    if (purpose == CATENC_TO_RECORD_LABELS && !history->plan->needs_target)
        return FAIL(error, CATENC_BAD_USAGE, "this history has no target feature to take labels");
    TRY(ce_tidy(history, false, error));
    for (size_t i = 0; i < count; i++)
        history->old_sizes[i] = history->dictionaries[i]->size;
    history->old_sizes[count] = history->classes->size;
    history->is_holding = true;
    history->purpose = purpose;
    return CATENC_OK;
}

static catenc_status check_order(const catenc_history *history, const source_rows *rows,
                                 size_t first, catenc_error *error) {
    const bool are_labels = history->purpose == CATENC_TO_RECORD_LABELS;
    if (history->recorded == 0)
        return are_labels
                   ? FAIL(error, CATENC_BAD_DATA, "there are no events to label; record them first")
                   : CATENC_OK;
    const moment newest = newest_time(history);
    for (size_t row = 0; row < rows->count; row++) {
        moment time = event_time(&history->log, first + row);
        if (are_labels ? is_before(newest, time) : is_before(time, newest))
            return FAIL_AT(error, row_in_table(rows->first_row, row), CATENC_BAD_DATA,
                           "the event at %s is %s than the newest recorded, at %s; %s",
                           TIME_TEXT(history, time), are_labels ? "later" : "older",
                           TIME_TEXT(history, newest),
                           are_labels
                               ? "record an event before its label, and give the event's own time"
                               : "record events in time order and only once, or replay them all in "
                                 "a new history");
    }
    return CATENC_OK;
}

static catenc_status hold_rows(catenc_history *history, const source_rows *rows, int threads,
                               catenc_error *error) {
    const size_t first = history->recorded + history->held;
    if (rows->count == 0)
        return CATENC_OK;
    TRY(ce_read_rows(history, rows, true, threads, &history->log, first, error));
    TRY(check_order(history, rows, first, error));
    if (history->plan->needs_target)
        TRY(ce_hold_labels(history, rows, first, error));
    history->held += rows->count;
    return CATENC_OK;
}

/* A replay that overlooked the label times would leak, so there the column must exist. */
static catenc_status bind_labels(const catenc_history *history, const catenc_batch *batch,
                                 source_rows *rows, catenc_error *error) {
    const char *name = history->plan->options.label_time;
    rows->target = ce_batch_role(batch, CATENC_TARGET);
    rows->label_time = ce_batch_role(batch, CATENC_LABEL_TIME);
    if (!rows->target && history->purpose != CATENC_TO_RECORD)
        return FAIL(error, CATENC_BAD_USAGE,
                    "target features need a target; say which column holds it");
    if (!rows->target || rows->label_time || !name)
        return CATENC_OK;
    bool is_there = dictionary_find(batch->names, ce_key_of_bytes(name, strlen(name))) != NO_ID;
    return is_there || history->purpose == CATENC_TO_REPLAY
               ? ce_batch_find(batch, name, &rows->label_time, error)
               : CATENC_OK;
}

static catenc_status hold_batch(catenc_history *history, const catenc_batch *batch,
                                catenc_purpose purpose, int threads, catenc_error *error) {
    source_rows rows;
    TRY(begin_holding(history, purpose, error));
    if (!batch)
        return CATENC_OK;
    if (ce_batch_role(batch, CATENC_WEIGHT))
        return FAIL(error, CATENC_BAD_USAGE, "a history takes no weights; leave them out");
    catenc_status status =
        ce_bind_batch(history, batch, purpose != CATENC_TO_RECORD_LABELS, threads, &rows, error);
    if (status == CATENC_OK && history->plan->needs_target)
        status = bind_labels(history, batch, &rows, error);
    if (status == CATENC_OK)
        status = hold_rows(history, &rows, threads, error);
    ce_bound_terms_clear(&rows.bound);
    return status;
}

static catenc_status make_room(catenc_history *history, uint32_t **order, catenc_error *error) {
    if (history->purpose != CATENC_TO_RECORD_LABELS)
        TRY(ce_events_sort(&history->log, history->recorded, history->held, order, error));
    for (size_t i = 0; i < history->plan->feature_count; i++)
        TRY(ce_window_reserve(history, &history->windows[i], error));
    return CATENC_OK;
}

static void take_in(catenc_history *history) {
    for (size_t i = 0; i < history->plan->feature_count; i++) {
        window *own = &history->windows[i];
        for (; own->held_changes > 0; own->held_changes--)
            ce_heap_push(&own->coming, EARLIEST_FIRST, own->coming.items[own->coming.count]);
    }
    if (history->purpose != CATENC_TO_RECORD_LABELS && history->held > 0) {
        ce_weigh_times(history);
        history->recorded += history->held;
    }
    history->held = 0;
    history->is_holding = false;
}

/* Takes the held rows in if `status` is CATENC_OK, and otherwise discards them. */
static catenc_status finish(catenc_history *history, catenc_status status, int threads,
                            const catenc_matrix *matrix, catenc_error *error) {
    uint32_t *order = NULL;
    if (status == CATENC_OK)
        status = make_room(history, &order, error);
    questions asked = {&history->log, history->recorded, history->held, order, matrix};
    if (status == CATENC_OK)
        take_in(history);
    else
        catenc_history_discard(history);
    if (status == CATENC_OK && matrix)
        ce_answer(history, &asked, threads);
    ce_release(order);
    return status;
}

catenc_status catenc_history_hold(catenc_history *history, const catenc_batch *batch,
                                  catenc_purpose purpose, int threads, catenc_error *error) {
    catenc_status status = hold_batch(history, batch, purpose, threads, error);
    if (status != CATENC_OK)
        catenc_history_discard(history);
    return status;
}

catenc_status catenc_history_record(catenc_history *history, const catenc_batch *batch, int threads,
                                    catenc_error *error) {
    return finish(history, hold_batch(history, batch, CATENC_TO_RECORD, threads, error), threads,
                  NULL, error);
}

catenc_status catenc_history_record_labels(catenc_history *history, const catenc_batch *batch,
                                           int threads, catenc_error *error) {
    return finish(history, hold_batch(history, batch, CATENC_TO_RECORD_LABELS, threads, error),
                  threads, NULL, error);
}

catenc_status catenc_history_replay(catenc_history *history, const catenc_batch *batch, int threads,
                                    const catenc_matrix *matrix, catenc_error *error) {
    catenc_status status = hold_batch(history, batch, CATENC_TO_REPLAY, threads, error);
    if (status == CATENC_OK)
        status = ce_check_history_matrix(history, matrix, history->held, error);
    return finish(history, status, threads, matrix, error);
}

catenc_status catenc_history_record_row(catenc_history *history, const catenc_text *keys,
                                        catenc_text time, double label, catenc_error *error) {
    const column target = {.name = "label",
                           .type = TYPE_FLOAT,
                           .width = sizeof label,
                           .rows = 1,
                           .values = (const char *)&label};
    source_rows row;
    catenc_status status = ce_bind_row(history, keys, &time, true, &row, error);
    row.target = isnan(label) ? NULL : &target;
    if (status == CATENC_OK)
        status = begin_holding(history, CATENC_TO_RECORD, error);
    if (status == CATENC_OK)
        status = hold_rows(history, &row, 1, error);
    return finish(history, status, 1, NULL, error);
}
