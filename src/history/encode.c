/* Questions about new rows. They record nothing and add no key, though they may change the
 * history's form, and they add to its counters. */
#include <assert.h>

#include "history/forms.h"
#include "history/held.h"
#include "history/log/answers.h"
#include "history/log/expiry.h"
#include "history/output.h"
#include "history/read_rows.h"
#include "history/stream/answers.h"
#include "history/time_limits.h"

static catenc_status encode_by_log(catenc_history *history, const source_rows *rows,
                                   event_list *room, int threads, const catenc_matrix *matrix,
                                   catenc_error *error) {
    TRY(ce_read_rows(history, rows, false, threads, room, 0, error));
    uint32_t *order = NULL;
    catenc_status status = ce_events_sort(room, 0, rows->count, &order, error);
    if (status == CATENC_OK && !ce_log_can_answer(history, event_time(room, 0)))
        status = ce_fail_late_question(history, event_time(room, 0),
                                       row_in_table(rows->first_row, order ? order[0] : 0), error);
    if (status == CATENC_OK)
        ce_answer(history, &(question_range){room, 0, rows->count, order, matrix}, threads);
    ce_release(order);
    return status;
}

static catenc_status encode(catenc_history *history, const source_rows *rows, int threads,
                            const catenc_matrix *matrix, catenc_error *error) {
    TRY(ce_refuse_while_holding(history, error));
    assert(ce_history_is_at_rest(history));
    TRY(check_history_matrix(history, matrix, rows->count, error));
    if (rows->count == 0)
        return CATENC_OK;
    TRY(ce_choose_form(history, CALL_TO_ENCODE, rows->count, error));
    if (history->stream)
        return ce_stream_encode(history, rows, matrix, error);
    if (!rows->batch)
        return encode_by_log(history, rows, &history->questions, threads, matrix, error);
    event_list room = {0};
    catenc_status status = ce_events_start(&room, history->plan, true, error);
    if (status == CATENC_OK)
        status = encode_by_log(history, rows, &room, threads, matrix, error);
    ce_events_clear(&room);
    return status;
}

catenc_status catenc_history_encode(catenc_history *history, const catenc_batch *batch, int threads,
                                    const catenc_matrix *matrix, catenc_error *error) {
    source_rows rows;
    catenc_status status = ce_bind_batch(history, batch, CATENC_TO_ASK, threads, &rows, error);
    if (status == CATENC_OK)
        status = encode(history, &rows, threads, matrix, error);
    ce_bound_terms_clear(&rows.bound);
    return status;
}

catenc_status catenc_history_encode_row(catenc_history *history, const catenc_text *keys,
                                        catenc_text time, double *values, catenc_error *error) {
    source_rows row;
    TRY(ce_bind_row(history, keys, &time, false, &row, error));
    catenc_matrix matrix = {.column_stride = 1};
    matrix.values = values;
    return encode(history, &row, 1, &matrix, error);
}
