/* Adding a batch to a tally: rows to ids, labels and folds, checked before any sum changes.
 *
 * It is one transaction, so a batch that fails leaves the tally as it was. A row of weight 0 has
 * NO_ID in every vocabulary, and brings no key and no class. */
#include "base/parallel.h"
#include "dictionary/checksum.h"
#include "tally/feed.h"
#include "tally/lone_fold.h"
#include "tally/unit_pairs.h"
#include "terms/binding.h"

typedef struct {
    catenc_tally *tally;
    const catenc_batch *batch;
    transaction change;
    bound_terms terms;
    number_list weights;
    measure_values *measures; /* indexed as the plan's */
    fold_source source;
    lone_fold lone;
    batch_ids found;
    size_t *wave; /* the vocabularies now being filled */
    int threads_each;
} addition;

static catenc_status read_measures(addition *job, int threads, catenc_error *error) {
    catenc_tally *tally = job->tally;
    const fit_plan *plan = tally->plan;
    ALLOCATE(job->measures, plan->measure_count, error);
    if (plan->needs_target)
        TRY(ce_read_labels(plan, job->batch, job->weights.values, threads, &tally->labels,
                           &job->measures[LABELS_MEASURE], error));
    for (size_t i = LABELS_MEASURE + 1; i < plan->measure_count; i++)
        TRY(ce_read_measure(plan, i, job->batch, tally->labels.classes, threads, job->measures,
                            error));
    return CATENC_OK;
}

static catenc_status read_folds(addition *job, int threads, catenc_error *error) {
    catenc_tally *tally = job->tally;
    TRY(ce_fold_source(job->batch, &job->source, error));
    ALLOCATE_UNSET(job->found.folds, job->batch->rows, error);
    fold_reader reader = {job->batch,        &tally->plan->options, job->source,
                          tally->rows,       tally->folds.names,    true,
                          tally->folds.split};
    TRY(ce_read_all_folds(&reader, threads, job->found.folds, error));
    ce_transaction_note_folds(&job->change, job->source,
                              job->source == FOLDS_GIVEN ? tally->folds.names->size
                                                         : (uint32_t)tally->plan->options.folds);
    return CATENC_OK;
}

/* Repeats each row's value for each of its members. */
ALWAYS_INLINE void *spread_over_members(const void *values, size_t size, const size_t *starts,
                                        size_t rows) {
    char *spread = ce_allocate_unset(starts[rows], size);
    for (size_t row = 0; spread && row < rows; row++)
        for (size_t member = starts[row]; member < starts[row + 1]; member++)
            memcpy(spread + member * size, (const char *)values + row * size, size);
    return spread;
}

/* What has a value for each place of a vocabulary's list. */
typedef struct {
    size_t count;
    const double *weights;
    const uint32_t *parts[MAX_CROSS_PARTS];
} list_sources;

static catenc_status fill_list(addition *job, size_t index, const list_sources *from,
                               catenc_error *error) {
    const fit_plan *plan = job->tally->plan;
    const vocabulary_plan *planned = &plan->vocabularies[index];
    if (holds_unit_pairs(plan, index) && job->tally->rows == 0) {
        ALLOCATE(job->found.ids[index], 0, error);
        return ce_list_pairs(from->parts[0], from->parts[1], from->count,
                             &job->tally->vocabularies[index].waiting, error);
    }
    const bool is_cross = planned->part_count > 0;
    const column tuples =
        tuple_column(planned->name, from->parts, planned->part_count, from->count);
    lookup search = {.source = is_cross ? &tuples : &job->terms.columns[planned->term].keys,
                     .exact = plan->options.exact_keys,
                     .chance.missing_keys = plan_missing_keys(plan, index),
                     .first_row = job->batch->first_row};
    ALLOCATE_UNSET(job->found.ids[index], from->count, error);
    return ce_lookup_add(search, job->tally->dictionaries[index], from->weights, job->threads_each,
                         job->found.ids[index], error);
}

/* The only cross with members is that of a key and its unit. */
static catenc_status fill_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker;
    addition *job = context;
    const size_t index = job->wave[task];
    const size_t rows = job->batch->rows;
    const vocabulary_plan *planned = &job->tally->plan->vocabularies[index];
    const size_t first = planned->part_count > 0 ? planned->parts[0] : index;
    list_sources from = {.count = list_length(&job->found, first, rows),
                         .weights = job->weights.values};
    for (size_t part = 0; part < planned->part_count; part++)
        from.parts[part] = job->found.ids[planned->parts[part]];
    const size_t *starts = list_starts(&job->found, first);
    if (!starts)
        return fill_list(job, index, &from, error);
    if (from.weights)
        from.weights = spread_over_members(from.weights, sizeof(double), starts, rows);
    if (from.parts[1])
        from.parts[1] = spread_over_members(from.parts[1], sizeof(uint32_t), starts, rows);
    const bool is_whole =
        (from.weights || !job->weights.values) && (from.parts[1] || planned->part_count == 0);
    const catenc_status status =
        is_whole ? fill_list(job, index, &from, error) : FAIL_MEMORY(error);
    /* Each is now a copy, or NULL. */
    ce_release(from.weights);
    ce_release(from.parts[1]);
    return status;
}

static catenc_status copy_starts(addition *job, catenc_error *error) {
    const fit_plan *plan = job->tally->plan;
    ALLOCATE(job->found.starts, plan->vocabulary_count, error);
    for (size_t i = 0; i < plan->vocabulary_count; i++) {
        if (!plan->vocabularies[i].has_members)
            continue;
        job->found.starts[i] = ce_duplicate(job->terms.columns[plan->vocabularies[i].term].starts,
                                            job->batch->rows + 1, sizeof(size_t));
        if (!job->found.starts[i])
            return FAIL_MEMORY(error);
    }
    return CATENC_OK;
}

static bool is_ready(const addition *job, size_t index) {
    const vocabulary_plan *planned = &job->tally->plan->vocabularies[index];
    bool ready = !job->found.ids[index];
    for (size_t part = 0; part < planned->part_count; part++)
        ready = ready && job->found.ids[planned->parts[part]];
    return ready;
}

/* Columns go first, then their crosses. Within a wave, each thread takes whole vocabularies. */
static catenc_status find_ids(addition *job, int threads, catenc_error *error) {
    size_t count = job->tally->plan->vocabulary_count;
    ALLOCATE(job->found.ids, count, error);
    job->found.list_count = count;
    if (job->tally->plan->has_members)
        TRY(copy_starts(job, error));
    ALLOCATE(job->wave, count, error);
    for (size_t done = 0, ready = 0; done < count; done += ready) {
        ready = 0;
        for (size_t index = 0; index < count; index++)
            if (is_ready(job, index))
                job->wave[ready++] = index;
        int busy = ce_threads_for(threads, ready * job->batch->rows);
        job->threads_each = (int)MAX((size_t)busy / MAX(ready, 1), 1);
        TRY(ce_parallel_for(busy, ready, fill_task, job, error));
    }
    return CATENC_OK;
}

static catenc_status refuse_missing(const addition *job, const feature *asked,
                                    catenc_error *error) {
    const catenc_tally *tally = job->tally;
    vocabulary keys = plan_vocabulary(tally->plan, tally->dictionaries, asked->vocabulary);
    const size_t *starts = list_starts(&job->found, asked->vocabulary);
    for (size_t row = 0; vocabulary_has_missing(&keys) && row < job->batch->rows; row++) {
        const size_t place = starts ? starts[row] : row;
        if (job->found.ids[asked->vocabulary][place] != NO_ID &&
            place_is_missing(tally->plan, tally->dictionaries, job->found.ids, asked->vocabulary,
                             place))
            return ce_fail_missing(tally->plan, asked, batch_row(job->batch, row), error);
    }
    return CATENC_OK;
}

static catenc_status refuse_unlisted(const addition *job, const feature *asked,
                                     catenc_error *error) {
    const dictionary *index = job->tally->dictionaries[asked->vocabulary];
    const uint32_t *ids = job->found.ids[asked->vocabulary];
    const size_t *starts = list_starts(&job->found, asked->vocabulary);
    for (size_t row = 0, at = 0; index->size > asked->order.list.count && row < job->batch->rows;
         row++)
        for (; at < (starts ? starts[row + 1] : row + 1); at++)
            if (ids[at] >= asked->order.list.count && ids[at] != NO_ID &&
                ids[at] != index->missing_id)
                return FAIL_AT(error, batch_row(job->batch, row), CATENC_BAD_DATA,
                               "column %s has the key %s, which the order of %s does not list; add "
                               "it to the list",
                               ce_quote_name(asked->parts[0]->name).text,
                               ce_key_quote(dictionary_key(index, ids[at])).text,
                               feature_quote(asked).text);
    return CATENC_OK;
}

static catenc_status check_rules(const addition *job, catenc_error *error) {
    const fit_plan *plan = job->tally->plan;
    for (size_t i = 0; i < plan->feature_count; i++) {
        const feature *asked = &plan->features[i];
        if (asked->missing.kind == RULE_ERROR)
            TRY(refuse_missing(job, asked, error));
        if (asked->order.kind == ORDER_LISTED)
            TRY(refuse_unlisted(job, asked, error));
    }
    return CATENC_OK;
}

/* A whole float is an integer key. So where all keys are integers, their range spares a pass. */
static bool has_rounded_ids(const addition *job, size_t index) {
    const column *source = &job->terms.columns[job->tally->plan->vocabularies[index].term].keys;
    const dictionary *keys = job->tally->dictionaries[index];
    const double limit = ce_exact_float_limit(source);
    const bool is_ruled_out = !job->weights.values && holds_only_integers(keys) &&
                              (double)keys->integers.lowest > -limit &&
                              (double)keys->integers.highest < limit;
    return !is_ruled_out && ce_column_has_rounded_ids(source);
}

static bool has_fractions(const number_list *weights, size_t rows) {
    for (size_t row = 0; weights->values && weights->may_round && row < rows; row++)
        if (weights->values[row] != floor(weights->values[row]))
            return true;
    return false;
}

static void note_rows(const addition *job, size_t counted) {
    catenc_tally *tally = job->tally;
    if (job->source == FOLDS_SEEDED)
        ce_positions_note(&tally->positions, tally->plan, job->batch, tally->rows, job->found.ids);
    tally->rows += (int64_t)job->batch->rows;
    tally->counted_rows += (int64_t)counted;
    tally->has_fractional_weights |= has_fractions(&job->weights, job->batch->rows);
    for (size_t i = 0; i < tally->plan->vocabulary_count; i++) {
        const vocabulary_plan *planned = &tally->plan->vocabularies[i];
        bool *rounded = &tally->vocabularies[i].has_rounded_ids;
        if (planned->part_count == 0 && !*rounded)
            *rounded = has_rounded_ids(job, i);
    }
    if (!job->weights.values || !tally->plan->needs_folds)
        return;
    /* A checksum is a sum over the ids, so those of the rows of weight 0 can be taken away. */
    tally->checked_rows += (int64_t)counted;
    for (size_t i = 0; i < tally->plan->served_vocabulary_count; i++) {
        const size_t length = list_length(&job->found, i, job->batch->rows);
        uint32_t uncounted = 0;
        for (size_t place = 0; counted < job->batch->rows && place < length; place++)
            uncounted += job->found.ids[i][place] == NO_ID;
        tally->vocabularies[i].checksum +=
            ids_checksum(job->found.ids[i], length) - id_checksum(NO_ID) * uncounted;
    }
}

/* Past the first batch, only the measure that has been the target so far need be compared. */
static void note_twin(const addition *job) {
    catenc_tally *tally = job->tally;
    const fit_plan *plan = tally->plan;
    const size_t suspect = tally->target_twin;
    tally->target_twin = LABELS_MEASURE;
    for (size_t i = plan->measure_count; --i > LABELS_MEASURE;)
        if ((tally->rows == 0 || i == suspect) && !plan->measures[i].is_target &&
            ce_measure_is_target(plan, job->batch, &job->measures[i]))
            tally->target_twin = i;
}

static catenc_status refuse_no_target(const fit_plan *plan, catenc_error *error) {
    const feature *asked = plan->features;
    while (asked->measure == NO_INDEX || asked->of)
        asked++;
    if (asked->measure == LABELS_MEASURE)
        return FAIL(error, CATENC_BAD_USAGE,
                    "target and woe features need a target; say which column holds it");
    return FAIL(error, CATENC_BAD_USAGE,
                "%s needs a target; say which column holds it, or name another with of=",
                feature_quote(asked).text);
}

static catenc_status add_rows(addition *job, int threads, catenc_error *error) {
    const catenc_batch *batch = job->batch;
    const fit_plan *plan = job->tally->plan;
    const term_rules rules = plan_term_rules(plan, batch->first_row, threads);
    TRY(ce_bind_terms(plan->terms, plan->term_count, batch, &rules, &job->terms, error));
    if (plan->needs_target && !ce_batch_role(batch, CATENC_TARGET))
        return refuse_no_target(plan, error);
    if (batch->rows == 0)
        return CATENC_OK;

    TRY(ce_read_weights(batch, &job->weights, error));
    TRY(ce_lone_fold_before_add(job->tally, batch, job->weights.values, &job->lone, error));
    TRY(ce_transaction_begin(job->tally, &job->change, error));
    job->change.is_weighted |= job->weights.values != NULL;
    TRY(read_measures(job, threads, error));
    if (plan->needs_folds)
        TRY(read_folds(job, threads, error));
    TRY(find_ids(job, threads, error));
    TRY(check_rules(job, error));
    const ready_rows rows = {batch->rows, &job->found, job->weights.values, job->measures};
    TRY(ce_feed(&job->change, &rows, threads, error));

    size_t counted = batch->rows;
    for (size_t row = 0; rows.weights && row < batch->rows; row++)
        counted -= rows.weights[row] == 0;
    note_twin(job);
    note_rows(job, counted);
    /* A row of weight 0 has no id yet, though later rows may bring its key. */
    job->found.tally_identity = counted == batch->rows ? job->tally->identity : 0;
    job->found.tally_rows = job->tally->rows;
    return CATENC_OK;
}

/* Leaves the rows' ids in `found`, whatever the outcome. */
static catenc_status add_batch(catenc_tally *tally, const catenc_batch *batch, int threads,
                               batch_ids *found, catenc_error *error) {
    addition job = {.tally = tally, .batch = batch, .lone = tally->lone};
    catenc_status status = add_rows(&job, threads, error);
    ce_transaction_end(&job.change);
    ce_lone_fold_settle(tally, job.lone, status == CATENC_OK);
    *found = job.found;
    ce_bound_terms_clear(&job.terms);
    ce_release(job.weights.owned);
    for (size_t i = 0; job.measures && i < tally->plan->measure_count; i++)
        ce_measure_clear(&job.measures[i]);
    ce_release(job.measures);
    ce_release(job.wave);
    return status;
}

catenc_status catenc_tally_add(catenc_tally *tally, catenc_batch *batch, int threads,
                               catenc_error *error) {
    ce_batch_ids_clear(&batch->remembered);
    const catenc_status status = add_batch(tally, batch, threads, &batch->remembered, error);
    if (!batch->remembers || !batch->remembered.tally_identity)
        ce_batch_ids_clear(&batch->remembered);
    if (status == CATENC_OK && tally->lone.halves) {
        batch_ids found;
        if (add_batch(tally->lone.halves, batch, threads, &found, NULL) != CATENC_OK)
            ce_lone_fold_give_up(tally);
        ce_batch_ids_clear(&found);
    }
    return status;
}
