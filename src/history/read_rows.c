#include "history/read_rows.h"

#include "base/parallel.h"
#include "batch/batch.h"
#include "history/history.h"
#include "kinds/kind.h"

static source_rows start_rows(const fit_plan *plan, size_t count, int64_t first_row,
                              bool are_events) {
    return (source_rows){.count = count,
                         .first_row = first_row,
                         .vocabulary_end =
                             are_events ? plan->vocabulary_count : plan->served_vocabulary_count};
}

static size_t term_count(const fit_plan *plan, bool are_events) {
    return are_events ? plan->term_count : plan->served_term_count;
}

/* `name` may be NULL. */
static catenc_status find_column(const catenc_batch *batch, const char *name, bool is_needed,
                                 const column **found, catenc_error *error) {
    const bool is_wanted =
        name && (is_needed || dictionary_find(batch->names, name_key(name)) != NO_ID);
    return is_wanted ? ce_batch_find(batch, name, found, error) : CATENC_OK;
}

/* Events whose label times were overlooked would leak, so there the column must exist. A single
 * event may be one whose label is known at once. */
static catenc_status bind_labels(const fit_plan *plan, const catenc_batch *batch,
                                 catenc_purpose purpose, source_rows *rows, catenc_error *error) {
    rows->target = ce_batch_role(batch, CATENC_TARGET);
    rows->label_time = ce_batch_role(batch, CATENC_LABEL_TIME);
    if (!rows->target && purpose != CATENC_TO_RECORD)
        return FAIL(error, CATENC_BAD_USAGE,
                    "target features need a target; say which column holds it");
    if (!rows->target || rows->label_time)
        return CATENC_OK;
    const bool is_needed =
        purpose == CATENC_TO_RECORD ? batch->rows > 1 : purpose != CATENC_TO_RECORD_LABELS;
    return find_column(batch, plan->options.label_time, is_needed, &rows->label_time, error);
}

static catenc_status bind_id(const fit_plan *plan, const catenc_batch *batch, source_rows *rows,
                             catenc_error *error) {
    const column *ids;
    TRY(ce_batch_find(batch, plan->options.id->column, &ids, error));
    ALLOCATE(rows->bound.columns, plan->term_count, error);
    rows->bound.columns[plan->options.id->place].keys = *ids;
    rows->first_vocabulary = plan->id_vocabulary;
    rows->vocabulary_end = plan->id_vocabulary + 1;
    return CATENC_OK;
}

catenc_status ce_bind_batch(const catenc_history *history, const catenc_batch *batch,
                            catenc_purpose purpose, int threads, source_rows *rows,
                            catenc_error *error) {
    const fit_plan *plan = history->plan;
    const term_rules rules = plan_term_rules(plan, batch->first_row, threads);
    const bool are_labels = purpose == CATENC_TO_RECORD_LABELS;
    const bool are_events = !are_labels && purpose != CATENC_TO_ASK;
    const bool goes_by_id = are_labels && plan->options.id;
    *rows = start_rows(plan, batch->rows, batch->first_row, are_events);
    rows->batch = batch;
    TRY(goes_by_id ? bind_id(plan, batch, rows, error)
                   : ce_bind_terms(plan->terms, term_count(plan, are_events), batch, &rules,
                                   &rows->bound, error));
    rows->terms = rows->bound.columns;
    TRY(find_column(batch, plan->options.time, !goes_by_id, &rows->time, error));
    if (!are_labels)
        TRY(find_column(batch, plan->options.arrival_time,
                        are_events && purpose != CATENC_TO_RECORD, &rows->arrival, error));
    return plan->needs_target && purpose != CATENC_TO_ASK
               ? bind_labels(plan, batch, purpose, rows, error)
               : CATENC_OK;
}

catenc_status ce_bind_row(catenc_history *history, const catenc_text *keys, const catenc_text *time,
                          bool is_event, source_rows *row, catenc_error *error) {
    const fit_plan *plan = history->plan;
    const term_rules rules = plan_term_rules(plan, -1, 1);
    history->row_time.values = (const char *)time;
    *row = start_rows(plan, 1, -1, is_event);
    row->terms = history->row_terms;
    row->time = &history->row_time;
    row->texts = keys;
    return ce_term_texts(plan->terms, term_count(plan, is_event), keys, &rules, history->row_room,
                         history->row_texts, error);
}

time_reader ce_time_reader(const catenc_history *history, const source_rows *rows,
                           const column *source) {
    return (time_reader){history->plan, &history->scale, history->assumes_seconds, source,
                         rows->first_row};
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
                              bool adds, int threads, uint32_t *const *all_ids, size_t first,
                              catenc_error *error) {
    const vocabulary_plan *planned = &history->plan->vocabularies[index];
    const uint32_t *part_ids[MAX_CROSS_PARTS];
    for (size_t part = 0; part < planned->part_count; part++)
        part_ids[part] = all_ids[planned->parts[part]] + first;
    column tuples = tuple_column(planned->name, part_ids, planned->part_count, rows->count);
    lookup search = {.source = planned->part_count > 0 ? &tuples : &rows->terms[planned->term].keys,
                     .exact = history->plan->options.exact_keys,
                     .chance.missing_keys = plan_missing_keys(history->plan, index),
                     .first_row = rows->first_row};
    dictionary *keys = history->dictionaries[index];
    uint32_t *ids = all_ids[index] + first;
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

/* Task 0 reads the times, and task 1 the keys. Labels by id may have no times, and then get the
 * latest, which never passes for expired. */
static catenc_status read_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker;
    const reading *job = context;
    const time_reader times = ce_time_reader(job->history, job->rows, job->rows->time);
    if (task == 0 && times.source)
        return ce_events_read_times(job->events, job->first, &times, job->threads, error);
    for (size_t row = 0; task == 0 && row < job->rows->count; row++) {
        job->events->wholes[job->first + row] = LATEST.whole;
        if (job->events->rests)
            job->events->rests[job->first + row] = 0;
    }
    for (size_t i = job->rows->first_vocabulary; task == 1 && i < job->rows->vocabulary_end; i++)
        TRY(read_ids(job->history, job->rows, i, job->adds, job->threads, job->events->ids,
                     job->first, error));
    return CATENC_OK;
}

catenc_status ce_settle_scale(catenc_history *history, const time_reader *times,
                              catenc_error *error) {
    if (history->progress.has_events || history->held + history->question_count > 0)
        return CATENC_OK;
    TRY(ce_choose_scale(times, &history->scale, error));
    ce_history_set_lengths(history);
    return CATENC_OK;
}

/* Rows that do not say when they arrived did so at their own times. */
static catenc_status read_arrivals(const catenc_history *history, const source_rows *rows,
                                   const event_list *events, size_t first, catenc_error *error) {
    const time_reader times = ce_time_reader(history, rows, rows->arrival);
    for (size_t row = 0; row < rows->count; row++) {
        events->arrivals[first + row] = event_time(events, first + row);
        if (rows->arrival)
            TRY(ce_read_moment(&times, row, &events->arrivals[first + row], NULL, error));
    }
    return CATENC_OK;
}

static catenc_status refuse_missing(const catenc_history *history, const source_rows *rows,
                                    const event_list *events, size_t first, catenc_error *error) {
    const fit_plan *plan = history->plan;
    const size_t ids = plan->id_vocabulary;
    const bool are_labels = history->is_holding && history->purpose == CATENC_TO_RECORD_LABELS;
    const bool has_ids = ids != NO_INDEX && events == &history->log;
    for (size_t row = 0; has_ids && row < rows->count; row++)
        if (event_is_missing(history, events, ids, first + row))
            return FAIL_AT(error, row_in_table(rows->first_row, row), CATENC_BAD_DATA,
                           "the id in column %s is missing; give every event its own",
                           ce_quote_name(plan->options.id->name).text);
    for (const feature *asked = plan->features;
         !(has_ids && are_labels) && asked < plan->features + plan->feature_count; asked++)
        for (size_t row = 0; asked->missing.kind == RULE_ERROR && row < rows->count; row++)
            if (event_is_missing(history, events, asked->vocabulary, first + row))
                return ce_fail_missing(plan, asked, row_in_table(rows->first_row, row), error);
    return CATENC_OK;
}

catenc_status ce_read_rows(catenc_history *history, const source_rows *rows, bool adds, int threads,
                           event_list *events, size_t first, catenc_error *error) {
    const time_reader times = ce_time_reader(history, rows, rows->time);
    TRY(ce_settle_scale(history, &times, error));
    TRY(ce_events_reserve(events, first + rows->count, error));
    reading job = {history, rows, events, first, adds, threads};
    TRY(ce_parallel_for(ce_threads_for(threads, rows->count), 2, read_task, &job, error));
    if (events->has_arrivals)
        TRY(read_arrivals(history, rows, events, first, error));
    return refuse_missing(history, rows, events, first, error);
}

/* Adding 0 turns -0 into 0. */
static catenc_status keep_numbers(const source_rows *rows, const column *source,
                                  const double *numbers, double *kept, catenc_error *error) {
    for (size_t row = 0; row < rows->count; row++) {
        kept[row] = numbers[row] + 0.0;
        if (fabs(numbers[row]) > LARGEST_HISTORY_NUMBER)
            return FAIL_AT(error, row_in_table(rows->first_row, row), CATENC_BAD_DATA,
                           "column %s holds %s; a history's limit is 1e30, so correct the row or "
                           "scale the column",
                           ce_quote_name(source->name).text, ce_number(numbers[row]).text);
    }
    return CATENC_OK;
}

catenc_status ce_read_measures(catenc_history *history, const source_rows *rows, int threads,
                               size_t first, catenc_error *error) {
    enum { TELLING_ROWS = 20 };
    const fit_plan *plan = history->plan;
    for (size_t i = LABELS_MEASURE + 1; i < plan->measure_count; i++) {
        const size_t input = plan->measures[i].input;
        const column lone =
            text_column(plan->inputs[input], rows->batch ? NULL : &rows->texts[input]);
        const column *source = &lone;
        if (rows->batch)
            TRY(ce_batch_find(rows->batch, plan->inputs[input], &source, error));
        measure_values read = {0};
        catenc_status status =
            ce_read_measure_column(plan, i, source, rows->first_row, threads, &read, error);
        if (status == CATENC_OK)
            status = keep_numbers(rows, source, read.numbers.values,
                                  history->log.numbers[i] + first, error);
        if (status == CATENC_OK && rows->label_time &&
            (source == rows->target ||
             (rows->count >= TELLING_ROWS && ce_measure_is_target(plan, rows->batch, &read))))
            history->progress.labels.twin = i;
        ce_measure_clear(&read);
        TRY(status);
    }
    return CATENC_OK;
}
