#include "history/stream/entries.h"

#include <assert.h>

#include "history/spans.h"
#include "history/stream/key_records.h"
#include "history/time_limits.h"

void ce_stream_note(stream *own, undo_step step) {
    if (!own->was_empty)
        own->steps[own->step_count++] = step;
}

static void insert(stream *own, const series *kept, key_record *holder, entry made) {
    ce_timeline_insert(&own->trees, &holder->timelines[kept->slot], made, kept->needs);
}

/* With `is_for_good`, what it stood for goes to the base. */
static void take_out(stream *own, const series *kept, key_record *holder, place at,
                     bool is_for_good) {
    const entry removed =
        ce_timeline_remove(&own->trees, &holder->timelines[kept->slot], at, kept->needs);
    if (is_for_good && kept->base != NO_INDEX) {
        const unsigned needs = kept->has_changes ? kept->needs : base_needs(kept->measure);
        summary gone;
        summary_of_entry(&gone, &removed, needs);
        summary_add(base_of(own, kept, holder), &gone, needs);
    }
}

/* Orders rise with arrival, so ties keep that order. The lowest bit is the sign (timeline.h). */
static place next_place(stream *own, moment time, int sign) {
    own->next_order += 2;
    return (place){time, own->next_order + (sign < 0)};
}

void ce_stream_add_change(stream *own, const series *changes, key_record *holder, moment time,
                          double number, int sign) {
    const place at = next_place(own, time, sign);
    insert(own, changes, holder, (entry){.at = at, .number = number});
    ce_stream_note(own, (undo_step){.changes = changes, .holder = holder, .at = at});
}

static void add_span(stream *own, const series *changes, key_record *const *records, span asking,
                     double number, int sign) {
    if (!changes || isnan(number) || !is_before(asking.start, asking.end))
        return;
    ce_stream_add_change(own, changes, records[changes->shelf], asking.start, number, sign);
    if (is_before(asking.end, LATEST))
        ce_stream_add_change(own, changes, records[changes->shelf], asking.end, number, -sign);
}

bool ce_stream_leaves_out(const catenc_history *history, const feature *asked,
                          key_record *const *records) {

    const key_record *unit = asked->unit ? records[unit_vocabulary(history->plan, asked)] : NULL;
    return key_is_left_out(asked, records[asked->vocabulary]) ||
           (unit && (unit->is_missing || unit->is_forgotten));
}

void ce_stream_add_label(const catenc_history *history, key_record *const *records, moment time,
                         double old, late_label late) {
    stream *own = history->stream;
    for (size_t i = 0; i < history->plan->feature_count; i++) {
        const window *lengths = &history->windows[i];
        if (lengths->asked->measure != LABELS_MEASURE ||
            ce_stream_leaves_out(history, lengths->asked, records))
            continue;
        const span asking = label_span(history, lengths, time, late.known);
        const series *both[] = {own->features[i].of_key.changes, own->features[i].of_pool.changes};
        for (size_t side = 0; side < COUNT_OF(both); side++) {
            add_span(own, both[side], records, asking, old, -1);
            add_span(own, both[side], records, asking, late.label, 1);
        }
    }
}

static span event_span(const catenc_history *history, const window *own, moment time) {
    return label_span(history, own, time, EARLIEST);
}

/* All events of a unit count for equally long, so only the nearest on each side can overlap. */
span ce_unit_span(const catenc_history *history, const window *own, const series *units,
                  const event *counted) {
    const key_record *holder = counted->records[units->shelf];
    if (!own->asked->window.is_set && base_of(history->stream, units, holder)->count > 0)
        return (span){LATEST, LATEST};
    const entry *before = ce_timeline_before(holder->timelines[units->slot], counted->at);
    const entry *after = ce_timeline_after(holder->timelines[units->slot], counted->at);
    span asking = event_span(history, own, counted->at.time);
    if (before)
        asking.start = later_of(asking.start, event_span(history, own, before->at.time).end);
    if (after)
        asking.end = earlier_of(asking.end, event_span(history, own, after->at.time).start);
    return asking;
}

static bool series_has(const stream *own, const series *kept, const event *recorded) {
    return !kept->has_changes &&
           (kept->measure == NO_INDEX || !isnan(event_numbers(own, recorded)[kept->measure])) &&
           (kept->excusing == NO_INDEX || !recorded->records[kept->excusing]->is_missing) &&
           (kept->pool_of == NO_INDEX || !recorded->records[kept->pool_of]->is_forgotten);
}

static void count_units(const catenc_history *history, const event *added) {
    stream *own = history->stream;
    for (size_t i = 0; i < history->plan->feature_count; i++) {
        const window *lengths = &history->windows[i];
        if (!lengths->asked->unit || ce_stream_leaves_out(history, lengths->asked, added->records))
            continue;
        const sources both[] = {own->features[i].of_key, own->features[i].of_pool};
        for (size_t side = 0; side < COUNT_OF(both) && both[side].units; side++)
            add_span(own, both[side].changes, added->records,
                     ce_unit_span(history, lengths, both[side].units, added), 0, 1);
    }
}

event *ce_stream_add_event(const catenc_history *history, size_t row) {
    stream *own = history->stream;
    const event_list *log = &history->log;
    event *added = ce_arena_take(&own->trees.memory, own->event_bytes);
    added->at = next_place(own, event_time(log, row), 1);
    added->label.late = log->has_late ? log->late[row] : (late_label){.label = NAN};
    for (size_t i = 0; i < own->shelf_count; i++)
        (added->records[i] = own->records[i])->users++;
    double *numbers = event_numbers(own, added);
    for (size_t i = 0; i < log->measure_count; i++)
        numbers[i] = log->numbers[i] ? log->numbers[i][row] : NAN;
    ce_stream_note(own, (undo_step){.event = added});
    for (const series *kept = own->all_series; kept < own->all_series + own->series_count; kept++)
        if (series_has(own, kept, added))
            insert(own, kept, added->records[kept->shelf],
                   kept->measure == NO_INDEX
                       ? (entry){.at = added->at, .event = added}
                       : (entry){.at = added->at, .number = numbers[kept->measure]});
    count_units(history, added);
    return added;
}

/* Settled changes go to the base. An event brings only a few, so a few at a time keep up, unless
 * nothing else will come by. */
static void settle_changes(const catenc_history *history, const series *kept, key_record *holder) {
    enum { FEW = 16 };
    const moment settled = settled_time(history);
    for (size_t done = 0; history->has_dropped && (done < FEW || holder->users == 0); done++) {
        const entry *first = ce_timeline_first(holder->timelines[kept->slot]);
        if (!first || is_before(settled, first->at.time))
            return;
        take_out(history->stream, kept, holder, first->at, true);
    }
}

static void drop_newest_label(stream *own, label_version *newest) {
    label_version *earlier = newest->earlier;
    *newest = earlier ? *earlier : (label_version){.late.label = NAN};
    if (earlier)
        ce_arena_give(&own->trees.memory, earlier, sizeof *earlier);
}

static void remove_event(const catenc_history *history, event *removed, bool is_for_good) {
    stream *own = history->stream;
    for (size_t i = 0; i < own->shelf_count; i++)
        removed->records[i]->users--;
    for (const series *kept = own->all_series; kept < own->all_series + own->series_count; kept++) {
        if (series_has(own, kept, removed))
            take_out(own, kept, removed->records[kept->shelf], removed->at, is_for_good);
        if (kept->has_changes && is_for_good)
            settle_changes(history, kept, removed->records[kept->shelf]);
    }
    /* Parts come first, and stay while a cross has them, so no record is met after it is freed. */
    for (size_t i = 0; i < own->shelf_count; i++)
        ce_stream_let_go(history, i, removed->records[i]);
    while (removed->label.earlier)
        drop_newest_label(own, &removed->label);
    ce_arena_give(&own->trees.memory, removed, own->event_bytes);
}

void ce_stream_expire(catenc_history *history, size_t most) {
    assert(history->stream->step_count == 0);
    const moment oldest = oldest_kept(history);
    for (; most > 0; most--) {
        const entry *first = ce_timeline_first(pool_record(history->stream)->timelines[0]);
        if (!first || !is_before(first->at.time, oldest))
            return;
        history->has_dropped = true;
        history->dropped = first->at.time;
        remove_event(history, first->event, true);
    }
}

void ce_stream_look_over(const catenc_history *history, size_t count) {
    stream *own = history->stream;
    for (const series *kept = own->all_series; kept < own->all_series + own->series_count; kept++) {
        shelf *keys = &own->shelves[kept->shelf];
        for (size_t done = 0; kept->has_changes && done < MIN(count, keys->count); done++) {
            key_record *held = keys->hand ? keys->hand : keys->oldest;
            keys->hand = held->newer;
            for (const series *other = own->all_series; other < own->all_series + own->series_count;
                 other++)
                if (other->has_changes && other->shelf == kept->shelf)
                    settle_changes(history, other, held);
            ce_stream_let_go(history, kept->shelf, held);
        }
    }
}

void ce_stream_commit(stream *own) {
    enum { MANY_STEPS = 4096 };
    if (own->step_count > MANY_STEPS)
        ce_shrink((void *)&own->steps, 0, sizeof *own->steps);
    own->step_count = 0;
    own->was_empty = !pool_record(own)->timelines[0];
}

void ce_stream_take_back(catenc_history *history) {
    stream *own = history->stream;
    if (own->was_empty) {
        ce_stream_free(own);
        history->stream = NULL;
        history->has_dropped = false;
        history->dropped = (moment){0, 0};
        return;
    }
    while (own->step_count > 0) {
        const undo_step step = own->steps[--own->step_count];
        if (step.was_labelled) {
            drop_newest_label(own, &step.event->label);
        } else if (step.event) {
            remove_event(history, step.event, false);
        } else {
            take_out(own, step.changes, step.holder, step.at, false);
            ce_stream_let_go(history, step.changes->shelf, step.holder);
        }
    }
}
