/* Freeing what no question can reach. Each step waits until it will free about as much as it must
 * read, so its cost for each event is constant. */
#include "history/history.h"

enum { WORTH_TIDYING = 4096 };

size_t ce_expired_events(const catenc_history *history) {
    if (history->recorded == 0)
        return 0;
    return ce_events_before(&history->log, history->recorded, oldest_kept(history), 0);
}

/* A change can be forgotten once no question may come at or before its time. */
static void forget_changes(const catenc_history *history, window *own) {
    const moment settled = moment_plus(&history->scale, history->dropped, history->reach);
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
    const spec *plan = history->plan;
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
            for (size_t part = 0; part < planned->part_count; part++)
                tuples[count][part] =
                    job->new_ids[planned->parts[part]][dictionary_part(old, id, part)];
            keys[count] = planned->part_count > 0 ? ce_key_of_bytes((const char *)tuples[count],
                                                                    4 * planned->part_count)
                                                  : dictionary_key(old, id);
            count++;
        }
        TRY(ce_dictionary_add_block(job->dictionaries[index], keys, count, added, error));
    }
    return CATENC_OK;
}

/* Closes the gaps in an array by id, and leaves zeros after it. */
static void pack(const catenc_history *history, const sweep *job, size_t index, void *address,
                 size_t size) {
    char *values;
    memcpy((void *)&values, address, sizeof values);
    const size_t old_count = history->dictionaries[index]->size;
    const size_t count = job->dictionaries[index]->size;
    for (size_t id = 0; id < old_count; id++)
        if (job->new_ids[index][id] != NO_ID)
            memmove(values + job->new_ids[index][id] * size, values + id * size, size);
    memset(values + count * size, 0, (old_count - count) * size);
    ce_shrink(address, count + EXTRA_IDS, size);
}

static void renumber_window(const catenc_history *history, const sweep *job, window *own) {
    const feature *asked = own->asked;
    const uint32_t *new_ids = job->new_ids[asked->vocabulary];
    if (own->bases)
        pack(history, job, asked->vocabulary, (void *)&own->bases, sizeof *own->bases);
    if (own->counts)
        pack(history, job, asked->vocabulary, (void *)&own->counts, sizeof *own->counts);
    if (own->sums)
        pack(history, job, asked->vocabulary, (void *)&own->sums, sizeof *own->sums);
    if (asked->unit) {
        pack(history, job, asked->unit_pairs, (void *)&own->pair_rows, sizeof *own->pair_rows);
        pack(history, job, unit_vocabulary(history->plan, asked), (void *)&own->unit_rows,
             sizeof *own->unit_rows);
    }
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
    return history->recorded > WORTH_TIDYING &&
           is_before(event_time(&history->log, history->recorded / 2), oldest_kept(history));
}

catenc_status ce_tidy(catenc_history *history, bool always, catenc_error *error) {
    ce_history_drop_mark(history);
    if (history->recorded == 0)
        return CATENC_OK;
    bool sweeps = always || keys_and_changes(history) >
                                2 * history->tidy_size + history->recorded / 8 + WORTH_TIDYING;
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
        history->tidy_size = keys_and_changes(history);
    /* A heap's order tells of the calls that it has met, even failed ones, and a file must not. */
    for (size_t i = 0; always && i < history->plan->feature_count; i++) {
        ce_window_slide(history, &history->windows[i], EARLIEST);
        ce_heap_sort(&history->windows[i].coming);
    }
    return status;
}
