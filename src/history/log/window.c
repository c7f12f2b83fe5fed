#include "history/log/window.h"

ALWAYS_INLINE void window_add_label(window *own, uint32_t id, double label, int sign) {
    fixed value = fixed_of(sign * label);
    own->counts[id] += (uint64_t)sign;
    own->total += (uint64_t)sign;
    fixed_add(&own->sums[id], value);
    fixed_add(&own->total_sum, value);
}

static size_t length_of(const catenc_history *history, window_array array) {
    return (size_t)history->dictionaries[array.vocabulary]->size + EXTRA_IDS;
}

size_t ce_window_arrays(const fit_plan *plan, window *own, window_array *arrays) {
#define ARRAY(field, index) ((window_array){(void *)&own->field, sizeof *own->field, index})
    const feature *asked = own->asked;
    size_t count = 0;
    if (!feature_is_slid(asked)) {
        arrays[0] = ARRAY(bases, asked->vocabulary);
        return !asked->window.is_set;
    }
    arrays[count++] = ARRAY(counts, asked->vocabulary);
    if (feature_needs(asked, NEEDS_SUMS))
        arrays[count++] = ARRAY(sums, asked->vocabulary);
    if (asked->unit) {
        arrays[count++] = ARRAY(pair_rows, asked->unit_pairs);
        arrays[count++] = ARRAY(unit_rows, unit_vocabulary(plan, asked));
    }
    return count;
#undef ARRAY
}

/* In one row of the log or, for NO_INDEX, in any. */
static bool has_forgotten(const catenc_history *history, size_t index, size_t row) {
    const vocabulary_plan *planned = &history->plan->vocabularies[index];
    const dictionary *keys = history->dictionaries[index];
    if (planned->part_count == 0)
        return row == NO_INDEX
                   ? dictionary_find(keys, FORGOTTEN_KEY) != NO_ID
                   : key_is_forgotten(dictionary_key(keys, history->log.ids[index][row]));
    for (size_t part = 0; part < planned->part_count; part++)
        if (has_forgotten(history, planned->parts[part], row))
            return true;
    return false;
}

bool ce_window_has_forgotten(const catenc_history *history, const window *own, size_t row) {
    return own->may_meet_forgotten && has_forgotten(history, widest_vocabulary(own->asked), row);
}

catenc_status ce_window_reserve(const catenc_history *history, window *own, catenc_error *error) {
    own->may_meet_forgotten = has_forgotten(history, widest_vocabulary(own->asked), NO_INDEX);
    window_array arrays[MOST_WINDOW_ARRAYS];
    for (size_t i = 0, count = ce_window_arrays(history->plan, own, arrays); i < count; i++)
        if (!ce_reserve(arrays[i].address, length_of(history, arrays[i]), arrays[i].size))
            return FAIL_MEMORY(error);
    if (own->sums) {
        const size_t changes = own->coming.count + own->held_changes + own->made.count;
        RESERVE_UNSET(own->coming.items, changes, error);
        RESERVE_UNSET(own->made.items, changes, error);
    }
    return CATENC_OK;
}

bool ce_window_copy(const catenc_history *history, window *own, window *copy) {
    *copy = (window){.asked = own->asked,
                     .delay = own->delay,
                     .reach = own->reach,
                     .begin = own->begin,
                     .end = own->end,
                     .total = own->total,
                     .total_sum = own->total_sum,
                     .coming.count = own->coming.count,
                     .made.count = own->made.count};
    if (ce_window_reserve(history, copy, NULL) != CATENC_OK)
        return false;
    window_array from[MOST_WINDOW_ARRAYS], into[MOST_WINDOW_ARRAYS];
    ce_window_arrays(history->plan, own, from);
    for (size_t i = 0, count = ce_window_arrays(history->plan, copy, into); i < count; i++)
        memcpy(array_bytes(into[i]), array_bytes(from[i]),
               length_of(history, into[i]) * into[i].size);
    if (own->sums) {
        memcpy(copy->coming.items, own->coming.items, own->coming.count * sizeof(label_change));
        memcpy(copy->made.items, own->made.items, own->made.count * sizeof(label_change));
    }
    return true;
}

void ce_window_clear(window *own) {
    ce_release(own->counts);
    ce_release(own->sums);
    ce_release(own->bases);
    ce_release(own->pair_rows);
    ce_release(own->unit_rows);
    ce_release(own->coming.items);
    ce_release(own->made.items);
}

/* Returns by how much the count of things in sight changes. */
static uint64_t add_sighting(uint64_t *rows, int sign) {
    uint64_t before = *rows;
    *rows += (uint64_t)sign;
    return (uint64_t)(*rows > 0) - (before > 0);
}

static void add_unit(const catenc_history *history, window *own, size_t row, int sign) {
    uint32_t *const *ids = history->log.ids;
    const size_t units = unit_vocabulary(history->plan, own->asked);
    if (ids[units][row] == history->dictionaries[units]->missing_id)
        return;
    own->counts[ids[own->asked->vocabulary][row]] +=
        add_sighting(&own->pair_rows[ids[own->asked->unit_pairs][row]], sign);
    own->total += add_sighting(&own->unit_rows[ids[units][row]], sign);
}

static void add_events(const catenc_history *history, window *own, size_t begin, size_t end,
                       int sign) {
    const event_list *log = &history->log;
    const feature *asked = own->asked;
    const uint32_t *ids = log->ids[asked->vocabulary];
    const bool excuses_missing = asked->missing.kind != RULE_CATEGORY;
    /* A plain count needs no look at each row. */
    if (begin < end && !excuses_missing && !own->may_meet_forgotten && !asked->unit && !own->sums) {
        for (uint64_t *counts = own->counts, row = begin; row < end; row++)
            counts[ids[row]] += (uint64_t)sign;
        own->total += (uint64_t)sign * (end - begin);
        return;
    }
    for (size_t row = begin; row < end; row++) {
        if ((excuses_missing && event_is_missing(history, log, asked->vocabulary, row)) ||
            ce_window_has_forgotten(history, own, row))
            continue;
        if (asked->unit) {
            add_unit(history, own, row, sign);
        } else if (!own->sums) {
            own->counts[ids[row]] += (uint64_t)sign;
            own->total += (uint64_t)sign;
        } else if (!isnan(log->numbers[LABELS_MEASURE][row])) {
            window_add_label(own, ids[row], log->numbers[LABELS_MEASURE][row], sign);
        }
    }
}

ALWAYS_INLINE void unmake_change(window *own) {
    label_change change = ce_heap_pop(&own->made, LATEST_FIRST);
    window_add_label(own, change.id, change.label, -change.sign);
    ce_heap_push(&own->coming, EARLIEST_FIRST, change);
}

void ce_window_rewind(const catenc_history *history, window *own) {
    if (!feature_is_slid(own->asked))
        return;
    /* The rows past `recorded` are still in the log's arrays, so they can be taken out. */
    add_events(history, own, MAX(own->begin, history->recorded), own->end, -1);
    own->begin = MIN(own->begin, history->recorded);
    own->end = MIN(own->end, history->recorded);
    while (own->made.count > 0)
        unmake_change(own);
}

static void settle_changes(window *own, moment time) {
    while (own->coming.count > 0 && is_before(own->coming.items->time, time)) {
        label_change change = ce_heap_pop(&own->coming, EARLIEST_FIRST);
        window_add_label(own, change.id, change.label, change.sign);
        ce_heap_push(&own->made, LATEST_FIRST, change);
    }
    while (own->made.count > 0 && !is_before(own->made.items->time, time))
        unmake_change(own);
}

void ce_window_slide(const catenc_history *history, window *own, moment time) {
    if (!feature_is_slid(own->asked))
        return;
    const event_list *log = &history->log;
    const time_scale *scale = &history->scale;
    size_t end =
        ce_events_before(log, history->recorded, moment_minus(scale, time, own->delay), own->end);
    size_t begin = own->asked->window.is_set
                       ? ce_events_before(log, history->recorded,
                                          moment_minus(scale, time, own->reach), own->begin)
                       : 0;
    /* What is in one range and not in the other, on each side. */
    add_events(history, own, own->begin, MIN(own->end, begin), -1);
    add_events(history, own, MAX(own->begin, end), own->end, -1);
    add_events(history, own, begin, MIN(end, own->begin), 1);
    add_events(history, own, MAX(begin, own->end), end, 1);
    own->begin = begin;
    own->end = end;
    settle_changes(own, time);
}
