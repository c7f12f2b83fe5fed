#include "history/stream/answers.h"

#include "history/output.h"
#include "history/read_rows.h"
#include "history/spans.h"
#include "history/stream/entries.h"
#include "history/stream/key_records.h"
#include "history/time_limits.h"

bool ce_stream_can_answer(const catenc_history *history, moment time) {
    if (!is_too_late(history, time))
        return true;
    const entry *expired = ce_timeline_before(pool_record(history->stream)->timelines[0],
                                              start_of(oldest_kept(history)));
    return can_answer_late(history, time, expired ? &expired->at.time : NULL);
}

size_t ce_stream_kept_events(const catenc_history *history) {
    summary kept = {0};
    ce_timeline_sum(pool_record(history->stream)->timelines[0], start_of(oldest_kept(history)),
                    end_of(LATEST), 0, &kept);
    return (size_t)kept.count;
}

typedef struct {
    const catenc_history *history;
    const window *lengths;
    moment time;
    bool sees_ties;
    const event *repeated;
} question;

static void see_events(const question *asked, const series *events, const key_record *holder,
                       summary *seen) {
    const catenc_history *history = asked->history;
    const window *lengths = asked->lengths;
    place from = start_of(EARLIEST);
    place to = start_of(moment_minus(&history->scale, asked->time, lengths->delay));
    if (asked->sees_ties && window_sees_ties(history, lengths))
        to = end_of(asked->time);
    if (lengths->asked->window.is_set)
        from = start_of(moment_minus(&history->scale, asked->time, lengths->reach));
    else
        *seen = *base_of(history->stream, events, holder);
    const timeline *line = holder->timelines[events->slot];
    const event *repeated = asked->repeated;
    if (repeated && !lies_before(repeated->at, from) && lies_before(repeated->at, to)) {
        ce_timeline_sum(line, from, repeated->at, events->needs, seen);
        from = (place){repeated->at.time, repeated->at.order + 1};
    }
    ce_timeline_sum(line, from, to, events->needs, seen);
}

static void add_label(summary *seen, double label, int sign) {
    if (isnan(label))
        return;
    seen->count += sign;
    fixed_add(&seen->sum, fixed_of(sign * label));
}

/* Takes away the changes that a repeated event made. */
static void unsee_changes(const question *asked, sources from, const key_record *holder,
                          summary *seen) {
    const catenc_history *history = asked->history;
    const event *repeated = asked->repeated;
    if (repeated->records[from.changes->shelf] != holder ||
        ce_stream_leaves_out(history, asked->lengths->asked, repeated->records))
        return;
    if (from.units) {
        seen->count -=
            span_holds(ce_unit_span(history, asked->lengths, from.units, repeated), asked->time);
        return;
    }
    const label_version *version = &repeated->label;
    while (version &&
           !span_holds(label_span(history, asked->lengths, repeated->at.time, version->late.known),
                       asked->time))
        version = version->earlier;
    if (version && !isnan(version->late.label)) {
        add_label(seen, version->late.label, -1);
        add_label(seen, event_numbers(history->stream, repeated)[LABELS_MEASURE], 1);
    }
}

static void see(const question *asked, sources from, const key_record *holder, summary *seen) {
    *seen = (summary){0};
    if (holder && from.events)
        see_events(asked, from.events, holder, seen);
    if (!holder || !from.changes)
        return;
    /* Changes start to count a tick early where ties are seen, and a question that sees none must
     * stop short of those. No clock is so fine that another change falls there. */
    place to = start_of(asked->time);
    if (!asked->sees_ties && window_sees_ties(asked->history, asked->lengths))
        to = start_of(moment_minus(&asked->history->scale, asked->time, (moment){0, 1}));
    summary_add(seen, base_of(asked->history->stream, from.changes, holder), from.changes->needs);
    ce_timeline_sum(holder->timelines[from.changes->slot], start_of(EARLIEST), to,
                    from.changes->needs, seen);
    if (asked->repeated)
        unsee_changes(asked, from, holder, seen);
}

static double value_of(const question *asked, const feature_sources *from, const summary *seen) {
    const feature *own = asked->lengths->asked;
    const history_kind *kind = history_kind_of(own);
    if (kind->of_summary && seen->count == 0)
        return kind->language.unknown.number;
    if (kind->of_summary)
        return kind->of_summary(seen, kind->language.reads == READS_NO_MEASURE
                                          ? ce_age(asked->history->plan, &asked->history->scale,
                                                   seen->newest, asked->time)
                                          : 0);
    summary all;
    see(asked, from->of_pool, pool_record(asked->history->stream), &all);
    sights one; /* only its first row is set, and read */
    one.count = 1;
    one.counts[0] = (double)seen->count;
    one.pool_counts[0] = (double)all.count;
    if (kind->needs & NEEDS_SUMS) {
        one.sums[0] = fixed_value(seen->sum);
        one.pool_sums[0] = fixed_value(all.sum);
    }
    return *kind->formula(own, &one);
}

static bool key_has_gap(const catenc_history *history, size_t index) {
    const vocabulary_plan *planned = &history->plan->vocabularies[index];
    bool is_missing = planned->part_count == 0 && key_is_missing(history->stream->keys[index]);
    for (size_t part = 0; part < planned->part_count; part++)
        is_missing |= key_is_missing(history->stream->keys[planned->parts[part]]);
    return is_missing;
}

void ce_stream_answer(const catenc_history *history, moment time, bool sees_ties,
                      const event *repeated, const catenc_matrix *matrix, size_t row) {
    stream *own = history->stream;
    for (size_t i = 0; i < history->plan->feature_count; i++) {
        const question asked = {history, &history->windows[i], time, sees_ties, repeated};
        const feature *wanted = asked.lengths->asked;
        feature_sources *from = &own->features[i];
        if (from->twin == i)
            see(&asked, from->of_key, own->records[wanted->vocabulary], &from->seen);
        const summary *seen = &own->features[from->twin].seen;
        const bool is_missing = key_has_gap(history, wanted->vocabulary);
        const bool is_new = seen->count == 0;
        from->missing += is_missing;
        from->unseen += is_new && !is_missing;
        write_value(matrix, row, i,
                    ruled_value(wanted, value_of(&asked, from, seen), is_new, is_missing));
    }
}

void ce_write_no_answer(const catenc_history *history, const catenc_matrix *matrix, size_t row) {
    for (size_t i = 0; i < history->plan->feature_count; i++)
        write_value(matrix, row, i, NAN);
}

void ce_stream_count_answers(const catenc_history *history, bool keeps) {
    for (size_t i = 0; i < history->plan->feature_count; i++) {
        feature_sources *from = &history->stream->features[i];
        history->windows[i].unseen += keeps ? from->unseen : 0;
        history->windows[i].missing += keeps ? from->missing : 0;
        from->unseen = from->missing = 0;
    }
}

static catenc_status read_keys(const catenc_history *history, const source_rows *rows, size_t row,
                               catenc_error *error) {
    const fit_plan *plan = history->plan;
    stream *own = history->stream;
    const int64_t number = row_in_table(rows->first_row, row);
    for (size_t i = 0; i < plan->served_vocabulary_count; i++) {
        if (plan->vocabularies[i].part_count > 0)
            continue;
        const column *source = &rows->terms[plan->vocabularies[i].term].keys;
        const key value = ce_column_key(source, row, plan->options.exact_keys, own->printed[i]);
        TRY(ce_check_key_length(value, source->name, number, error));
        own->keys[i] = stands_for_missing(plan_missing_keys(plan, i), value) ? MISSING_KEY : value;
    }
    for (const feature *asked = plan->features; asked < plan->features + plan->feature_count;
         asked++)
        if (asked->missing.kind == RULE_ERROR && key_has_gap(history, asked->vocabulary))
            return ce_fail_missing(plan, asked, number, error);
    return CATENC_OK;
}

static catenc_status encode_rows(catenc_history *history, const source_rows *rows,
                                 const catenc_matrix *matrix, catenc_error *error) {
    const fit_options *options = &history->plan->options;
    const time_reader times = ce_time_reader(history, rows, rows->time);
    TRY(ce_settle_scale(history, &times, error));
    for (size_t row = 0; row < rows->count; row++) {
        moment time;
        TRY(ce_read_moment(&times, row, &time, NULL, error));
        TRY(read_keys(history, rows, row, error));
        const bool is_late = options->lateness.is_set ? is_too_late(history, time)
                                                      : !ce_stream_can_answer(history, time);
        if (is_late && !options->drops_late)
            return ce_fail_late_question(history, time, row_in_table(rows->first_row, row), error);
        ce_stream_find(history, history->plan->served_vocabulary_count);
        if (ce_stream_can_answer(history, time))
            ce_stream_answer(history, time, true, NULL, matrix, row);
        else
            ce_write_no_answer(history, matrix, row);
    }
    return CATENC_OK;
}

catenc_status ce_stream_encode(catenc_history *history, const source_rows *rows,
                               const catenc_matrix *matrix, catenc_error *error) {
    const catenc_status status = encode_rows(history, rows, matrix, error);
    ce_stream_count_answers(history, status == CATENC_OK);
    TRY(status);
    history->progress.encoded += (int64_t)rows->count;
    return CATENC_OK;
}
