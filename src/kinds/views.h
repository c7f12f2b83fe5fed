/* A category's sums in each view. A view is the pool without one fold or, for the view after the
 * last fold, the whole pool.
 *
 * Two categories are read at once, in a vector that every processor has. Each lane does just what
 * plain arithmetic would, so no bit depends on which categories share a vector. */
#ifndef CATENC_KINDS_VIEWS_H
#define CATENC_KINDS_VIEWS_H

#include "kinds/kind.h"

enum { MAX_VIEWS = MAX_FOLDS + 1 };

typedef double duo __attribute__((vector_size(2 * sizeof(double))));
typedef int64_t duo_mask __attribute__((vector_size(sizeof(duo))));

/* Passed by value, so that where it is constant the loops unroll and the views stay in registers.
 */
typedef struct {
    cell_shape cells;
    size_t outputs;
    size_t first_view; /* 0, or the whole pool's where no training values are wanted */
} view_shape;

/* The cells of two categories, or of one twice. */
typedef struct {
    const double *of[2];
} couple;

static inline couple alone(const double *category) {
    return (couple){{category, category}};
}

/* As exact_sum, in each lane. */
typedef struct {
    duo high;
    duo low;
} exact_duo;

ALWAYS_INLINE duo both(double number) {
    return (duo){number, number};
}

ALWAYS_INLINE duo choose(duo_mask condition, duo yes, duo no) {
    return (duo)((condition & (duo_mask)yes) | (~condition & (duo_mask)no));
}

ALWAYS_INLINE exact_duo merged(exact_duo sum, exact_duo other) {
    const duo total = sum.high + other.high;
    const duo taken = total - sum.high;
    const duo rounded_away = (sum.high - (total - taken)) + (other.high - taken);
    return (exact_duo){total, (sum.low + rounded_away) + other.low};
}

ALWAYS_INLINE duo read_cell(view_shape shape, couple two, size_t fold, size_t position) {
    const size_t place = fold * shape.cells.width + position;
    return (duo){two.of[0][place], two.of[1][place]};
}

ALWAYS_INLINE exact_duo read_exact_sum(view_shape shape, couple two, size_t fold) {
    return (exact_duo){read_cell(shape, two, fold, CELL_SUM),
                       read_cell(shape, two, fold, CELL_ERROR)};
}

/* One number of the cells, in each view. A view adds up the folds before its own and those after
 * it: subtracting its own from the total would leave traces of it in the last bits. */
ALWAYS_INLINE void read_views(view_shape shape, couple two, size_t position, duo *views) {
    const size_t folds = shape.cells.folds;
    if (position == CELL_SUM && shape.cells.keeps_error) {
        exact_duo before[MAX_VIEWS];
        exact_duo after = before[0] = (exact_duo){both(0), both(0)};
        for (size_t fold = 0; fold < folds; fold++)
            before[fold + 1] = merged(before[fold], read_exact_sum(shape, two, fold));
        views[folds] = before[folds].high + before[folds].low;
        for (size_t fold = folds; fold-- > shape.first_view;) {
            const exact_duo others = merged(before[fold], after);
            views[fold] = others.high + others.low;
            after = merged(after, read_exact_sum(shape, two, fold));
        }
        return;
    }
    duo running = both(0);
    for (size_t fold = 0; fold < folds; fold++) {
        views[fold] = running;
        running += read_cell(shape, two, fold, position);
    }
    views[folds] = running;
    running = both(0);
    for (size_t fold = folds; fold-- > shape.first_view;) {
        views[fold] += running;
        running += read_cell(shape, two, fold, position);
    }
}

/* An output's s, from its position in a target_layout. */
ALWAYS_INLINE void read_sums(view_shape shape, couple two, size_t position, duo *views) {
    if (position > 0)
        read_views(shape, two, position, views);
    else
        for (size_t view = 0; view <= shape.cells.folds; view++)
            views[view] = both(0);
}

#endif
