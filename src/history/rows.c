/* From a batch, or a lone row, to times and ids. */
#include "base/parallel.h"
#include "batch/batch.h"
#include "history/history.h"
#include "kinds/kind.h"

static source_rows start_rows(const spec *plan, size_t count, int64_t first_row, bool with_units) {
    return (source_rows){.count = count,
                         .first_row = first_row,
                         .list_count =
                             with_units ? plan->vocabulary_count : plan->served_vocabulary_count};
}

static size_t term_count(const spec *plan, bool with_units) {
    return with_units ? plan->term_count : plan->served_term_count;
}

catenc_status ce_bind_batch(const catenc_history *history, const catenc_batch *batch,
                            bool with_units, int threads, source_rows *rows, catenc_error *error) {
    const spec *plan = history->plan;
    const term_rules rules = spec_term_rules(plan, batch->first_row, threads);
    *rows = start_rows(plan, batch->rows, batch->first_row, with_units);
    TRY(ce_bind_terms(plan->terms, term_count(plan, with_units), batch, &rules, &rows->bound,
                      error));
    rows->terms = rows->bound.columns;
    return ce_batch_find(batch, plan->options.time, &rows->time, error);
}

static column text_column(const char *name, const catenc_text *text) {
    return (column){.name = name,
                    .type = TYPE_TEXTS,
                    .width = sizeof *text,
                    .rows = 1,
                    .values = (const char *)text};
}

catenc_status ce_row_room_create(catenc_history *history, catenc_error *error) {
    const spec *plan = history->plan;
    ALLOCATE(history->row_texts, plan->term_count, error);
    ALLOCATE(history->row_terms, plan->term_count, error);
    ALLOCATE(history->row_room, ce_term_room(plan->terms, plan->term_count), error);
    for (size_t i = 0; i < plan->term_count; i++)
        history->row_terms[i].keys = text_column(plan->terms[i]->name, &history->row_texts[i]);
    history->row_time = text_column(plan->options.time, NULL);
    return CATENC_OK;
}

catenc_status ce_bind_row(catenc_history *history, const catenc_text *keys, const catenc_text *time,
                          bool with_units, source_rows *row, catenc_error *error) {
    const spec *plan = history->plan;
    const term_rules rules = spec_term_rules(plan, -1, 1);
    history->row_time.values = (const char *)time;
    *row = start_rows(plan, 1, -1, with_units);
    row->terms = history->row_terms;
    row->time = &history->row_time;
    return ce_term_texts(plan->terms, term_count(plan, with_units), keys, &rules, history->row_room,
                         history->row_texts, error);
}

time_reader ce_time_reader(const catenc_history *history, const source_rows *rows,
                           const column *source) {
    return (time_reader){history->plan, &history->scale, history->assumes_seconds, source,
                         rows->first_row};
}

bool ce_event_is_missing(const catenc_history *history, const event_list *events, size_t index,
                         size_t row) {
    const vocabulary_plan *planned = &history->plan->vocabularies[index];
    bool is_missing = false;
    for (size_t part = 0; part < MAX(planned->part_count, 1); part++) {
        size_t own = planned->part_count > 0 ? planned->parts[part] : index;
        is_missing |= id_is_missing(history->dictionaries[own], events->ids[own][row]);
    }
    return is_missing;
}

static catenc_status read_lone_id(const lookup *search, dictionary *index, bool adds, uint32_t *id,
                                  catenc_error *error) {
    char printed[CATENC_KEY_BUFFER];
    key value = ce_column_key(search->source, 0, search->exact, printed);
    TRY(ce_check_key_length(value, search->source->name, search->first_row, error));
    *id = dictionary_find(index, value);
    if (*id == NO_ID)
        *id = ce_second_chance(search->chance, index, &value);
    if (*id == NO_ID && adds)
        return ce_dictionary_add(index, value, id, error);
    *id = MIN(*id, unseen_id(index) + key_is_missing(value));
    return CATENC_OK;
}

static catenc_status read_ids(const catenc_history *history, const source_rows *rows, size_t index,
                              bool adds, int threads, uint32_t *const *lists, size_t first,
                              catenc_error *error) {
    const vocabulary_plan *planned = &history->plan->vocabularies[index];
    const uint32_t *part_ids[MAX_CROSS_PARTS];
    for (size_t part = 0; part < planned->part_count; part++)
        part_ids[part] = lists[planned->parts[part]] + first;
    column tuples = tuple_column(planned->name, part_ids, planned->part_count, rows->count);
    lookup search = {.source = planned->part_count > 0 ? &tuples : &rows->terms[planned->term].keys,
                     .exact = history->plan->options.exact_keys,
                     .chance.missing_keys = spec_missing_keys(history->plan, index),
                     .first_row = rows->first_row};
    dictionary *keys = history->dictionaries[index];
    uint32_t *ids = lists[index] + first;
    if (rows->count == 1)
        return read_lone_id(&search, keys, adds, ids, error);
    if (adds)
        return ce_lookup_add(search, keys, NULL, ce_threads_for(threads, rows->count), ids, error);
    spelling_cache cache = {0};
    catenc_status status = ce_lookup_prepare(&search, keys, threads, error);
    if (status == CATENC_OK)
        status = ce_lookup_find(&search, keys, &cache, 0, rows->count, ids, error);
    ce_spelling_cache_clear(&cache);
    ce_release(search.codes.ids);
    return status;
}

typedef struct {
    const catenc_history *history;
    const source_rows *rows;
    event_list *events;
    size_t first;
    bool adds;
    int threads;
} reading;

/* Task 0 reads the times, and task 1 the keys. */
static catenc_status read_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker;
    const reading *job = context;
    const time_reader times = ce_time_reader(job->history, job->rows, job->rows->time);
    if (task == 0)
        return ce_events_read_times(job->events, job->first, &times, job->threads, error);
    for (size_t i = 0; i < job->rows->list_count; i++)
        TRY(read_ids(job->history, job->rows, i, job->adds, job->threads, job->events->ids,
                     job->first, error));
    return CATENC_OK;
}

catenc_status ce_read_rows(catenc_history *history, const source_rows *rows, bool adds, int threads,
                           event_list *events, size_t first, catenc_error *error) {
    const spec *plan = history->plan;
    const time_reader times = ce_time_reader(history, rows, rows->time);
    if (history->recorded + history->held == 0) {
        TRY(ce_choose_scale(&times, &history->scale, error));
        ce_history_measure(history);
    }
    TRY(ce_events_reserve(events, first + rows->count, error));
    reading job = {history, rows, events, first, adds, threads};
    TRY(ce_parallel_for(ce_threads_for(threads, rows->count), 2, read_task, &job, error));
    for (const feature *asked = plan->features; asked < plan->features + plan->feature_count;
         asked++)
        for (size_t row = 0; asked->missing.kind == RULE_ERROR && row < rows->count; row++)
            if (ce_event_is_missing(history, events, asked->vocabulary, first + row))
                return ce_fail_missing(plan, asked, row_in_table(rows->first_row, row), error);
    return CATENC_OK;
}
