#include "history/stream/arrivals.h"

#include <assert.h>

#include "history/stream/answers.h"
#include "history/stream/entries.h"
#include "history/stream/key_records.h"
#include "history/time_limits.h"
#include "history/time_warnings.h"

/* The event with the stream's id, unless it has expired. */
static event *find_event(const catenc_history *history) {
    const stream *own = history->stream;
    const key_record *id = own->ids ? own->records[own->ids->shelf] : NULL;
    const entry *newest =
        id ? ce_timeline_before(id->timelines[own->ids->slot], end_of(LATEST)) : NULL;
    return newest && !is_before(newest->at.time, oldest_kept(history)) ? newest->event : NULL;
}

static int64_t number_of(const catenc_history *history, size_t row) {
    return row_in_table(history->first_held_row, row);
}

static catenc_status take_event(catenc_history *history, size_t row, const catenc_matrix *matrix,
                                catenc_error *error) {
    const size_t count = history->plan->vocabulary_count;
    stream *own = history->stream;
    const moment time = event_time(&history->log, row);
    ce_stream_take_keys(history, &history->log, row, count);
    ce_stream_find(history, count);
    const event *repeated = find_event(history);
    const bool is_late = is_too_late(history, time);
    const bool has_answer = matrix && ce_stream_can_answer(history, time);
    if (is_late && !history->plan->options.drops_late && (!repeated || (matrix && !has_answer)))
        return ce_fail_late_event(history, time, number_of(history, row), error);
    if (!repeated && !is_late) {
        TRY(ce_check_jump(history, time, number_of(history, row), error));
        TRY(ce_stream_make_room(history, count, error));
    }
    if (has_answer)
        ce_stream_answer(history, time, true, repeated, matrix, row);
    else if (matrix)
        ce_write_no_answer(history, matrix, row);
    history->progress.repeated += repeated != NULL;
    history->progress.retimed += own->was_empty && repeated && is_before(repeated->at.time, time);
    history->progress.late += is_late && !repeated;
    if (repeated || is_late)
        return CATENC_OK;
    ce_stream_enter(history, count);
    const event *added = ce_stream_add_event(history, row);
    if (!isnan(added->label.late.label))
        ce_stream_add_label(history, added->records, time,
                            event_numbers(own, added)[LABELS_MEASURE], added->label.late);
    ce_note_time(history, time);
    note_events(history, 1, time);
    /* With no steps to take back, a long replay can keep to the memory of its window. */
    if (own->was_empty)
        ce_stream_expire(history, 2);
    return CATENC_OK;
}

static catenc_status fail_unknown_id(const catenc_history *history, key id, size_t row,
                                     catenc_error *error) {
    const bool any_expired = !ce_stream_can_answer(history, EARLIEST);
    return FAIL_AT(
        error, number_of(history, row), any_expired ? CATENC_TOO_LATE : CATENC_BAD_DATA,
        "no event with the id %s %s; record an event before its label%s", ce_key_quote(id).text,
        any_expired ? "is kept: it was never recorded, or it has left every window"
                    : "was ever recorded",
        any_expired ? ", or give the events' own times too, so that old ones can be told" : "");
}

static catenc_status label_by_id(catenc_history *history, size_t row, catenc_error *error) {
    stream *own = history->stream;
    const size_t ids = own->ids->shelf;
    const key id = dictionary_key(history->dictionaries[ids], history->log.ids[ids][row]);
    late_label late = history->log.late[row];
    own->records[ids] = ce_shelf_find(&own->shelves[ids], id);
    event *labelled = find_event(history);
    if (!labelled && is_before(event_time(&history->log, row), oldest_kept(history)))
        return CATENC_OK; /* its own time shows that no window holds it any more */
    history->progress.late += !labelled;
    if (!labelled && !history->plan->options.drops_late)
        return fail_unknown_id(history, id, row, error);
    if (!labelled)
        return CATENC_OK;
    TRY(ce_stream_make_room(history, 0, error));
    label_version *newest = &labelled->label;
    double old = event_numbers(own, labelled)[LABELS_MEASURE];
    if (!isnan(newest->late.label)) {
        old = newest->late.label;
        /* A label replaces another no sooner than that one counted. */
        late.known = later_of(late.known, newest->late.known);
        newest->earlier =
            memcpy(ce_arena_take(&own->trees.memory, sizeof *newest), newest, sizeof *newest);
    }
    newest->late = late;
    ce_stream_note(own, (undo_step){.event = labelled, .was_labelled = true});
    ce_stream_add_label(history, labelled->records, labelled->at.time, old, late);
    return CATENC_OK;
}

static catenc_status take_label(catenc_history *history, size_t row, catenc_error *error) {
    const size_t count = history->plan->served_vocabulary_count;
    stream *own = history->stream;
    if (isnan(history->log.late[row].label))
        return CATENC_OK;
    if (own->ids)
        return label_by_id(history, row, error);
    ce_stream_take_keys(history, &history->log, row, count);
    TRY(ce_stream_make_room(history, count, error));
    ce_stream_find(history, count);
    ce_stream_enter(history, count);
    ce_stream_add_label(history, own->records, event_time(&history->log, row),
                        history->plan->options.unlabelled, history->log.late[row]);
    for (size_t i = 0; i < count; i++)
        ce_stream_let_go(history, i, own->records[i]);
    return CATENC_OK;
}

static catenc_status take_question(catenc_history *history, size_t row, const catenc_matrix *matrix,
                                   catenc_error *error) {
    const size_t count = history->plan->served_vocabulary_count;
    const moment time = event_time(&history->questions, row);
    ce_stream_take_keys(history, &history->questions, row, count);
    ce_stream_find(history, count);
    if (ce_stream_can_answer(history, time))
        ce_stream_answer(history, time, false, NULL, matrix, row);
    else if (history->plan->options.drops_late)
        ce_write_no_answer(history, matrix, row);
    else
        return ce_fail_late_question(history, time, (int64_t)row, error);
    return CATENC_OK;
}

static size_t row_at(const uint32_t *order, size_t turn) {
    return order ? order[turn] : turn;
}

/* A held question comes before the events that arrive with it. */
static catenc_status take_events(catenc_history *history, const uint32_t *order,
                                 const uint32_t *asking_order, const catenc_matrix *matrix,
                                 catenc_error *error) {
    const bool asks_apart = history->purpose == CATENC_TO_RECORD_AND_ASK;
    for (size_t turn = 0, asked = 0; turn < history->held || asked < history->question_count;) {
        const bool asks =
            asked < history->question_count &&
            (turn == history->held ||
             !is_before(event_arrival(&history->log, row_at(order, turn)),
                        event_arrival(&history->questions, row_at(asking_order, asked))));
        if (asks)
            TRY(take_question(history, row_at(asking_order, asked++), matrix, error));
        else
            TRY(take_event(history, row_at(order, turn++), asks_apart ? NULL : matrix, error));
    }
    if (matrix)
        history->progress.encoded +=
            (int64_t)(asks_apart ? history->question_count : history->held);
    return CATENC_OK;
}

catenc_status ce_stream_take_in(catenc_history *history, const catenc_matrix *matrix,
                                catenc_error *error) {
    assert(history->is_holding && history->recorded == 0);
    uint32_t *order = NULL;
    uint32_t *asking_order = NULL;
    catenc_status status = CATENC_OK;
    if (history->purpose == CATENC_TO_RECORD_LABELS) {
        for (size_t row = 0; status == CATENC_OK && row < history->held; row++)
            status = take_label(history, row, error);
    } else {
        status = ce_events_arrival_order(&history->log, history->held, &order, error);
        if (status == CATENC_OK)
            status = ce_events_arrival_order(&history->questions, history->question_count,
                                             &asking_order, error);
        if (status == CATENC_OK)
            status = take_events(history, order, asking_order, matrix, error);
    }
    ce_release(order);
    ce_release(asking_order);
    ce_stream_count_answers(history, status == CATENC_OK);
    if (status != CATENC_OK)
        ce_stream_take_back(history);
    return status;
}

/* A call frees more than it can add, so that what a gap in time leaves behind drains away. */
void ce_stream_sweep(catenc_history *history, size_t rows, bool has_labels) {
    if (!history->progress.has_events)
        return;
    ce_stream_expire(history, 2 * rows + 2);
    if (has_labels && !history->stream->ids)
        ce_stream_look_over(history, 2 * rows + 2);
}
