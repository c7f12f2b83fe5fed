#include "encodings/means.h"

#include "base/parallel.h"
#include "statistics/shrinkage.h"

/* A view is the pool without one fold or, for the view after the last fold, the whole pool. */
enum { MAX_VIEWS = MAX_FOLDS + 1, COMMON_FOLDS = 5, TASK_IDS = 8192 };

#define ONCE_SEEN_M 10.0

typedef struct {
    const evidence *known;
    mean_link link;
    cell_shape shape;
    size_t outputs;
    size_t first_view; /* 0, or the whole pool's where no training values are wanted */
    double *total;     /* the cells of all categories together */
    double *rare;      /* and of the rare group */
    double rows[MAX_VIEWS];
    double m[MAX_VIEWS];
    bool is_constant[MAX_VIEWS];
    double *priors;  /* by output, then view */
    double *absents; /* likewise: the mean of a category that the view lacks */
    value_table *table;
    value_table *training;
} means;

/* One number of a category's cells, in each view. A view adds up the folds before its own and those
 * after it: subtracting its own from the total would leave traces of it in the last bits. */
ALWAYS_INLINE void read_views(const means *state, size_t folds, const double *category,
                              size_t position, double *views) {
    const double *first = category + position;
    const size_t width = state->shape.width;
    if (position == CELL_SUM && state->shape.keeps_error) {
        exact_sum before[MAX_VIEWS];
        exact_sum after = before[0] = (exact_sum){0, 0};
        for (size_t fold = 0; fold < folds; fold++) {
            before[fold + 1] = before[fold];
            sum_merge(&before[fold + 1], (exact_sum){first[fold * width], first[fold * width + 1]});
        }
        views[folds] = sum_value(before[folds]);
        for (size_t fold = folds; fold-- > state->first_view;) {
            sum_merge(&before[fold], after);
            views[fold] = sum_value(before[fold]);
            sum_merge(&after, (exact_sum){first[fold * width], first[fold * width + 1]});
        }
        return;
    }
    double running = 0;
    for (size_t fold = 0; fold < folds; fold++) {
        views[fold] = running;
        running += first[fold * width];
    }
    views[folds] = running;
    running = 0;
    for (size_t fold = folds; fold-- > 0;) {
        views[fold] += running;
        running += first[fold * width];
    }
}

ALWAYS_INLINE void read_sums(const means *state, size_t folds, const double *category,
                             size_t output, double *views) {
    uint32_t position = state->known->target->positions[output];
    if (position > 0)
        read_views(state, folds, category, position, views);
    else
        memset(views, 0, (folds + 1) * sizeof *views);
}

static size_t place_of(const means *state, size_t output, size_t view) {
    return output * (state->shape.folds + 1) + view;
}

static void add_up_pool(const means *state) {
    const evidence *known = state->known;
    const size_t width = category_width(state->shape);
    if (!known->within.places && !state->shape.keeps_error) {
        double *restrict total = state->total;
        for (size_t id = 0; id < known->within.size; id++)
            for (size_t i = 0; i < width; i++)
                total[i] += known->sums->values[id * width + i];
        return;
    }
    for (size_t id = 0; id < known->within.size; id++) {
        pool_place place = pool_place_of(&known->within, id);
        if (place != PLACE_OUTSIDE)
            category_merge(state->total, cells_of(known->sums, id), state->shape);
        if (place == PLACE_RARE)
            category_merge(state->rare, cells_of(known->sums, id), state->shape);
    }
}

static catenc_status find_priors(means *state, catenc_error *error) {
    const evidence *known = state->known;
    const size_t folds = state->shape.folds;
    read_views(state, folds, state->total, CELL_COUNT, state->rows);
    for (size_t output = 0; output < state->outputs; output++)
        read_sums(state, folds, state->total, output, &state->priors[place_of(state, output, 0)]);
    for (size_t view = state->first_view; view <= folds; view++) {
        if (state->rows[view] == 0)
            return FAIL(error, CATENC_BAD_DATA,
                        "all the rows of %s are in one fold, so there is no other fold to encode "
                        "them from; give more rows, or groups or folds that differ",
                        feature_quote(known->asked).text);
        for (size_t output = 0; output < state->outputs; output++)
            state->priors[place_of(state, output, view)] /= state->rows[view];
        state->is_constant[view] =
            known->target->is_numeric &&
            ce_spread_is_constant(known->spreads, folds, view, &state->priors[view]);
        state->m[view] = known->asked->m;
    }
    memcpy(state->absents, state->priors, state->outputs * (folds + 1) * sizeof(double));
    return CATENC_OK;
}

/* `deviations` has room for each view's outputs. */
ALWAYS_INLINE void add_to_estimates(const means *state, size_t folds, const double *category,
                                    double *deviations, shrinkage *estimates) {
    double n[MAX_VIEWS];
    double s[MAX_VIEWS];
    read_views(state, folds, category, CELL_COUNT, n);
    for (size_t output = 0; output < state->outputs; output++) {
        read_sums(state, folds, category, output, s);
        for (size_t view = state->first_view; view <= folds; view++)
            deviations[view * state->outputs + output] =
                n[view] > 0 && !state->is_constant[view]
                    ? s[view] / n[view] - state->priors[place_of(state, output, view)]
                    : 0;
    }
    for (size_t view = state->first_view; view <= folds; view++)
        if (n[view] > 0)
            ce_shrinkage_add(&estimates[view], n[view], deviations + view * state->outputs);
}

static double label_squares(const means *state, size_t view) {
    if (state->known->target->is_numeric)
        return ce_spread_squares_about(state->known->spreads, state->shape.folds, view,
                                       state->priors[view]);
    double squares = 0;
    for (size_t output = 0; output < state->outputs; output++) {
        double share = state->priors[place_of(state, output, view)];
        squares += state->rows[view] * share * (1 - share);
    }
    return squares;
}

static catenc_status estimate_m(means *state, catenc_error *error) {
    const pool *within = &state->known->within;
    const size_t folds = state->shape.folds;
    double *deviations;
    ALLOCATE(deviations, state->outputs * (folds + 1), error);
    shrinkage estimates[MAX_VIEWS];
    for (size_t view = 0; view < MAX_VIEWS; view++)
        estimates[view] = (shrinkage){.outputs = state->outputs};
    for (size_t id = 0; id < within->size; id++) {
        if (pool_place_of(within, id) != PLACE_OWN)
            continue;
        const double *category = cells_of(state->known->sums, id);
        if (folds == COMMON_FOLDS)
            add_to_estimates(state, COMMON_FOLDS, category, deviations, estimates);
        else
            add_to_estimates(state, folds, category, deviations, estimates);
    }
    add_to_estimates(state, folds, state->rare, deviations, estimates);
    bool failed = false;
    for (size_t view = state->first_view; view <= folds; view++) {
        failed |= estimates[view].failed;
        state->m[view] = ce_shrinkage_m(&estimates[view], label_squares(state, view));
        ce_release(estimates[view].groups);
    }
    ce_release(deviations);
    return failed ? FAIL_MEMORY(error) : CATENC_OK;
}

ALWAYS_INLINE double shrink(double n, double s, double m, double prior) {
    return (s + m * prior) / (n + m);
}

static void learn_from_rare_group(const means *state, size_t output) {
    double n[MAX_VIEWS];
    double s[MAX_VIEWS];
    read_views(state, state->shape.folds, state->rare, CELL_COUNT, n);
    read_sums(state, state->shape.folds, state->rare, output, s);
    for (size_t view = state->first_view; view <= state->shape.folds; view++) {
        size_t place = place_of(state, output, view);
        if (n[view] > 0)
            state->absents[place] = shrink(n[view], s[view], state->m[view], state->priors[place]);
    }
}

static void learn_from_once_seen(const means *state, size_t output) {
    const pool *within = &state->known->within;
    const size_t folds = state->shape.folds;
    double once_n[MAX_VIEWS] = {0};
    exact_sum once_s[MAX_VIEWS] = {{0}};
    for (size_t id = 0; id < within->size; id++) {
        if (pool_place_of(within, id) != PLACE_OWN)
            continue;
        double n[MAX_VIEWS];
        double s[MAX_VIEWS];
        read_views(state, folds, cells_of(state->known->sums, id), CELL_COUNT, n);
        read_sums(state, folds, cells_of(state->known->sums, id), output, s);
        for (size_t view = state->first_view; view <= folds; view++) {
            once_n[view] += n[view] <= 1 ? n[view] : 0;
            sum_add(&once_s[view], n[view] <= 1 ? s[view] : 0);
        }
    }
    for (size_t view = state->first_view; view <= folds; view++) {
        size_t place = place_of(state, output, view);
        if (once_n[view] > 0)
            state->absents[place] =
                shrink(once_n[view], sum_value(once_s[view]), ONCE_SEEN_M, state->priors[place]);
    }
}

ALWAYS_INLINE void write_category(const means *state, size_t folds, const double *category,
                                  size_t id) {
    double n[MAX_VIEWS];
    double s[MAX_VIEWS];
    read_views(state, folds, category, CELL_COUNT, n);
    for (size_t output = 0; output < state->outputs; output++) {
        const double *priors = &state->priors[place_of(state, output, 0)];
        const double *absents = &state->absents[place_of(state, output, 0)];
        read_sums(state, folds, category, output, s);
        for (size_t view = state->first_view; view <= folds; view++) {
            const double choices[] = {absents[view],
                                      shrink(n[view], s[view], state->m[view], priors[view])};
            double mean = state->is_constant[view] ? priors[view] : choices[n[view] > 0];
            double value = state->link ? state->link(mean, priors[view]) : mean;
            if (view == folds)
                table_row(state->table, id)[output] = value;
            else
                table_row(state->training, id)[view * state->outputs + output] = value;
        }
    }
}

static catenc_status write_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const means *state = context;
    const pool *within = &state->known->within;
    for (size_t id = task * TASK_IDS; id < MIN((task + 1) * TASK_IDS, within->size); id++) {
        const double *category = pool_place_of(within, id) == PLACE_RARE
                                     ? state->rare
                                     : cells_of(state->known->sums, id);
        if (state->shape.folds == COMMON_FOLDS)
            write_category(state, COMMON_FOLDS, category, id);
        else
            write_category(state, state->shape.folds, category, id);
    }
    return CATENC_OK;
}

static catenc_status fill_tables(means *state, const double *no_rows, bool learns_unseen,
                                 catenc_error *error) {
    const evidence *known = state->known;
    const size_t size = known->within.size;
    const size_t folds = state->shape.folds;
    TRY(ce_table_allocate(state->table, size, 1, state->outputs, error));
    if (state->training)
        TRY(ce_table_allocate(state->training, size, folds, state->outputs, error));
    add_up_pool(state);
    TRY(find_priors(state, error));
    if (isnan(known->asked->m))
        TRY(estimate_m(state, error));
    for (size_t output = 0; known->asked->unknown.kind == RULE_RARE && output < state->outputs;
         output++) {
        if (known->within.rare_member != NO_ID)
            learn_from_rare_group(state, output);
        else if (learns_unseen)
            learn_from_once_seen(state, output);
    }
    state->table->m = state->m[folds];
    state->table->prior = state->outputs == 1 ? state->priors[folds] : NAN;
    write_category(state, folds, no_rows, size);
    return ce_parallel_for(ce_threads_for(known->threads, size * folds),
                           (size + TASK_IDS - 1) / TASK_IDS, write_task, state, error);
}

catenc_status ce_fill_means(const evidence *known, mean_link link, bool learns_unseen,
                            value_table *table, value_table *training, catenc_error *error) {
    const cell_shape shape = known->sums->shape;
    const size_t category = category_width(shape);
    const size_t per_view = known->target->outputs * (shape.folds + 1);
    double *room;
    ALLOCATE(room, 3 * category + 2 * per_view, error);
    means state = {.known = known,
                   .link = link,
                   .shape = shape,
                   .outputs = known->target->outputs,
                   .first_view = training ? 0 : shape.folds,
                   .total = room + category,
                   .rare = room + 2 * category,
                   .priors = room + 3 * category,
                   .absents = room + 3 * category + per_view,
                   .table = table,
                   .training = training};
    catenc_status status = fill_tables(&state, room, learns_unseen, error);
    ce_release(room);
    return status;
}
