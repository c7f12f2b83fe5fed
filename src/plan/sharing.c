#include "plan/sharing.h"

#include <assert.h>

/* In each dictionary, an id is a place in the plan's list of the same name. */
typedef struct {
    fit_plan *plan;
    catenc_error *error;
    dictionary *inputs;
    dictionary *terms;
    dictionary *measures;
    dictionary *vocabularies; /* a term's place as an integer, or a tuple of vocabularies */
    byte_buffer text;
} planner;

static catenc_status intern_input(planner *state, const char *name, size_t *index) {
    fit_plan *plan = state->plan;
    uint32_t id;
    TRY(ce_dictionary_add(state->inputs, name_key(name), &id, state->error));
    *index = id;
    if (id < plan->input_count)
        return CATENC_OK;
    RESERVE(plan->inputs, plan->input_count + 1, state->error);
    plan->inputs[plan->input_count++] = name;
    return CATENC_OK;
}

static catenc_status intern_term(planner *state, key_term *term) {
    fit_plan *plan = state->plan;
    TRY(intern_input(state, term->column, &term->input));
    key identity = integer_key((int64_t)term->input);
    if (term->step_count > 0)
        identity = name_key(term->name);
    if (identity.length > MAX_KEY_BYTES)
        return FAIL(state->error, CATENC_PAST_LIMIT,
                    "a function of column %s is longer than the limit of 1 MiB; shorten it",
                    ce_quote_name(term->column).text);
    uint32_t id;
    TRY(ce_dictionary_add(state->terms, identity, &id, state->error));
    term->place = id;
    if (id < plan->term_count)
        return CATENC_OK;
    RESERVE(plan->terms, plan->term_count + 1, state->error);
    plan->terms[plan->term_count++] = term;
    plan->has_functions |= term->step_count > 0;
    plan->has_members |= term_has_members(term);
    return CATENC_OK;
}

/* Finds the vocabulary that `wanted` describes, adding it if it is new. */
static catenc_status intern_vocabulary(planner *state, vocabulary_plan wanted, size_t *index) {
    fit_plan *plan = state->plan;
    key identity = wanted.part_count == 0 ? integer_key((int64_t)wanted.term)
                                          : ce_key_of_bytes((const char *)wanted.parts,
                                                            wanted.part_count * sizeof(size_t));
    if (wanted.listed) /* never shared, so it gets a number that no other has */
        identity = integer_key(-1 - (int64_t)plan->vocabulary_count);
    uint32_t id;
    TRY(ce_dictionary_add(state->vocabularies, identity, &id, state->error));
    *index = id;
    if (id < plan->vocabulary_count)
        return CATENC_OK;
    RESERVE(plan->vocabularies, plan->vocabulary_count + 1, state->error);
    if (wanted.part_count == 0) {
        ce_buffer_append_string(&state->text, plan->terms[wanted.term]->name);
        wanted.has_members = term_has_members(plan->terms[wanted.term]);
    }
    for (size_t part = 0; part < wanted.part_count; part++)
        ce_buffer_print(&state->text, "%s%s", part > 0 ? "*" : "",
                        plan->vocabularies[wanted.parts[part]].name);
    TRY(ce_buffer_finish(&state->text, &wanted.name, state->error));
    plan->vocabularies[plan->vocabulary_count++] = wanted;
    return CATENC_OK;
}

static catenc_status share_vocabulary(planner *state, feature *planned) {
    vocabulary_plan cross = {.term = NO_INDEX, .part_count = planned->part_count};
    for (size_t part = 0; part < planned->part_count; part++) {
        vocabulary_plan single = {.term = planned->parts[part]->place,
                                  .listed = planned->order.list.keys};
        TRY(intern_vocabulary(state, single, &cross.parts[part]));
    }
    planned->vocabulary = cross.parts[0];
    return planned->part_count > 1 ? intern_vocabulary(state, cross, &planned->vocabulary)
                                   : CATENC_OK;
}

static catenc_status share_unit(planner *state, feature *planned) {
    vocabulary_plan pairs = {.term = NO_INDEX, .part_count = 2, .parts = {planned->vocabulary}};
    TRY(intern_term(state, planned->unit));
    TRY(intern_vocabulary(state, (vocabulary_plan){.term = planned->unit->place}, &pairs.parts[1]));
    return intern_vocabulary(state, pairs, &planned->unit_pairs);
}

/* `name` is NULL for the target. */
static catenc_status intern_measure(planner *state, const char *name, bool is_labels,
                                    size_t *index) {
    fit_plan *plan = state->plan;
    measure_plan wanted = {.input = NO_INDEX, .is_target = !name};
    if (name)
        TRY(intern_input(state, name, &wanted.input));
    uint32_t id;
    const int64_t identity = name ? (int64_t)wanted.input : -1 - is_labels;
    TRY(ce_dictionary_add(state->measures, integer_key(identity), &id, state->error));
    *index = id;
    if (id < plan->measure_count)
        return CATENC_OK;
    RESERVE(plan->measures, plan->measure_count + 1, state->error);
    plan->measures[plan->measure_count++] = wanted;
    return CATENC_OK;
}

static catenc_status share_measure(planner *state, feature *planned) {
    fit_plan *plan = state->plan;
    const bool reads_labels = planned->kind->reads == READS_LABELS;
    const char *target = plan->options.target;
    const bool names_target = planned->of && target && strcmp(planned->of, target) == 0;
    TRY(intern_measure(state, planned->of, reads_labels, &planned->measure));
    measure_plan *measure = &plan->measures[planned->measure];
    measure->is_target |= reads_labels || names_target;
    plan->names_target |= names_target;
    plan->needs_target |= !planned->of;
    plan->needs_folds |= measure->is_target;
    return CATENC_OK;
}

/* One term may have several vocabularies, where labels list their keys. */
static catenc_status share_dropout(fit_plan *plan, catenc_error *error) {
    double *by_term;
    ALLOCATE(by_term, plan->term_count, error);
    for (const feature *own = plan->features; own < plan->features + plan->feature_count; own++) {
        by_term[own->parts[0]->place] = MAX(by_term[own->parts[0]->place], own->dropout);
        plan->has_dropout |= own->dropout > 0;
    }
    for (size_t i = 0; i < plan->served_vocabulary_count; i++) {
        vocabulary_plan *own = &plan->vocabularies[i];
        own->dropout = own->part_count == 0 ? by_term[own->term] : 0;
        for (size_t part = 0; part < own->part_count; part++)
            own->dropout = MAX(own->dropout, plan->vocabularies[own->parts[part]].dropout);
    }
    ce_release(by_term);
    return CATENC_OK;
}

static catenc_status share_all(planner *state) {
    fit_plan *plan = state->plan;
    feature *const end = plan->features + plan->feature_count;
    TRY(ce_dictionary_create(&state->inputs, state->error));
    TRY(ce_dictionary_create(&state->terms, state->error));
    TRY(ce_dictionary_create(&state->measures, state->error));
    TRY(ce_dictionary_create(&state->vocabularies, state->error));
    for (feature *own = plan->features; own < end; own++) {
        for (size_t part = 0; part < own->part_count; part++)
            TRY(intern_term(state, own->parts[part]));
        if (!own->kind->keeps_no_vocabulary)
            TRY(share_vocabulary(state, own));
    }
    plan->served_input_count = plan->input_count;
    plan->served_term_count = plan->term_count;
    plan->served_vocabulary_count = plan->vocabulary_count;
    for (feature *own = plan->features; own < end; own++)
        if (own->unit)
            TRY(share_unit(state, own));
    plan->id_vocabulary = NO_INDEX;
    if (plan->options.id) {
        TRY(intern_term(state, plan->options.id));
        TRY(intern_vocabulary(state, (vocabulary_plan){.term = plan->options.id->place},
                              &plan->id_vocabulary));
    }
    size_t labels;
    TRY(intern_measure(state, NULL, true, &labels));
    assert(labels == LABELS_MEASURE);
    for (feature *own = plan->features; own < end; own++)
        if (own->kind->reads != READS_NO_MEASURE)
            TRY(share_measure(state, own));
    for (feature *own = plan->features; own < end; own++)
        if (feature_is_cross_fitted(plan, own))
            plan->vocabularies[own->vocabulary].is_cross_fitted = true;
    return share_dropout(plan, state->error);
}

catenc_status ce_plan_features(fit_plan *plan, catenc_error *error) {
    planner state = {.plan = plan, .error = error};
    const catenc_status status = share_all(&state);
    ce_dictionary_free(state.inputs);
    ce_dictionary_free(state.terms);
    ce_dictionary_free(state.measures);
    ce_dictionary_free(state.vocabularies);
    ce_release(state.text.data);
    /* Said of no measure, it changes nothing, and so it is neither saved nor compared. */
    if (!plan->names_target) {
        ce_release(plan->options.target);
        plan->options.target = NULL;
    }
    return status;
}
