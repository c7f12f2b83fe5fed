#include "tally/needs.h"

/* A vocabulary has its sums and its sightings, and a feature what feature_accumulators lists. */
enum {
    MOST_OF_VOCABULARY = 2,
    MOST_OF_FEATURE = sizeof(feature_accumulators) / sizeof(accumulator *)
};

typedef struct {
    catenc_tally *tally;
    dictionary *plans;
    catenc_error *error;
} planner;

/* Finds an accumulator, or adds it. A dictionary of their plans keeps that quick for many features.
 */
static catenc_status need(planner *state, accumulator_plan wanted, accumulator **found) {
    catenc_tally *tally = state->tally;
    const uint64_t identity[] = {(uintptr_t)wanted.type, wanted.vocabulary, wanted.measure,
                                 wanted.by_key + 2U * wanted.by_fold + 4U * wanted.by_member +
                                     8U * wanted.excuses_missing};
    uint32_t id;
    TRY(ce_dictionary_add(state->plans, ce_key_of_bytes((const char *)identity, sizeof identity),
                          &id, state->error));
    *found = &tally->accumulators[id];
    if (id == tally->accumulator_count)
        tally->accumulators[tally->accumulator_count++] =
            (accumulator){.plan = wanted, .is_rough = wanted.type == &ce_spreads};
    return CATENC_OK;
}

static accumulator_plan for_keys(const fit_plan *plan, const accumulator_type *type, size_t index,
                                 size_t measure) {
    return (accumulator_plan){.type = type,
                              .vocabulary = index,
                              .measure = measure,
                              .by_key = true,
                              .by_fold = measure != NO_INDEX && plan->measures[measure].is_target,
                              .by_member = plan->vocabularies[index].has_members};
}

/* For a feature's whole pool. */
static accumulator_plan for_pool(const fit_plan *plan, const accumulator_type *type,
                                 const feature *asked, size_t measure, bool by_member) {
    accumulator_plan wanted = for_keys(plan, type, asked->vocabulary, measure);
    wanted.by_key = false;
    wanted.by_member &= by_member;
    wanted.excuses_missing = asked->missing.kind != RULE_CATEGORY;
    if (!wanted.by_member && !wanted.excuses_missing)
        wanted.vocabulary = NO_INDEX;
    return wanted;
}

static bool shrinks_labels(const feature *asked) {
    return asked->measure == LABELS_MEASURE;
}

/* Every served vocabulary has its n. Where its labels are summed too, the two lie together. */
static catenc_status plan_vocabularies(planner *state) {
    catenc_tally *tally = state->tally;
    const fit_plan *plan = tally->plan;
    for (const feature *own = plan->features; own < plan->features + plan->feature_count; own++)
        if (shrinks_labels(own))
            TRY(need(state, for_keys(plan, &ce_sums, own->vocabulary, LABELS_MEASURE),
                     &tally->vocabularies[own->vocabulary].sums));
    for (size_t i = 0; i < plan->served_vocabulary_count; i++) {
        vocabulary_tally *tallied = &tally->vocabularies[i];
        if (!tallied->sums)
            TRY(need(state, for_keys(plan, &ce_sums, i, NO_INDEX), &tallied->sums));
        TRY(need(state, for_keys(plan, &ce_row_counts, i, NO_INDEX), &tallied->sightings));
        tallied->sightings->stand_in = tallied->sums;
        tallied->sums->is_in_format_1 = tallied->sightings->is_in_format_1 = true;
    }
    return CATENC_OK;
}

/* What a shrunken mean needs besides its sums. */
static catenc_status plan_shrinkage(planner *state, const feature *asked,
                                    feature_accumulators *needs) {
    const fit_plan *plan = state->tally->plan;
    vocabulary_tally *tallied = &state->tally->vocabularies[asked->vocabulary];
    TRY(need(state, for_pool(plan, &ce_spreads, asked, asked->measure, true), &needs->spreads));
    if (shrinks_labels(asked) && needs->spreads->plan.excuses_missing) {
        tallied->present_spreads = needs->spreads;
        needs->spreads->is_in_format_1 = true;
    }
    if (!isnan(asked->m) && asked->unknown.kind != RULE_RARE)
        return CATENC_OK;
    TRY(need(state, for_keys(plan, &ce_row_counts, asked->vocabulary, asked->measure),
             &needs->rows));
    needs->rows->stand_in = needs->kept;
    if (shrinks_labels(asked)) {
        tallied->row_counts = needs->rows;
        needs->rows->is_in_format_1 = true;
    }
    return CATENC_OK;
}

static catenc_status plan_feature(planner *state, const feature *asked,
                                  feature_accumulators *needs) {
    const fit_plan *plan = state->tally->plan;
    const accumulator_type *type = model_kind_of(asked)->keeps;
    if (type)
        TRY(need(state, for_keys(plan, type, asked->vocabulary, asked->measure), &needs->kept));
    if (feature_is_cross_fitted(plan, asked))
        TRY(need(state, for_keys(plan, &ce_sums, asked->vocabulary, asked->measure), &needs->sums));
    if (asked->kind->reads == READS_LABELS)
        TRY(plan_shrinkage(state, asked, needs));
    if (!plan->vocabularies[asked->vocabulary].has_members)
        return CATENC_OK;
    if (type)
        TRY(need(state, for_pool(plan, type, asked, asked->measure, false), &needs->pool));
    return need(state, for_pool(plan, &ce_sums, asked, NO_INDEX, false), &needs->pool_rows);
}

/* The spreads of a measure are full if any of its features estimates m. */
static catenc_status choose_rough_spreads(catenc_tally *tally, catenc_error *error) {
    const fit_plan *plan = tally->plan;
    bool *estimates;
    ALLOCATE(estimates, plan->measure_count, error);
    for (const feature *own = plan->features; own < plan->features + plan->feature_count; own++)
        if (own->kind->reads == READS_LABELS && isnan(own->m))
            estimates[own->measure] = true;
    for (size_t i = 0; i < tally->accumulator_count; i++) {
        accumulator *own = &tally->accumulators[i];
        own->is_rough = own->is_rough && !estimates[own->plan.measure];
    }
    ce_release(estimates);
    return CATENC_OK;
}

static catenc_status plan_all(planner *state) {
    catenc_tally *tally = state->tally;
    const fit_plan *plan = tally->plan;
    const accumulator_plan all_labels = {&ce_spreads, NO_INDEX, LABELS_MEASURE, .by_fold = true};
    TRY(ce_dictionary_create(&state->plans, state->error));
    TRY(need(state, all_labels, &tally->spreads));
    tally->spreads->is_in_format_1 = true;
    TRY(plan_vocabularies(state));
    for (size_t i = 0; i < plan->feature_count; i++)
        if (plan->features[i].vocabulary != NO_INDEX)
            TRY(plan_feature(state, &plan->features[i], &tally->needs[i]));
    return choose_rough_spreads(tally, state->error);
}

catenc_status ce_start_accumulators(catenc_tally *tally, catenc_error *error) {
    const fit_plan *plan = tally->plan;
    ALLOCATE(tally->needs, plan->feature_count, error);
    /* They point to each other, so the array must never move. */
    ALLOCATE(tally->accumulators,
             1 + MOST_OF_VOCABULARY * plan->vocabulary_count +
                 MOST_OF_FEATURE * plan->feature_count,
             error);
    planner state = {.tally = tally, .error = error};
    const catenc_status status = plan_all(&state);
    ce_dictionary_free(state.plans);
    TRY(status);
    for (size_t i = 0; i < tally->accumulator_count; i++) {
        accumulator *own = &tally->accumulators[i];
        const demand asked = ce_demand_of(tally, own, false);
        own->kept.shape = own->plan.type->shape(own, &asked);
        own->id_count = asked.id_count;
        own->size = accumulator_is_list(own) ? 0 : asked.id_count;
        ALLOCATE(own->kept.values, own->size * category_width(own->kept.shape), error);
    }
    return CATENC_OK;
}

demand ce_demand_of(const catenc_tally *tally, const accumulator *own, bool is_weighted) {
    const accumulator_plan *planned = &own->plan;
    const label_state *labels = &tally->labels;
    const bool is_labels = planned->measure == LABELS_MEASURE;
    return (demand){
        .id_count = planned->by_key ? tally->dictionaries[planned->vocabulary]->size : 1,
        .folds = planned->by_fold ? MAX(tally->folds.count, 1) : 1,
        .has_classes = is_labels && labels->form == LABELS_CLASSES,
        .classes = labels->classes->size,
        .has_measure = is_labels ? labels->form != LABELS_UNDECIDED : planned->measure != NO_INDEX,
        .may_round = is_labels && labels->has_fractions,
        .is_weighted = is_weighted};
}
