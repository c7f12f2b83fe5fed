/* m=auto: feeding each view's categories to its estimate (shrinkage.h). */
#include "base/parallel.h"
#include "kinds/shrunken/shrinkage.h"
#include "kinds/shrunken/state.h"

/* An estimate adds its categories in order, so threads take whole views. */
typedef struct {
    size_t first;
    size_t end;
    double *deviations; /* by lane, view and output */
    shrinkage estimates[MAX_VIEWS];
} view_share;

/* Adds the first `count` of the couple. */
ALWAYS_INLINE void add_to_estimates(view_shape shape, const means *state, couple two, size_t count,
                                    view_share *own) {
    const size_t views = shape.cells.folds + 1;
    double *deviations = own->deviations;
    duo n[MAX_VIEWS];
    duo s[MAX_VIEWS];
    read_views(shape, two, CELL_COUNT, n);
    for (size_t output = 0; output < shape.outputs; output++) {
        read_sums(shape, two, state->known->target->positions[output], s);
        for (size_t view = own->first; view < own->end; view++) {
            const duo deviation =
                choose(n[view] > state->least_n[view],
                       s[view] / n[view] - state->priors[place_of(shape, output, view)], both(0));
            deviations[view * shape.outputs + output] = deviation[0];
            deviations[(views + view) * shape.outputs + output] = deviation[1];
        }
    }
    for (size_t lane = 0; lane < count; lane++)
        for (size_t view = own->first; view < own->end; view++)
            shrinkage_add(&own->estimates[view], shape.outputs, n[view][lane],
                          deviations + (lane * views + view) * shape.outputs);
}

/* The rare group comes last, as one category. */
ALWAYS_INLINE void add_pool_to_estimates(view_shape shape, const means *state, view_share *own) {
    size_t id = 0;
    for (bool is_last = false; !is_last;) {
        const double *first = next_own(state->known, &id);
        const double *second = next_own(state->known, &id);
        const couple two = {{first ? first : state->rare, second ? second : state->rare}};
        prefetch_couple(shape, two.of[0]);
        add_to_estimates(shape, state, two, first ? 2 : 1, own);
        is_last = !second;
    }
}

static double label_squares(const means *state, size_t view) {
    if (state->known->target->is_numeric)
        return ce_spread_squares_about(spreads_of(state->known->needs.spreads),
                                       state->shape.cells.folds, view, state->priors[view]);
    double squares = 0;
    for (size_t output = 0; output < state->shape.outputs; output++) {
        double share = state->priors[place_of(state->shape, output, view)];
        if (!state->known->needs.pool) {
            squares += state->total_n[view] * share * (1 - share);
            continue;
        }
        duo s[MAX_VIEWS]; /* of members, whose share is not that of the rows */
        read_sums(state->shape, alone(state->total), state->known->target->positions[output], s);
        squares += s[view][0] * (1 - 2 * share) + state->total_n[view] * share * share;
    }
    return squares;
}

static catenc_status estimate_task(void *context, size_t share, int worker, catenc_error *error) {
    (void)worker;
    means *state = context;
    const view_shape shape = state->shape;
    const size_t views = shape.cells.folds + 1 - shape.first_view;
    view_share own = {.first = shape.first_view + views * share / state->shares,
                      .end = shape.first_view + views * (share + 1) / state->shares};
    ALLOCATE(own.deviations, 2 * shape.outputs * (shape.cells.folds + 1), error);
    for (size_t view = own.first; view < own.end; view++)
        own.estimates[view].outputs = shape.outputs;
    WITH_SHAPE(shape, add_pool_to_estimates, state, &own);
    bool failed = false;
    for (size_t view = own.first; view < own.end; view++) {
        failed |= own.estimates[view].failed;
        state->m[view] = ce_shrinkage_m(&own.estimates[view], label_squares(state, view),
                                        state->rows[view], state->row_weight[view]);
        ce_release(own.estimates[view].groups);
    }
    ce_release(own.deviations);
    return failed ? FAIL_MEMORY(error) : CATENC_OK;
}

catenc_status ce_estimate_m(means *state, catenc_error *error) {
    const size_t views = state->shape.cells.folds + 1 - state->shape.first_view;
    const int threads = ce_threads_for(state->known->threads, state->known->within.size * views);
    state->shares = MIN((size_t)threads, views);
    return ce_parallel_for(threads, state->shares, estimate_task, state, error);
}
