#include "kinds/shrunken/means.h"

#include "base/parallel.h"
#include "kinds/shrunken/state.h"

/* The m with which the categories that were seen once stand in for a rare group. */
#define ONCE_SEEN_M 10.0

/* Two categories' cells, and room to keep threads off each other's cache lines. */
static size_t part_width(const means *state) {
    return 2 * category_width(state->shape.cells) + 16;
}

ALWAYS_INLINE void add_up(view_shape shape, const means *state, size_t first, size_t end,
                          double *restrict total, double *restrict rare) {
    const pool within = state->known->within;
    const size_t width = category_width(shape.cells);
    const double *restrict category = cells_of(&state->known->needs.kept->kept, first);
    for (size_t id = first; id < end; id++, category += width) {
        const pool_place place = pool_place_of(&within, id);
        prefetch_past(category, STREAM_AHEAD);
        if (place != PLACE_OUTSIDE && shape.cells.keeps_error)
            category_merge(total, category, shape.cells);
        else if (place != PLACE_OUTSIDE)
            for (size_t i = 0; i < width; i++)
                total[i] += category[i];
        if (place == PLACE_RARE)
            category_merge(rare, category, shape.cells);
    }
}

static catenc_status add_up_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)error;
    const means *state = context;
    double *part = state->parts + (size_t)worker * part_width(state);
    WITH_SHAPE(state->shape, add_up, state, task * TASK_IDS,
               MIN((task + 1) * TASK_IDS, state->known->within.size), part,
               part + category_width(state->shape.cells));
    return CATENC_OK;
}

/* Only sums of whole numbers are the same in any order, so only those are shared out. */
static catenc_status add_up_pool(means *state, catenc_error *error) {
    const evidence *known = state->known;
    const size_t size = known->within.size;
    const size_t width = category_width(state->shape.cells);
    const int threads = known->is_weighted || state->shape.cells.keeps_error
                            ? 1
                            : ce_threads_for(known->threads, size * width / 8);
    ALLOCATE(state->parts, (size_t)threads * part_width(state), error);
    ce_parallel_for(threads, id_tasks(size), add_up_task, state, NULL);
    for (size_t worker = 0; worker < (size_t)threads; worker++) {
        const double *part = state->parts + worker * part_width(state);
        for (size_t i = 0; i < width; i++) {
            state->total[i] += part[i];
            state->rare[i] += part[width + i];
        }
    }
    ce_release(state->parts);
    return CATENC_OK;
}

static catenc_status find_priors(means *state, catenc_error *error) {
    const evidence *known = state->known;
    const view_shape shape = state->shape;
    const size_t folds = shape.cells.folds;
    duo n[MAX_VIEWS];
    duo s[MAX_VIEWS];
    const double *rows = known->needs.pool ? known->needs.pool->kept.values : state->total;
    read_views(shape, alone(rows), CELL_COUNT, n);
    if (n[folds][0] == 0)
        return ce_fail_no_numbers(known->asked, error);
    for (size_t output = 0; output < shape.outputs; output++) {
        read_sums(shape, alone(rows), known->target->positions[output], s);
        for (size_t view = shape.first_view; view <= folds; view++)
            state->priors[place_of(shape, output, view)] = (s[view] / n[view])[0];
    }
    read_views(shape, alone(state->total), CELL_COUNT, n);
    for (size_t view = shape.first_view; view <= folds; view++) {
        state->total_n[view] = n[view][0];
        if (state->total_n[view] == 0)
            return ce_fail_one_fold(known->asked, error);
        if (known->target->is_numeric && ce_spread_is_constant(spreads_of(known->needs.spreads),
                                                               folds, view, &state->priors[view]))
            state->least_n[view] = INFINITY;
        state->m[view] = known->asked->m;
    }
    memcpy(state->absents, state->priors, shape.outputs * (folds + 1) * sizeof(double));
    return CATENC_OK;
}

/* `counts` has a number for each fold. */
static void read_rows(const means *state, const double *counts, duo *rows) {
    const view_shape shape = {state->known->row_counts->shape, 1, state->shape.first_view};
    read_views(shape, alone(counts), CELL_COUNT, rows);
}

static void weigh_rows(means *state) {
    const evidence *known = state->known;
    const size_t folds = state->shape.cells.folds;
    duo rows[MAX_VIEWS] = {{0}};
    if (known->row_counts) {
        double counts[MAX_FOLDS] = {0};
        for (size_t id = 0; id < known->within.size; id++)
            if (pool_place_of(&known->within, id) != PLACE_OUTSIDE)
                for (size_t fold = 0; fold < folds; fold++)
                    counts[fold] += cells_of(known->row_counts, id)[fold];
        read_rows(state, counts, rows);
    }
    for (size_t view = state->shape.first_view; view <= folds; view++) {
        state->rows[view] = rows[view][0];
        state->row_weight[view] = known->row_counts ? state->total_n[view] / rows[view][0] : 1;
    }
}

ALWAYS_INLINE duo shrink(duo n, duo s, double m, double prior) {
    return (s + m * prior) / (n + m);
}

/* Where the labels are constant, every mean stays the prior. */
static void learn_absent(const means *state, size_t output, size_t view, double n, double s,
                         double m) {
    const size_t place = place_of(state->shape, output, view);
    if (n > state->least_n[view])
        state->absents[place] = shrink(both(n), both(s), m, state->priors[place])[0];
}

static void learn_from_rare_group(const means *state, size_t output) {
    const view_shape shape = state->shape;
    duo n[MAX_VIEWS];
    duo s[MAX_VIEWS] = {{0}};
    read_views(shape, alone(state->rare), CELL_COUNT, n);
    read_sums(shape, alone(state->rare), state->known->target->positions[output], s);
    for (size_t view = shape.first_view; view <= shape.cells.folds; view++)
        learn_absent(state, output, view, n[view][0], s[view][0], state->m[view]);
}

static void learn_from_once_seen(const means *state, size_t output) {
    const view_shape shape = state->shape;
    const cells *row_counts = state->known->row_counts;
    double once_n[MAX_VIEWS] = {0};
    exact_sum once_s[MAX_VIEWS] = {{0}};
    size_t id = 0;
    for (const double *category; (category = next_own(state->known, &id));) {
        duo n[MAX_VIEWS];
        duo s[MAX_VIEWS];
        read_views(shape, alone(category), CELL_COUNT, n);
        read_sums(shape, alone(category), state->known->target->positions[output], s);
        duo counted[MAX_VIEWS];
        if (row_counts)
            read_rows(state, cells_of(row_counts, id - 1), counted);
        const duo *rows = row_counts ? counted : n;
        for (size_t view = shape.first_view; view <= shape.cells.folds; view++) {
            once_n[view] += choose(rows[view] <= 1, n[view], both(0))[0];
            sum_add(&once_s[view], choose(rows[view] <= 1, s[view], both(0))[0]);
        }
    }
    for (size_t view = shape.first_view; view <= shape.cells.folds; view++)
        learn_absent(state, output, view, once_n[view], sum_value(once_s[view]),
                     ONCE_SEEN_M * state->row_weight[view]);
}

/* Writes the rows of `id` and of the id after it. */
ALWAYS_INLINE void write_couple(view_shape shape, const means *state, couple two, size_t id) {
    const size_t folds = shape.cells.folds;
    double *table = state->table->values + id * shape.outputs;
    double *training = shape.first_view == 0 ? table_row(state->training, id) : NULL;
    duo n[MAX_VIEWS];
    duo s[MAX_VIEWS];
    read_views(shape, two, CELL_COUNT, n);
    for (size_t output = 0; output < shape.outputs; output++) {
        read_sums(shape, two, state->known->target->positions[output], s);
        for (size_t view = shape.first_view; view <= folds; view++) {
            const size_t place = place_of(shape, output, view);
            const duo mean = choose(n[view] > state->least_n[view],
                                    shrink(n[view], s[view], state->m[view], state->priors[place]),
                                    both(state->absents[place]));
            for (size_t lane = 0; lane < 2; lane++)
                if (view == folds)
                    table[lane * shape.outputs + output] = mean[lane];
                else if (training)
                    training[(lane * folds + view) * shape.outputs + output] = mean[lane];
        }
    }
}

/* The ids past the vocabulary have no rows. */
ALWAYS_INLINE const double *cells_to_write(const means *state, size_t id) {
    const evidence *known = state->known;
    if (id >= known->within.size)
        return state->no_rows;
    return pool_place_of(&known->within, id) == PLACE_RARE ? state->rare
                                                           : cells_of(&known->needs.kept->kept, id);
}

ALWAYS_INLINE void write_means(view_shape shape, const means *state, size_t first, size_t end) {
    for (size_t id = first; id < end; id += 2) {
        const couple two = {{cells_to_write(state, id), cells_to_write(state, id + 1)}};
        prefetch_couple(shape, two.of[0]);
        write_couple(shape, state, two, id);
    }
}

static void apply_link(const means *state, size_t id) {
    const view_shape shape = state->shape;
    for (size_t view = shape.first_view; view <= shape.cells.folds; view++) {
        double *row = view == shape.cells.folds
                          ? table_row(state->table, id)
                          : table_row(state->training, id) + view * shape.outputs;
        for (size_t output = 0; output < shape.outputs; output++)
            row[output] = state->link(row[output], state->priors[place_of(shape, output, view)]);
    }
}

/* Covers the unseen id too. The last couple may reach the missing id, which its rule then sets. */
static catenc_status write_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const means *state = context;
    const size_t first = task * TASK_IDS;
    const size_t end = MIN(first + TASK_IDS, state->known->within.size + 1);
    WITH_SHAPE(state->shape, write_means, state, first, end);
    for (size_t id = first; state->link && id < end; id++)
        apply_link(state, id);
    return CATENC_OK;
}

static catenc_status study_pool(means *state, catenc_error *error) {
    TRY(add_up_pool(state, error));
    TRY(find_priors(state, error));
    weigh_rows(state);
    return isnan(state->known->asked->m) ? ce_estimate_m(state, error) : CATENC_OK;
}

static catenc_status fill_tables(means *state, bool learns_unseen, catenc_error *error) {
    const evidence *known = state->known;
    const size_t size = known->within.size;
    const size_t folds = state->shape.cells.folds;
    const size_t outputs = state->shape.outputs;
    TRY(ce_value_table_allocate(state->table, size, 1, outputs, error));
    if (state->training)
        TRY(ce_value_table_allocate(state->training, size, folds, outputs, error));
    TRY(study_pool(state, error));
    for (size_t output = 0; known->asked->unknown.kind == RULE_RARE && output < outputs; output++) {
        if (known->within.rare_member != NO_ID)
            learn_from_rare_group(state, output);
        else if (learns_unseen)
            learn_from_once_seen(state, output);
    }
    state->table->m = state->m[folds];
    state->table->prior = outputs == 1 ? state->priors[folds] : NAN;
    return ce_parallel_for(ce_threads_for(known->threads, size * folds), id_tasks(size + 1),
                           write_task, state, error);
}

/* All its arrays lie in one block, which starts with the priors. */
static catenc_status start_means(const evidence *known, bool for_training, means *state,
                                 catenc_error *error) {
    const cell_shape shape = known->needs.kept->kept.shape;
    const size_t category = category_width(shape);
    const size_t per_view = known->target->outputs * (shape.folds + 1);
    double *room;
    ALLOCATE(room, 2 * per_view + 3 * category, error);
    *state = (means){.known = known,
                     .shape = {shape, known->target->outputs, for_training ? 0 : shape.folds},
                     .priors = room,
                     .absents = room + per_view,
                     .no_rows = room + 2 * per_view,
                     .total = room + 2 * per_view + category,
                     .rare = room + 2 * per_view + 2 * category};
    return CATENC_OK;
}

catenc_status ce_fill_means(const evidence *known, mean_link link, bool learns_unseen,
                            value_table *table, value_table *training, catenc_error *error) {
    means state;
    TRY(start_means(known, training != NULL, &state, error));
    state.link = link;
    state.table = table;
    state.training = training;
    const catenc_status status = fill_tables(&state, learns_unseen, error);
    ce_release(state.priors);
    return status;
}

catenc_status ce_describe_pool(const evidence *known, bool for_training, pool_means *found,
                               catenc_error *error) {
    means state;
    TRY(start_means(known, for_training, &state, error));
    found->priors = state.priors;
    TRY(study_pool(&state, error));
    for (size_t view = state.shape.first_view; view <= state.shape.cells.folds; view++) {
        found->m[view] = state.m[view];
        found->row_weight[view] = state.row_weight[view];
        found->is_constant[view] = isinf(state.least_n[view]);
    }
    return CATENC_OK;
}
