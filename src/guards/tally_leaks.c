/* What a tally's cells show of the target among the keys, and of folds that follow a key.
 *
 * Only features whose measure is a target have labels and folds in their cells. Honest ones are
 * cleared by their first few categories, or by a sample. */
#include "guards/guards.h"
#include "guards/leak_rules.h"

typedef struct {
    const catenc_tally *tally;
    const vocabulary_plan *planned;
    const vocabulary_tally *tallied;
    const cells *sums;
    bool has_classes;
    bool has_fractions;
    vocabulary keys;
    const double *counts;
    size_t repeated; /* keys */
    double mean_weight;
} summed_keys;

/* A tally keeps weights, not rows, so past 1 this is an estimate. */
static double rows_of(const summed_keys *own, uint32_t id) {
    const uint8_t sightings = tally_sightings(own->tallied, id, own->counts[id]);
    return sightings < 2 ? sightings : fmax(own->counts[id] / own->mean_weight, 2);
}

/* The label that all of a cell's rows may have, or NaN. */
static double label_of_cell(const summed_keys *own, const double *cell) {
    const label_state *labels = &own->tally->labels;
    if (own->has_classes) {
        double label = NAN;
        size_t present = 0;
        for (uint32_t id = 0; id < labels->classes->size; id++) {
            present += cell[CELL_SUM + id] > 0;
            label = cell[CELL_SUM + id] > 0 ? id : label;
        }
        return present == 1 ? label : NAN;
    }
    const double rounded_away = own->sums->shape.keeps_error ? cell[CELL_ERROR] : 0;
    const double mean = (cell[CELL_SUM] + rounded_away) / cell[CELL_COUNT];
    if (own->has_fractions)
        return mean;
    return fabs(mean - round(mean)) < 1e-9 ? round(mean) : NAN;
}

/* A cell of numbers keeps only their mean. That stands for each of its rows if it is 0 or 1, or
 * recurs in another fold; otherwise it is evidence of one row. */
static bool note_category(const summed_keys *own, uint32_t id, size_t part, key_labels *seen) {
    const uint32_t part_id = vocabulary_part_id(&own->keys, id, part);
    if (part_id >= JUDGED_KEYS || own->counts[id] == 0)
        return true;
    const cells *sums = own->sums;
    double label = NAN;
    size_t filled = 0;
    for (size_t fold = 0; fold < sums->shape.folds; fold++) {
        const double *cell = cells_of(sums, id) + fold * sums->shape.width;
        if (cell[CELL_COUNT] == 0)
            continue;
        const double found = label_of_cell(own, cell);
        label = filled++ == 0 || ce_is_same_label(label, found) ? found : NAN;
    }
    if (filled == 0) /* it has only gaps */
        return true;
    const bool is_sure = own->has_classes || filled > 1 || label == 0 || label == 1 || isnan(label);
    return ce_note_label(seen, own->keys.parts[part], part_id, label,
                         is_sure ? rows_of(own, id) : 1);
}

static bool part_is_target(const summed_keys *own, size_t part) {
    /* A rare label may come late in a cross, but a part of many keys shows itself early. */
    const bool is_narrow = own->keys.parts[part]->size <= JUDGED_KEYS;
    const uint32_t end = MIN(own->keys.index->size, is_narrow ? UINT32_MAX : 16 * JUDGED_KEYS);
    key_labels seen = {0};
    for (uint32_t id = 0; id < end; id++)
        if (!note_category(own, id, part, &seen))
            return false;
    return ce_is_the_target(&seen, own->keys.parts[part], !own->has_classes);
}

/* Looks at every `step`th key, and adds their rows to `fold_sizes`. */
static repeated_keys find_repeated(const summed_keys *own, size_t step, double *fold_sizes) {
    const cells *sums = own->sums;
    repeated_keys seen = {0};
    for (size_t id = 0; id < own->keys.index->size; id += step) {
        if (tally_sightings(own->tallied, id, own->counts[id]) < 2)
            continue;
        size_t filled = 0;
        for (size_t fold = 0; fold < sums->shape.folds; fold++) {
            const double count = cells_of(sums, id)[fold * sums->shape.width + CELL_COUNT];
            fold_sizes[fold] += count;
            filled += count > 0;
        }
        if (id != own->keys.index->missing_id)
            note_repeated_key(&seen, rows_of(own, (uint32_t)id), filled == 1);
    }
    return seen;
}

static bool folds_follow(const summed_keys *own) {
    enum { SAMPLED_KEYS = 64, TELLING_KEYS = 24 };
    const fold_source source = own->tally->folds.source;
    if (source == FOLDS_SEEDED || source == FOLDS_MIXED || own->repeated == 0)
        return false;
    const size_t step = own->repeated / SAMPLED_KEYS | 1;
    if (step > 1) {
        const repeated_keys sample = find_repeated(own, step, (double[MAX_FOLDS]){0});
        if (sample.keys >= TELLING_KEYS && sample.confined_keys < sample.keys / 2)
            return false;
    }
    double fold_sizes[MAX_FOLDS] = {0};
    const repeated_keys seen = find_repeated(own, 1, fold_sizes);
    return ce_folds_follow(seen, fold_sizes, own->sums->shape.folds);
}

/* A column is named once, however many crosses hold it. */
typedef struct {
    const cells *checked; /* the last sums that were */
    bool is_target, follows_folds;
} finding;

static void check_target(const summed_keys *own, size_t index, finding *found,
                         catenc_table *warnings) {
    for (size_t part = 0; part < own->keys.part_count; part++) {
        const size_t source = own->planned->part_count > 0 ? own->planned->parts[part] : index;
        if (found[source].is_target || !part_is_target(own, part))
            continue;
        found[source].is_target = true;
        const char *name = own->tally->plan->vocabularies[source].name;
        WARN(warnings, name,
             "column %s is the target, or another spelling of it, so its features give "
             "each row its own label; leave it out of them",
             ce_quote_name(name).text);
    }
}

static void check_folds(const summed_keys *own, size_t index, finding *found,
                        catenc_table *warnings) {
    for (size_t part = 0; part < own->planned->part_count; part++)
        if (found[own->planned->parts[part]].follows_folds)
            return;
    found[index].follows_folds = folds_follow(own);
    if (!found[index].follows_folds)
        return;
    const fold_source source = own->tally->folds.source;
    WARN(warnings, own->planned->name,
         "the folds follow column %s: nearly every key that recurs lies in one fold, so "
         "training rows get only the other folds' mean, which runs against their own "
         "labels; take the %s from another column, or give this one a count in place of "
         "a target or woe feature",
         ce_quote_name(own->planned->name).text,
         source == FOLDS_BY_GROUP    ? "groups"
         : source == FOLDS_BY_ROW_ID ? "row ids"
                                     : "folds");
}

/* Where a cross is computed from its parts, a pair may lie in one fold, but a part may not. */
static catenc_status check_folds_of_part(const fit_facts *fit, const feature *asked,
                                         const summed_keys *cross, size_t part,
                                         catenc_table *warnings, catenc_error *error) {
    if (fit->tally->folds.source == FOLDS_SEEDED)
        return CATENC_OK;
    const size_t index = cross->planned->parts[part];
    const cell_shape shape = cross->sums->shape;
    cells rows = {.shape = {.folds = shape.folds, .width = 1}};
    summed_keys own = *cross;
    own.sums = &rows;
    own.tallied = &fit->tally->vocabularies[index];
    own.keys = model_keys(fit->model, index);
    own.counts = fit->model->vocabularies[index].counts;
    own.repeated = own.keys.index->size - fit->model->vocabularies[index].seen_once;
    ALLOCATE(rows.values, (size_t)own.keys.index->size * shape.folds, error);
    for (uint32_t id = 0; id < cross->keys.index->size; id++) {
        double *counts = cells_of(&rows, vocabulary_part_id(&cross->keys, id, part));
        for (size_t fold = 0; fold < shape.folds; fold++)
            counts[fold] += cells_of(cross->sums, id)[fold * shape.width + CELL_COUNT];
    }
    if (folds_follow(&own)) {
        const char *name = fit->tally->plan->vocabularies[index].name;
        WARN(warnings, name,
             "the folds follow column %s: nearly every key that recurs lies in one fold, "
             "so %s has no vector for it in training rows, and their product is 0; take "
             "the folds from another column, or leave that feature out",
             ce_quote_name(name).text, feature_quote(asked).text);
    }
    ce_release(rows.values);
    return CATENC_OK;
}

static catenc_status check_feature(const fit_facts *fit, size_t place, finding *found,
                                   catenc_table *warnings, catenc_error *error) {
    const catenc_tally *tally = fit->tally;
    const size_t index = tally->plan->features[place].vocabulary;
    const cells *sums = &tally->needs[place].sums->kept;
    const bool is_labels = tally->plan->features[place].measure == LABELS_MEASURE;
    summed_keys own = {.tally = tally,
                       .sums = sums,
                       .has_classes = is_labels && tally->labels.form == LABELS_CLASSES,
                       .has_fractions =
                           is_labels ? tally->labels.has_fractions : sums->shape.keeps_error,
                       .planned = &tally->plan->vocabularies[index],
                       .tallied = &tally->vocabularies[index],
                       .keys = model_keys(fit->model, index),
                       .counts = fit->model->vocabularies[index].counts,
                       .mean_weight = tally->is_weighted ? mean_weight(fit, index) : 1};
    own.repeated = own.keys.index->size - fit->model->vocabularies[index].seen_once;
    if (!own.planned->has_members)
        check_target(&own, index, found, warnings);
    const feature *asked = &tally->plan->features[place];
    if (model_kind_of(asked)->computes_every_row) {
        for (size_t part = 0; part < asked->part_count; part++)
            TRY(check_folds_of_part(fit, asked, &own, part, warnings, error));
        return CATENC_OK;
    }
    if (asked->unknown.kind == RULE_SPELLING) /* its training rows then look like new keys */
        return CATENC_OK;
    if (!found[index].checked)
        check_folds(&own, index, found, warnings);
    found[index].checked = sums;
    return CATENC_OK;
}

catenc_status ce_guard_leaks(const fit_facts *fit, catenc_table *warnings, catenc_error *error) {
    const fit_plan *plan = fit->tally->plan;
    if (!plan->needs_folds)
        return CATENC_OK;
    finding *found;
    ALLOCATE(found, plan->vocabulary_count, error);
    catenc_status status = CATENC_OK;
    for (int of_crosses = 0; of_crosses <= 1; of_crosses++)
        for (size_t i = 0; status == CATENC_OK && i < plan->feature_count; i++) {
            const feature *asked = &plan->features[i];
            if (feature_is_cross_fitted(plan, asked) && (asked->part_count > 1) == of_crosses &&
                found[asked->vocabulary].checked != &fit->tally->needs[i].sums->kept)
                status = check_feature(fit, i, found, warnings, error);
        }
    ce_release(found);
    return status;
}
