/* Questions about new rows, which record nothing. */
#include "history/history.h"

/* The rule goes by what has expired, and not by what has been freed, so it is the same however the
 * events came. */
static catenc_status check_reach(const catenc_history *history, moment time, int64_t row,
                                 catenc_error *error) {
    if (history->recorded == 0 || !is_before(time, newest_time(history)))
        return CATENC_OK;
    size_t expired = ce_expired_events(history);
    moment dropped = expired > 0 ? event_time(&history->log, expired - 1) : history->dropped;
    if ((expired == 0 && !history->has_dropped) ||
        is_before(dropped, moment_minus(&history->scale, time, history->reach)))
        return CATENC_OK;
    return FAIL_AT(error, row, CATENC_BAD_DATA,
                   "the events that the time %s would see are already dropped; ask about the "
                   "newest recorded time, %s, or later, or replay the events in a new history",
                   TIME_TEXT(history, time), TIME_TEXT(history, newest_time(history)));
}

static catenc_status encode(catenc_history *history, const source_rows *rows, event_list *room,
                            int threads, const catenc_matrix *matrix, catenc_error *error) {
    TRY(ce_refuse_while_holding(history, error));
    TRY(ce_check_history_matrix(history, matrix, rows->count, error));
    if (rows->count == 0)
        return CATENC_OK;
    TRY(ce_read_rows(history, rows, false, threads, room, 0, error));
    uint32_t *order = NULL;
    catenc_status status = ce_events_sort(room, 0, rows->count, &order, error);
    if (status == CATENC_OK)
        status = check_reach(history, event_time(room, 0),
                             row_in_table(rows->first_row, order ? order[0] : 0), error);
    if (status == CATENC_OK)
        ce_answer(history, &(questions){room, 0, rows->count, order, matrix}, threads);
    ce_release(order);
    return status;
}

catenc_status catenc_history_encode(catenc_history *history, const catenc_batch *batch, int threads,
                                    const catenc_matrix *matrix, catenc_error *error) {
    source_rows rows;
    event_list room = {0};
    catenc_status status = ce_bind_batch(history, batch, false, threads, &rows, error);
    if (status == CATENC_OK)
        status = ce_events_start(&room, rows.list_count, false, error);
    if (status == CATENC_OK)
        status = encode(history, &rows, &room, threads, matrix, error);
    ce_bound_terms_clear(&rows.bound);
    ce_events_clear(&room);
    return status;
}

catenc_status catenc_history_encode_row(catenc_history *history, const catenc_text *keys,
                                        catenc_text time, double *values, catenc_error *error) {
    source_rows row;
    TRY(ce_bind_row(history, keys, &time, false, &row, error));
    catenc_matrix matrix = {.column_stride = 1};
    matrix.values = values;
    return encode(history, &row, &history->question, 1, &matrix, error);
}
