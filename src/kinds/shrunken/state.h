/* What is known while shrunken means are worked out, shared by means.c and auto_m.c.
 *
 * An array by view is set only from `shape.first_view` on. Tasks that run side by side write to
 * different ids, views or parts. */
#ifndef CATENC_KINDS_SHRUNKEN_STATE_H
#define CATENC_KINDS_SHRUNKEN_STATE_H

#include "kinds/views.h"

/* The default, for which the loops are compiled apart. */
enum { COMMON_FOLDS = 5 };

typedef struct {
    const evidence *known;
    double (*link)(double mean, double prior); /* or NULL */
    view_shape shape;
    const double *no_rows; /* the cells of an unseen category */
    double *total;         /* the cells of all categories together */
    double *rare;          /* and of the rare group */
    double *parts;         /* the same two for each thread, while they are added up */
    size_t shares;         /* of the views, while m is estimated */
    double total_n[MAX_VIEWS];
    double rows[MAX_VIEWS];       /* 0 where n counts them */
    double row_weight[MAX_VIEWS]; /* their mean weight, or else 1 */
    double m[MAX_VIEWS];
    double least_n[MAX_VIEWS]; /* a mean needs more: 0, or infinity where the labels are constant */
    double *priors;            /* by output, then view */
    double *absents;           /* likewise: the mean of a category that the view lacks */
    value_table *table;
    value_table *training;
} means;

/* Calls `function(shape, ...)`, with a shape that is constant for the commonest fits. */
#define WITH_SHAPE(shape, function, ...)                                                           \
    do {                                                                                           \
        const cell_shape given = (shape).cells;                                                    \
        if (given.folds != COMMON_FOLDS || (shape).outputs != 1 || (shape).first_view != 0)        \
            function(shape, __VA_ARGS__);                                                          \
        else if (given.keeps_error)                                                                \
            function((view_shape){{COMMON_FOLDS, CELL_ERROR + 1, true}, 1, 0}, __VA_ARGS__);       \
        else                                                                                       \
            function((view_shape){{COMMON_FOLDS, given.width, false}, 1, 0}, __VA_ARGS__);         \
    } while (0)

static inline size_t place_of(view_shape shape, size_t output, size_t view) {
    return output * (shape.cells.folds + 1) + view;
}

ALWAYS_INLINE void prefetch_couple(view_shape shape, const double *category) {
    for (size_t i = 0; i < 2 * category_width(shape.cells); i += 8)
        prefetch_past(category + i, STREAM_AHEAD);
}

/* The cells of the next category from `*id` on that has a place of its own, or else NULL. */
ALWAYS_INLINE const double *next_own(const evidence *known, size_t *id) {
    while (*id < known->within.size && pool_place_of(&known->within, *id) != PLACE_OWN)
        ++*id;
    return *id < known->within.size ? cells_of(&known->needs.kept->kept, (*id)++) : NULL;
}

/* Sets `m` for each view, once the totals and priors are known. */
catenc_status ce_estimate_m(means *state, catenc_error *error);

#endif
