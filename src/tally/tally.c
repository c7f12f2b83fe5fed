#include "tally/tally.h"

#include "base/platform.h"
#include "tally/needs.h"
#include "tally/savepoint.h"

void ce_savepoint_drop(catenc_tally *tally) {
    struct savepoint *point = tally->savepoint;
    if (!point)
        return;
    for (size_t i = 0; point->accumulators && i < tally->accumulator_count; i++) {
        ce_release(point->accumulators[i].whole);
        ce_release(point->accumulators[i].entries);
    }
    ce_release(point->accumulators);
    catenc_tally_free(point->halves);
    ce_release(point->vocabularies);
    ce_release(point);
    tally->savepoint = NULL;
}

void catenc_tally_free(catenc_tally *tally) {
    if (!tally)
        return;
    ce_savepoint_drop(tally);
    for (size_t i = 0; tally->vocabularies && i < tally->plan->vocabulary_count; i++) {
        ce_dictionary_free(tally->dictionaries[i]);
        ce_release(tally->vocabularies[i].waiting.pairs);
    }
    for (size_t i = 0; i < tally->accumulator_count; i++)
        ce_release(tally->accumulators[i].kept.values);
    ce_release(tally->accumulators);
    ce_release(tally->needs);
    ce_release((void *)tally->dictionaries);
    ce_release(tally->vocabularies);
    ce_dictionary_free(tally->labels.classes);
    ce_dictionary_free(tally->folds.names);
    catenc_tally_free(tally->lone.halves);
    ce_plan_free(tally->plan);
    ce_release(tally);
}

static catenc_status start_parts(catenc_tally *tally, catenc_error *error) {
    ALLOCATE(tally->dictionaries, tally->plan->vocabulary_count, error);
    ALLOCATE(tally->vocabularies, tally->plan->vocabulary_count, error);
    for (size_t i = 0; i < tally->plan->vocabulary_count; i++) {
        const dictionary *listed = tally->plan->vocabularies[i].listed;
        if (listed) /* the plan keeps its share, so this one is copied before it changes */
            tally->dictionaries[i] = ce_dictionary_share((dictionary *)listed);
        else
            TRY(ce_dictionary_create(&tally->dictionaries[i], error));
    }
    TRY(ce_dictionary_create(&tally->labels.classes, error));
    TRY(ce_dictionary_create(&tally->folds.names, error));
    return ce_start_accumulators(tally, error);
}

static catenc_status hand_over(catenc_tally **tally, catenc_status status) {
    if (status != CATENC_OK) {
        catenc_tally_free(*tally);
        *tally = NULL;
    }
    return status;
}

catenc_status ce_tally_start(fit_plan *plan, catenc_tally **started, catenc_error *error) {
    ALLOCATE(*started, 1, error);
    (*started)->plan = ce_plan_share(plan);
    (*started)->identity = ce_random_seed() | 1; /* 0 stands for no tally */
    return hand_over(started, start_parts(*started, error));
}

catenc_status catenc_tally_create(const char *features, const char *options, catenc_tally **tally,
                                  catenc_error *error) {
    *tally = NULL;
    fit_plan *plan;
    TRY(ce_plan_parse(ce_kinds, features, options, &plan, error));
    catenc_status status = ce_tally_start(plan, tally, error);
    ce_plan_free(plan);
    TRY(status);
    return hand_over(tally, ce_check_output_count(catenc_tally_least_output_count(*tally), error));
}

static void share_instead(dictionary **own, dictionary *shared) {
    ce_dictionary_free(*own);
    *own = ce_dictionary_share(shared);
}

static catenc_status copy_vocabulary(const catenc_tally *tally, size_t index, catenc_tally *copy,
                                     catenc_error *error) {
    const vocabulary_tally *from = &tally->vocabularies[index];
    vocabulary_tally *into = &copy->vocabularies[index];
    share_instead(&copy->dictionaries[index], tally->dictionaries[index]);
    into->has_rounded_ids = from->has_rounded_ids;
    into->checksum = from->checksum;
    if (from->waiting.pairs) {
        into->waiting.pairs =
            ce_duplicate(from->waiting.pairs, from->waiting.count, sizeof(unit_pair));
        if (!into->waiting.pairs)
            return FAIL_MEMORY(error);
        into->waiting.count = from->waiting.count;
    }
    return CATENC_OK;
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
    made->target_twin = tally->target_twin;
    made->lone = tally->lone;
    catenc_status status = tally->lone.halves
                               ? catenc_tally_copy(tally->lone.halves, &made->lone.halves, error)
                               : CATENC_OK;
    for (size_t i = 0; status == CATENC_OK && i < tally->plan->vocabulary_count; i++)
        status = copy_vocabulary(tally, i, made, error);
    for (size_t i = 0; status == CATENC_OK && i < tally->accumulator_count; i++)
        status = ce_accumulator_copy(&tally->accumulators[i], &made->accumulators[i], error);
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
