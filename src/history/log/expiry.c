#include "history/log/expiry.h"

#include <assert.h>

#include "history/log/window.h"
#include "history/savepoint.h"
#include "history/time_limits.h"

enum { WORTH_SWEEPING = 4096 };

size_t ce_expired_events(const catenc_history *history) {
    if (history->recorded == 0)
        return 0;
    return ce_events_before(&history->log, history->recorded, oldest_kept(history), 0);
}

bool ce_log_can_answer(const catenc_history *history, moment time) {
    if (!is_too_late(history, time))
        return true;
    const size_t expired = ce_expired_events(history);
    const moment newest = expired > 0 ? event_time(&history->log, expired - 1) : EARLIEST;
    return can_answer_late(history, time, expired > 0 ? &newest : NULL);
}

static void forget_changes(const catenc_history *history, window *own) {
    const moment settled = settled_time(history);
    const size_t count = own->made.count;
    own->made.count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_before(settled, own->made.items[i].time))
            ce_heap_push(&own->made, LATEST_FIRST, own->made.items[i]);
}

static void add_to_bases(const catenc_history *history, const window *own, size_t count) {
    const event_list *log = &history->log;
    const size_t measure = own->asked->measure;
    for (size_t row = 0; row < count; row++) {
        const double number = measure == NO_INDEX ? 0 : log->numbers[measure][row];
        if (isnan(number) || ce_window_has_forgotten(history, own, row))
            continue;
        summary gone;
        summary_of_event(&gone, base_needs(measure), event_time(log, row), number);
        summary_add(&own->bases[log->ids[own->asked->vocabulary][row]], &gone, base_needs(measure));
    }
}

static void drop_events(catenc_history *history) {
    const size_t expired = ce_expired_events(history);
    if (expired > 0) {
        history->has_dropped = true;
        history->dropped = event_time(&history->log, expired - 1);
    }
    for (size_t i = 0; i < history->plan->feature_count; i++) {
        window *own = &history->windows[i];
        if (own->bases)
            add_to_bases(history, own, expired);
        if (!feature_is_slid(own->asked))
            continue;
        ce_window_slide(history, own, newest_time(history));
        assert(own->end >= expired && (own->begin >= expired || !own->asked->window.is_set));
        own->begin -= MIN(own->begin, expired);
        own->end -= expired;
        if (history->has_dropped)
            forget_changes(history, own);
    }
    history->recorded -= expired;
    ce_events_keep(&history->log, expired, history->recorded);
}

/* By vocabulary. An entry of `new_ids` is first a mark that its key is in use. */
typedef struct {
    uint32_t **new_ids;
    dictionary **dictionaries;
} sweep;

static void mark_counted(uint32_t *marks, const uint64_t *counts, size_t size) {
    for (size_t id = 0; id < size; id++)
        marks[id] |= counts[id] != 0;
}

static void mark_changes(uint32_t *marks, const change_heap *changes) {
    for (size_t i = 0; i < changes->count; i++)
        marks[changes->items[i].id] = 1;
}

static void mark_keys(const catenc_history *history, uint32_t **marks) {
    const fit_plan *plan = history->plan;
    for (const window *own = history->windows; own < history->windows + plan->feature_count;
         own++) {
        size_t index = own->asked->vocabulary;
        if (own->counts)
            mark_counted(marks[index], own->counts, history->dictionaries[index]->size);
        for (size_t id = 0; own->bases && id < history->dictionaries[index]->size; id++)
            marks[index][id] |= own->bases[id].count != 0;
        mark_changes(marks[index], &own->coming);
        mark_changes(marks[index], &own->made);
        index = own->asked->unit_pairs;
        if (own->asked->unit)
            mark_counted(marks[index], own->pair_rows, history->dictionaries[index]->size);
    }
    /* A tuple's parts come before it. */
    for (size_t index = plan->vocabulary_count; index-- > 0;) {
        const vocabulary_plan *planned = &plan->vocabularies[index];
        const dictionary *keys = history->dictionaries[index];
        for (size_t row = 0; row < history->recorded; row++)
            marks[index][history->log.ids[index][row]] = 1;
        for (size_t part = 0; part < planned->part_count; part++)
            for (uint32_t id = 0; id < keys->size; id++)
                marks[planned->parts[part]][dictionary_part(keys, id, part)] |= marks[index][id];
    }
}

static catenc_status copy_marked(const catenc_history *history, const sweep *job, size_t index,
                                 catenc_error *error) {
    const vocabulary_plan *planned = &history->plan->vocabularies[index];
    const dictionary *old = history->dictionaries[index];
    uint32_t *new_ids = job->new_ids[index];
    TRY(ce_dictionary_create(&job->dictionaries[index], error));
    for (uint32_t id = 0, next = 0; id < old->size;) {
        key keys[KEY_BLOCK];
        uint32_t tuples[KEY_BLOCK][MAX_CROSS_PARTS];
        uint32_t added[KEY_BLOCK];
        size_t count = 0;
        for (; id < old->size && count < KEY_BLOCK; id++) {
            new_ids[id] = new_ids[id] ? next++ : NO_ID;
            if (new_ids[id] == NO_ID)
                continue;
            keys[count] = renumbered_key(planned, old, id, job->new_ids, tuples[count]);
            count++;
        }
        TRY(ce_dictionary_add_block(job->dictionaries[index], keys, count, added, error));
    }
    return CATENC_OK;
}

/* Closes the gaps in an array by id, and leaves zeros after it. Ids only fall, so nothing is
 * written over before it has moved. */
static void pack(const catenc_history *history, const sweep *job, window_array array) {
    char *values = array_bytes(array);
    const uint32_t *new_ids = job->new_ids[array.vocabulary];
    const size_t old_count = history->dictionaries[array.vocabulary]->size;
    const size_t count = job->dictionaries[array.vocabulary]->size;
    for (size_t id = 0; id < old_count; id++)
        if (new_ids[id] != NO_ID)
            memmove(values + new_ids[id] * array.size, values + id * array.size, array.size);
    memset(values + count * array.size, 0, (old_count - count) * array.size);
    ce_shrink(array.address, count + EXTRA_IDS, array.size);
}

static void renumber_window(const catenc_history *history, const sweep *job, window *own) {
    const uint32_t *new_ids = job->new_ids[own->asked->vocabulary];
    window_array arrays[MOST_WINDOW_ARRAYS];
    for (size_t i = 0, count = ce_window_arrays(history->plan, own, arrays); i < count; i++)
        pack(history, job, arrays[i]);
    for (size_t i = 0; i < own->coming.count; i++)
        own->coming.items[i].id = new_ids[own->coming.items[i].id];
    for (size_t i = 0; i < own->made.count; i++)
        own->made.items[i].id = new_ids[own->made.items[i].id];
}

static catenc_status sweep_keys(catenc_history *history, sweep *job, catenc_error *error) {
    const size_t count = history->plan->vocabulary_count;
    ALLOCATE(job->dictionaries, count, error);
    ALLOCATE(job->new_ids, count, error);
    for (size_t i = 0; i < count; i++)
        ALLOCATE(job->new_ids[i], history->dictionaries[i]->size, error);
    mark_keys(history, job->new_ids);
    for (size_t i = 0; i < count; i++)
        TRY(copy_marked(history, job, i, error));

    /* Nothing can fail from here on. */
    for (size_t i = 0; i < history->plan->feature_count; i++)
        renumber_window(history, job, &history->windows[i]);
    for (size_t i = 0; i < count; i++)
        for (size_t row = 0; row < history->recorded; row++)
            history->log.ids[i][row] = job->new_ids[i][history->log.ids[i][row]];
    dictionary **old = history->dictionaries;
    history->dictionaries = job->dictionaries;
    job->dictionaries = old;
    return CATENC_OK;
}

static size_t keys_and_changes(const catenc_history *history) {
    size_t size = 0;
    for (size_t i = 0; i < history->plan->vocabulary_count; i++)
        size += history->dictionaries[i]->size;
    for (size_t i = 0; i < history->plan->feature_count; i++)
        size += history->windows[i].coming.count + history->windows[i].made.count;
    return size;
}

static bool half_has_expired(const catenc_history *history) {
    return history->recorded > WORTH_SWEEPING &&
           is_before(event_time(&history->log, history->recorded / 2), oldest_kept(history));
}

catenc_status ce_log_sweep(catenc_history *history, bool always, catenc_error *error) {
    assert(!history->stream && history->held == 0);
    ce_history_savepoint_drop(history);
    if (history->recorded == 0)
        return CATENC_OK;
    bool sweeps = always || keys_and_changes(history) >
                                2 * history->swept_size + history->recorded / 8 + WORTH_SWEEPING;
    if (sweeps || half_has_expired(history))
        drop_events(history);
    if (!sweeps)
        return CATENC_OK;
    sweep job = {0};
    catenc_status status = sweep_keys(history, &job, error);
    for (size_t i = 0; job.new_ids && i < history->plan->vocabulary_count; i++) {
        ce_release(job.new_ids[i]);
        ce_dictionary_free(job.dictionaries[i]);
    }
    ce_release((void *)job.new_ids);
    ce_release((void *)job.dictionaries);
    if (status == CATENC_OK)
        history->swept_size = keys_and_changes(history);
    /* A heap's order tells of the calls that it has met, even failed ones, and a file must not. */
    for (size_t i = 0; always && i < history->plan->feature_count; i++) {
        ce_window_slide(history, &history->windows[i], EARLIEST);
        ce_heap_sort(&history->windows[i].coming);
    }
    return status;
}
