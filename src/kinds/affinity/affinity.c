#include "kinds/affinity/affinity.h"

#include "kinds/affinity/factors.h"

/* A view is the pool without one fold or, for the view after the last fold, the whole pool. */
typedef struct {
    const evidence *known;
    factors fit;
    factor_pair *pairs;
    size_t pair_count;
    uint64_t *seeds;
    double mean; /* of the view in hand, like the pairs */
    double deviation;
} fitting;

static size_t fit_size(const feature *asked, const vocabulary *keys) {
    return affinity_place(asked, keys, 1, keys->parts[1]->size);
}

/* Adds up the other folds: to subtract its own from a total would leave traces in the last bits. */
static exact_sum read_view(const cells *sums, size_t id, size_t view, size_t position) {
    const double *cell = cells_of(sums, id);
    const bool has_error = position == CELL_SUM && sums->shape.keeps_error;
    exact_sum total = {0};
    for (size_t fold = 0; fold < sums->shape.folds; fold++, cell += sums->shape.width)
        if (fold != view && has_error)
            sum_merge(&total, (exact_sum){cell[CELL_SUM], cell[CELL_ERROR]});
        else if (fold != view)
            total.high += cell[position];
    return total;
}

/* 0 where the labels are constant, whose mean is then exact. */
static void find_deviation(fitting *job, size_t view, double weight) {
    const evidence *known = job->known;
    double variance = job->mean * (1 - job->mean);
    if (known->target->is_numeric) {
        const fold_spread *spreads = spreads_of(known->needs.spreads);
        const size_t folds = known->needs.kept->kept.shape.folds;
        variance = ce_spread_is_constant(spreads, folds, view, &job->mean)
                       ? 0
                       : ce_spread_squares_about(spreads, folds, view, job->mean) / weight;
    }
    job->deviation = variance > 0 ? sqrt(variance) : 0; /* a root is rounded alike everywhere */
}

static catenc_status read_pairs(fitting *job, size_t view, catenc_error *error) {
    const evidence *known = job->known;
    const cells *sums = &known->needs.kept->kept;
    const size_t position = known->target->positions[0];
    exact_sum weight = {0};
    exact_sum total = {0};
    job->pair_count = 0;
    for (uint32_t id = 0; id < known->within.size; id++) {
        const double n = read_view(sums, id, view, CELL_COUNT).high;
        if (n == 0 || pool_place_of(&known->within, id) == PLACE_OUTSIDE)
            continue;
        const double s = position > 0 ? sum_value(read_view(sums, id, view, position)) : 0;
        job->pairs[job->pair_count++] = (factor_pair){
            {vocabulary_part_id(&known->keys, id, 0), vocabulary_part_id(&known->keys, id, 1)},
            n,
            s};
        sum_add(&weight, n);
        sum_add(&total, s);
    }
    if (job->pair_count == 0 && view < sums->shape.folds)
        return ce_fail_one_fold(known->asked, error);
    if (job->pair_count == 0)
        return ce_fail_no_numbers(known->asked, error);
    job->mean = sum_value(total) / sum_value(weight);
    find_deviation(job, view, sum_value(weight));
    if (job->deviation == 0)
        job->pair_count = 0;
    for (factor_pair *pair = job->pairs; pair < job->pairs + job->pair_count; pair++)
        pair->sum = (pair->sum - pair->weight * job->mean) / job->deviation;
    return CATENC_OK;
}

static catenc_status fit_view(fitting *job, size_t view, double *numbers, catenc_error *error) {
    TRY(read_pairs(job, view, error));
    ce_factors_fit(&job->fit, job->pairs, job->pair_count, job->seeds);
    const double scale = sqrt(job->deviation);
    *numbers++ = job->mean;
    for (const factor_side *side = job->fit.sides; side < job->fit.sides + 2; side++)
        for (size_t id = 0; id < side->size; id++) {
            *numbers++ = side->biases[id] * job->deviation;
            for (size_t place = 0; place < job->fit.rank; place++)
                *numbers++ = side->vectors[id * job->fit.stride + place] * scale;
        }
    return CATENC_OK;
}

static catenc_status start_table(const evidence *known, value_table *table, size_t folds,
                                 catenc_error *error) {
    table->folds = folds;
    table->width = table->outputs = 2;
    table->state.count = folds * fit_size(known->asked, &known->keys);
    ALLOCATE_UNSET(table->state.numbers, table->state.count, error);
    return CATENC_OK;
}

static catenc_status fit_views(fitting *job, value_table *table, value_table *training,
                               catenc_error *error) {
    const evidence *known = job->known;
    const dictionary *second = known->keys.parts[1];
    const size_t folds = known->needs.kept->kept.shape.folds;
    TRY(start_table(known, table, 1, error));
    if (training)
        TRY(start_table(known, training, folds, error));
    TRY(ce_factors_start(&job->fit, known->within.size, error));
    ALLOCATE_UNSET(job->pairs, known->within.size, error);
    ALLOCATE_UNSET(job->seeds, second->size, error);
    /* By its key and not its id, a vector starts the same whatever the order of the rows. */
    for (uint32_t id = 0; id < second->size; id++)
        job->seeds[id] = ce_key_frozen_hash(dictionary_key(second, id), known->plan->options.seed);
    TRY(fit_view(job, folds, table->state.numbers, error));
    table->prior = job->mean;
    for (size_t fold = 0; training && fold < folds; fold++)
        TRY(fit_view(job, fold, training->state.numbers + fold * table->state.count, error));
    return CATENC_OK;
}

static catenc_status fill(const evidence *known, value_table *table, value_table *training,
                          catenc_error *error) {
    fitting job = {.known = known,
                   .fit = {.rank = (size_t)known->asked->rank,
                           .penalty = affinity_penalty(known->asked),
                           .threads = known->threads,
                           .sides = {{.size = known->keys.parts[0]->size},
                                     {.size = known->keys.parts[1]->size}}}};
    const catenc_status status = fit_views(&job, table, training, error);
    ce_factors_clear(&job.fit);
    ce_release(job.pairs);
    ce_release(job.seeds);
    return status;
}

/* A key that only a row's own fold has is known, with zeros, so no number replaces its values. */
static catenc_status compute(const computed_row *row, double *values, catenc_error *error) {
    (void)error;
    const feature *asked = row->asked;
    const double *fit = row->table->state.numbers + row->fold * fit_size(asked, row->keys);
    const double *found[2] = {NULL, NULL};
    bool is_missing = false;
    double sum = fit[0];
    for (size_t side = 0; side < 2; side++) {
        is_missing |= id_is_missing(row->keys->parts[side], row->part_ids[side]);
        if (row->part_ids[side] < row->keys->parts[side]->size) {
            found[side] = fit + affinity_place(asked, row->keys, side, row->part_ids[side]);
            sum += found[side][0];
        }
    }
    const bool is_known = found[0] && found[1];
    double product = 0;
    for (int64_t place = 1; is_known && place <= asked->rank; place++)
        product += found[0][place] * found[1][place];
    values[0] = product;
    values[1] = sum + product;
    if (is_missing && asked->missing.kind == RULE_NUMBER)
        values[0] = values[1] = asked->missing.number;
    else if (!is_known && asked->unknown.kind == RULE_NUMBER)
        values[0] = values[1] = asked->unknown.number;
    return CATENC_OK;
}

static size_t state_count(const feature *asked, const vocabulary *keys, const value_table *table) {
    (void)table;
    return fit_size(asked, keys);
}

static const char *check(const feature *parsed) {
    if (parsed->part_count != 2)
        return "affinity needs a cross of exactly two columns, as in affinity(user*item)";
    if (parsed->unknown.kind == RULE_RARE)
        return "affinity has no rare group; use unknown=prior, a number, nan or error";
    return parsed->penalty == 0 ? "affinity needs a penalty above 0, such as 15" : NULL;
}

const model_kind ce_affinity = {
    .language = {"affinity",
                 OPTION_RANK | OPTION_PENALTY | OPTION_OF | OPTION_UNKNOWN | OPTION_MISSING |
                     OPTION_NAME,
                 {RULE_PRIOR, 0},
                 .reads = READS_LABELS,
                 .refuses_many_classes = true,
                 .check = check},
    .keeps = &ce_sums,
    .outputs = OUTPUTS_TWO,
    .suffixes = {"_product", "_prediction"},
    .fill = fill,
    .compute = compute,
    .state_count = state_count,
    .computes_every_row = true,
};
