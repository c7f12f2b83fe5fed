/* Moving a history between the log and the stream. The new form is built beside the old, and only
 * then takes its place. */
#include <assert.h>

#include "history/forms.h"
#include "history/history.h"
#include "history/log/expiry.h"
#include "history/log/window.h"
#include "history/savepoint.h"
#include "history/stream/answers.h"
#include "history/stream/entries.h"
#include "history/stream/key_records.h"
#include "history/time_warnings.h"

/* ---- From the log, whose windows have slid back to before its first event ---- */

static catenc_status enter_keys(const catenc_history *history, size_t index, key_record ***records,
                                catenc_error *error) {
    stream *own = history->stream;
    const vocabulary_plan *planned = &history->plan->vocabularies[index];
    const dictionary *keys = history->dictionaries[index];
    ALLOCATE(records[index], keys->size, error);
    for (uint32_t id = 0; id < keys->size; id++) {
        own->keys[index] = dictionary_key(keys, id);
        for (size_t part = 0; part < planned->part_count; part++)
            own->records[planned->parts[part]] =
                records[planned->parts[part]][dictionary_part(keys, id, part)];
        TRY(ce_shelf_reserve(&own->shelves[index], error));
        TRY(reserve_row(own, own->keys[index].length, error));
        records[index][id] = ce_stream_add_record(history, index);
    }
    return CATENC_OK;
}

/* Features that share a series may leave out different keys, so a count of 0 replaces nothing. */
static void set_counts(const catenc_history *history, const series *kept, key_record ***records,
                       const uint64_t *counts, const fixed *sums) {
    if (!kept || kept->base == NO_INDEX)
        return;
    const bool is_pool = kept->shelf == history->plan->vocabulary_count;
    for (size_t id = 0; id < (is_pool ? 1 : history->dictionaries[kept->shelf]->size); id++) {
        summary *base = base_of(history->stream, kept,
                                is_pool ? pool_record(history->stream) : records[kept->shelf][id]);
        base->count = counts[id] != 0 ? (int64_t)counts[id] : base->count;
        base->sum = sums ? sums[id] : base->sum;
    }
}

static catenc_status enter_window(const catenc_history *history, size_t index,
                                  key_record ***records, catenc_error *error) {
    stream *own = history->stream;
    const window *old = &history->windows[index];
    const sources of_key = own->features[index].of_key;
    const sources of_pool = own->features[index].of_pool;
    const size_t keys = old->asked->vocabulary;
    for (size_t id = 0; old->bases && id < history->dictionaries[keys]->size; id++)
        *base_of(own, of_key.events, records[keys][id]) = old->bases[id];
    if (!feature_is_slid(old->asked) || (old->asked->window.is_set && !old->sums))
        return CATENC_OK;
    set_counts(history, of_key.changes ? of_key.changes : of_key.events, records, old->counts,
               old->sums);
    set_counts(history, of_pool.changes ? of_pool.changes : of_pool.events, records, &old->total,
               old->sums ? &old->total_sum : NULL);
    set_counts(history, of_key.units, records, old->pair_rows, NULL);
    set_counts(history, of_pool.units, records, old->unit_rows, NULL);
    for (size_t i = 0; i < old->coming.count; i++) {
        const label_change change = old->coming.items[i];
        TRY(reserve_row(own, 0, error));
        ce_stream_add_change(own, of_key.changes, records[keys][change.id], change.time,
                             change.label, change.sign);
        ce_stream_add_change(own, of_pool.changes, pool_record(own), change.time, change.label,
                             change.sign);
    }
    return CATENC_OK;
}

static catenc_status enter_log(catenc_history *history, key_record ***records,
                               catenc_error *error) {
    const fit_plan *plan = history->plan;
    TRY(ce_stream_create(plan, &history->stream, error));
    stream *own = history->stream;
    for (size_t i = 0; i < plan->vocabulary_count; i++)
        TRY(enter_keys(history, i, records, error));
    for (size_t i = 0; i < plan->feature_count; i++)
        TRY(enter_window(history, i, records, error));
    const event_list *log = &history->log;
    for (size_t row = 0, replaced = 0; row < history->recorded; row++) {
        for (size_t i = 0; i < plan->vocabulary_count; i++)
            own->records[i] = records[i][log->ids[i][row]];
        TRY(reserve_row(own, 0, error));
        label_version *version = &ce_stream_add_event(history, row)->label;
        for (; replaced < log->replaced_count && log->replaced[replaced].row == row; replaced++) {
            TRY(reserve_row(own, 0, error));
            version = version->earlier = ce_arena_take(&own->trees.memory, sizeof *version);
            version->late = log->replaced[replaced].was;
        }
    }
    ce_stream_commit(own);
    return CATENC_OK;
}

/* Gives each history the other's log, windows and dictionaries. The counters stay. */
static void swap_logs(catenc_history *one, catenc_history *other) {
    const catenc_history was = *one;
    for (size_t i = 0; i < one->plan->feature_count; i++) {
        other->windows[i].unseen = one->windows[i].unseen;
        other->windows[i].missing = one->windows[i].missing;
    }
    one->log = other->log;
    one->recorded = other->recorded;
    one->windows = other->windows;
    one->dictionaries = other->dictionaries;
    one->swept_size = 0;
    other->log = was.log;
    other->windows = was.windows;
    other->dictionaries = was.dictionaries;
    if (one->progress.has_events)
        ce_history_set_lengths(one);
}

catenc_status ce_move_to_stream(catenc_history *history, catenc_error *error) {
    const size_t count = history->plan->vocabulary_count;
    TRY(ce_log_sweep(history, true, error));
    key_record ***records;
    ALLOCATE(records, count, error);
    catenc_history *empty = NULL;
    catenc_status status = ce_history_start(history->plan, &empty, error);
    if (status == CATENC_OK)
        status = enter_log(history, records, error);
    if (status == CATENC_OK) {
        ce_note_loaded_times(history);
        swap_logs(history, empty);
    } else {
        ce_stream_free(history->stream);
        history->stream = NULL;
    }
    catenc_history_free(empty);
    for (size_t i = 0; i < count; i++)
        ce_release((void *)records[i]);
    ce_release((void *)records);
    return status;
}

/* ---- To the log ---- */

static catenc_status list_keys(const stream *own, size_t index, catenc_history *as_log,
                               catenc_error *error) {
    const size_t part_count = as_log->plan->vocabularies[index].part_count;
    for (key_record *held = own->shelves[index].oldest; held; held = held->newer) {
        uint32_t parts[MAX_CROSS_PARTS];
        for (size_t part = 0; part < part_count; part++)
            parts[part] = record_part(held, part)->id;
        const key value = part_count > 0
                              ? ce_key_of_bytes((const char *)parts, part_count * sizeof *parts)
                              : held->value;
        TRY(ce_dictionary_add(as_log->dictionaries[index], value, &held->id, error));
    }
    return CATENC_OK;
}

static catenc_status list_events(const stream *own, const timeline *line, catenc_history *as_log,
                                 catenc_error *error) {
    for (const entry *node = ce_timeline_first(line); node;
         node = ce_timeline_after(line, node->at)) {
        event_list *log = &as_log->log;
        const size_t row = as_log->recorded++;
        log->wholes[row] = node->at.time.whole;
        log->rests[row] = node->at.time.rest;
        for (size_t i = 0; i < log->vocabulary_count; i++)
            log->ids[i][row] = node->event->records[i]->id;
        for (size_t i = 0; i < log->measure_count; i++)
            if (log->numbers[i])
                log->numbers[i][row] = event_numbers(own, node->event)[i];
        if (log->has_late)
            log->late[row] = node->event->label.late;
        for (const label_version *old = node->event->label.earlier; old; old = old->earlier) {
            RESERVE(log->replaced, log->replaced_count + 1, error);
            log->replaced[log->replaced_count++] = (replaced_label){row, old->late};
        }
    }
    return CATENC_OK;
}

static catenc_status list_changes(const timeline *line, uint32_t id, window *into,
                                  catenc_error *error) {
    for (const entry *node = ce_timeline_first(line); node;
         node = ce_timeline_after(line, node->at)) {
        RESERVE_UNSET(into->coming.items, into->coming.count + 1, error);
        ce_heap_push(&into->coming, EARLIEST_FIRST,
                     (label_change){node->at.time, node->number, id, node->at.order & 1 ? -1 : 1});
    }
    return CATENC_OK;
}

/* A log works out distinct units from its events, so it needs only the pairs that have left it. */
static void list_units(const stream *own, const series *pairs, window *into) {
    for (const key_record *pair = own->shelves[pairs->shelf].oldest; pair; pair = pair->newer) {
        const uint64_t rows = (uint64_t)base_of(own, pairs, pair)->count;
        const key_record *unit = record_part(pair, 1);
        if (rows == 0 || key_is_left_out(into->asked, record_part(pair, 0)) || unit->is_missing ||
            unit->is_forgotten)
            continue;
        into->pair_rows[pair->id] = rows;
        into->counts[record_part(pair, 0)->id]++;
        into->total += into->unit_rows[unit->id] == 0;
        into->unit_rows[unit->id] += rows;
    }
}

static catenc_status list_window(const stream *own, sources from, const catenc_history *as_log,
                                 window *into, catenc_error *error) {
    const feature *asked = into->asked;
    const bool keeps_all = !asked->window.is_set;
    TRY(ce_window_reserve(as_log, into, error));
    if (from.units && keeps_all)
        list_units(own, from.units, into);
    for (const key_record *held = own->shelves[asked->vocabulary].oldest; from.events && held;
         held = held->newer) {
        summary base = keeps_all ? *base_of(own, from.events, held) : (summary){0};
        if (into->bases && !held->is_forgotten)
            into->bases[held->id] = base;
        if (!feature_is_slid(asked) || key_is_left_out(asked, held))
            continue;
        if (from.changes) {
            summary_add(&base, base_of(own, from.changes, held), NEEDS_SUMS);
            into->sums[held->id] = base.sum;
            fixed_add(&into->total_sum, base.sum);
            TRY(list_changes(held->timelines[from.changes->slot], held->id, into, error));
        }
        into->counts[held->id] = (uint64_t)base.count;
        into->total += (uint64_t)base.count;
    }
    /* Again, so that `made` has room for the changes that were listed. */
    return ce_window_reserve(as_log, into, error);
}

static catenc_status list_stream(const catenc_history *history, catenc_history *as_log,
                                 catenc_error *error) {
    const stream *own = history->stream;
    const timeline *events = pool_record(own)->timelines[0];
    const size_t count = events ? ce_stream_kept_events(history) : 0;
    as_log->scale = history->scale;
    as_log->progress = history->progress;
    as_log->position = history->position;
    as_log->has_dropped = history->has_dropped;
    as_log->dropped = history->dropped;
    ce_dictionary_free(as_log->classes);
    as_log->classes = ce_dictionary_share(history->classes);
    if (count > 0)
        ce_history_set_lengths(as_log);
    for (size_t i = 0; i < history->plan->vocabulary_count; i++)
        TRY(list_keys(own, i, as_log, error));
    /* Whether any time needs a rest is known only once all have been listed. */
    ALLOCATE(as_log->log.rests, count, error);
    TRY(ce_events_reserve(&as_log->log, count, error));
    TRY(list_events(own, events, as_log, error));
    ce_events_drop_idle_rests(&as_log->log, count);
    for (size_t i = 0; i < history->plan->feature_count; i++)
        TRY(list_window(own, own->features[i].of_key, as_log, &as_log->windows[i], error));
    return CATENC_OK;
}

catenc_status ce_copy_as_log(catenc_history *history, catenc_history **as_log,
                             catenc_error *error) {
    assert(history->stream && history->held == 0);
    ce_history_savepoint_drop(history);
    if (history->progress.has_events)
        ce_stream_expire(history, SIZE_MAX);
    TRY(ce_history_start(history->plan, as_log, error));
    return list_stream(history, *as_log, error);
}

catenc_status ce_move_to_log(catenc_history *history, catenc_error *error) {
    catenc_history *as_log = NULL;
    const catenc_status status = ce_copy_as_log(history, &as_log, error);
    if (status == CATENC_OK) {
        swap_logs(history, as_log);
        ce_stream_free(history->stream);
        history->stream = NULL;
    }
    catenc_history_free(as_log);
    return status;
}
