/* Which of its two forms a history should have for a call.
 *
 * A move is made only for a call that needs it, or once calls that suit the other form have added
 * up to about as much work. */
#include "history/forms.h"
#include "history/log/expiry.h"
#include "history/stream/answers.h"

/* The log pays for a call with at least this share of its events. */
enum { LEAST_SHARE = 8, FEW_EVENTS = 256 };

size_t ce_kept_events(const catenc_history *history) {
    return history->stream ? ce_stream_kept_events(history)
                           : history->recorded - ce_expired_events(history);
}

/* The log takes rows in time order, once each, and none older than it has. */
static bool suits_log(const catenc_history *history) {
    const fit_options *options = &history->plan->options;
    const bool may_be_late = options->lateness.is_set || options->drops_late;
    return !options->id && !options->arrival_time && !options->ties_by_arrival &&
           !(may_be_late && history->progress.has_events);
}

static bool wants_log(catenc_history *history, call_type call, size_t rows) {
    const bool is_log = !history->stream;
    const size_t events = ce_kept_events(history);
    const bool is_slid = !has_statistics(history->plan);
    if (!suits_log(history) || call == CALL_TO_TAKE_ONE || call == CALL_TO_ASK_AMONG)
        return false;
    if (call == CALL_TO_LABEL)
        return is_log;
    /* Statistics are replayed from the whole log, and recording gets a history ready to serve. */
    if (!is_slid)
        return call == CALL_TO_REPLAY && rows >= events / LEAST_SHARE && rows > 1;
    /* A window slides on from where it is, but a question may take it anywhere. */
    if (is_log)
        return call != CALL_TO_ENCODE || events <= FEW_EVENTS || rows >= events / LEAST_SHARE;
    history->rows_in_tables += rows;
    return rows >= TILE_ROWS && history->rows_in_tables >= events;
}

catenc_status ce_choose_form(catenc_history *history, call_type call, size_t rows,
                             catenc_error *error) {
    if (history->stream && (call == CALL_TO_TAKE_ONE || rows == 1)) {
        history->rows_in_tables = 0;
        return CATENC_OK;
    }
    if (wants_log(history, call, rows) == !history->stream)
        return CATENC_OK;
    history->rows_in_tables = 0;
    return history->stream ? ce_move_to_log(history, error) : ce_move_to_stream(history, error);
}
