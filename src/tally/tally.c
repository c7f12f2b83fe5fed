#include "tally/tally.h"

#include "tally/savepoint.h"

void catenc_tally_free(catenc_tally *tally) {
    if (!tally)
        return;
    ce_savepoint_drop(tally);
    for (size_t i = 0; tally->vocabularies && i < tally->plan->vocabulary_count; i++) {
        ce_dictionary_free(tally->dictionaries[i]);
        ce_release(tally->vocabularies[i].sums.values);
        ce_release(tally->vocabularies[i].present_spreads);
        ce_release(tally->vocabularies[i].sightings);
        ce_release(tally->vocabularies[i].row_counts.values);
        ce_release(tally->vocabularies[i].waiting.pairs);
    }
    ce_release((void *)tally->dictionaries);
    ce_release(tally->vocabularies);
    ce_dictionary_free(tally->labels.classes);
    ce_dictionary_free(tally->folds.names);
    catenc_tally_free(tally->lone.halves);
    ce_spec_free(tally->plan);
    ce_release(tally);
}

static catenc_status start_vocabulary(catenc_tally *tally, size_t index, catenc_error *error) {
    const vocabulary_plan *planned = &tally->plan->vocabularies[index];
    vocabulary_tally *tallied = &tally->vocabularies[index];
    if (planned->listed) /* the plan keeps its share, so this one is copied before it changes */
        tally->dictionaries[index] = ce_dictionary_share((dictionary *)planned->listed);
    else
        TRY(ce_dictionary_create(&tally->dictionaries[index], error));
    tallied->sums.shape = (cell_shape){.folds = 1, .width = 1};
    ALLOCATE(tallied->sums.values, tally->dictionaries[index]->size, error);
    if (planned->excuses_missing)
        ALLOCATE(tallied->present_spreads, MAX_FOLDS, error);
    return CATENC_OK;
}

static catenc_status start_parts(catenc_tally *tally, catenc_error *error) {
    ALLOCATE(tally->dictionaries, tally->plan->vocabulary_count, error);
    ALLOCATE(tally->vocabularies, tally->plan->vocabulary_count, error);
    for (size_t i = 0; i < tally->plan->vocabulary_count; i++)
        TRY(start_vocabulary(tally, i, error));
    for (size_t i = 0; i < tally->plan->feature_count; i++) {
        const feature *asked = &tally->plan->features[i];
        if (asked->measure == LABELS_MEASURE &&
            (isnan(asked->m) || asked->unknown.kind == RULE_RARE))
            tally->vocabularies[asked->vocabulary].wants_row_counts = true;
    }
    TRY(ce_dictionary_create(&tally->labels.classes, error));
    return ce_dictionary_create(&tally->folds.names, error);
}

static catenc_status hand_over(catenc_tally **tally, catenc_status status) {
    if (status != CATENC_OK) {
        catenc_tally_free(*tally);
        *tally = NULL;
    }
    return status;
}

catenc_status ce_tally_start(spec *plan, catenc_tally **started, catenc_error *error) {
    ALLOCATE(*started, 1, error);
    (*started)->plan = ce_spec_share(plan);
    (*started)->identity = ce_random_seed() | 1;
    return hand_over(started, start_parts(*started, error));
}

catenc_status catenc_tally_create(const char *features, const char *options, catenc_tally **tally,
                                  catenc_error *error) {
    *tally = NULL;
    spec *plan;
    TRY(ce_spec_parse(ce_kinds, features, options, &plan, error));
    catenc_status status = ce_tally_start(plan, tally, error);
    ce_spec_free(plan);
    TRY(status);
    return hand_over(tally, ce_check_output_count(catenc_tally_least_output_count(*tally), error));
}

static void share_instead(dictionary **own, dictionary *shared) {
    ce_dictionary_free(*own);
    *own = ce_dictionary_share(shared);
}

static catenc_status copy_cells(const cells *from, size_t size, cells *into, catenc_error *error) {
    ce_release(into->values);
    *into = (cells){from->shape,
                    ce_duplicate(from->values, size * category_width(from->shape), sizeof(double))};
    return into->values ? CATENC_OK : FAIL_MEMORY(error);
}

static catenc_status copy_vocabulary(const catenc_tally *tally, size_t index, catenc_tally *copy,
                                     catenc_error *error) {
    const vocabulary_tally *from = &tally->vocabularies[index];
    vocabulary_tally *into = &copy->vocabularies[index];
    size_t size = tally->dictionaries[index]->size;
    share_instead(&copy->dictionaries[index], tally->dictionaries[index]);
    into->has_rounded_ids = from->has_rounded_ids;
    into->checksum = from->checksum;
    if (from->present_spreads)
        memcpy(into->present_spreads, from->present_spreads, MAX_FOLDS * sizeof(fold_spread));
    if (from->waiting.pairs) {
        into->waiting.pairs =
            ce_duplicate(from->waiting.pairs, from->waiting.count, sizeof(unit_pair));
        if (!into->waiting.pairs)
            return FAIL_MEMORY(error);
        into->waiting.count = from->waiting.count;
    }
    if (from->sightings)
        into->sightings = ce_duplicate(from->sightings, size, 1);
    if (index < tally->plan->served_vocabulary_count)
        TRY(copy_cells(&from->sums, size, &into->sums, error));
    if (from->row_counts.values)
        TRY(copy_cells(&from->row_counts, size, &into->row_counts, error));
    return into->sightings || !from->sightings ? CATENC_OK : FAIL_MEMORY(error);
}

catenc_status catenc_tally_copy(const catenc_tally *tally, catenc_tally **copy,
                                catenc_error *error) {
    TRY(ce_tally_start(tally->plan, copy, error));
    catenc_tally *made = *copy;
    made->rows = tally->rows;
    made->counted_rows = tally->counted_rows;
    made->checked_rows = tally->checked_rows;
    made->is_weighted = tally->is_weighted;
    made->has_fractional_weights = tally->has_fractional_weights;
    share_instead(&made->labels.classes, tally->labels.classes);
    share_instead(&made->folds.names, tally->folds.names);
    made->labels = tally->labels;
    made->folds = tally->folds;
    made->positions = tally->positions;
    memcpy(made->spreads, tally->spreads, sizeof made->spreads);
    made->lone = tally->lone;
    catenc_status status = tally->lone.halves
                               ? catenc_tally_copy(tally->lone.halves, &made->lone.halves, error)
                               : CATENC_OK;
    for (size_t i = 0; status == CATENC_OK && i < tally->plan->vocabulary_count; i++)
        status = copy_vocabulary(tally, i, made, error);
    return hand_over(copy, status);
}

size_t catenc_tally_input_count(const catenc_tally *tally) {
    return tally->plan->input_count;
}

const char *catenc_tally_input_name(const catenc_tally *tally, size_t index) {
    return index < tally->plan->input_count ? tally->plan->inputs[index] : NULL;
}

int catenc_tally_needs_target(const catenc_tally *tally) {
    return tally->plan->needs_target;
}

size_t catenc_tally_least_output_count(const catenc_tally *tally) {
    size_t count = 0;
    for (size_t i = 0; i < tally->plan->feature_count; i++)
        count += ce_least_outputs(&tally->plan->features[i]);
    return count;
}
