/* How accumulators lie in memory: for each category, a cell for each fold, side by side.
 *
 * A fold's cell has only that fold's rows, so the values of a view add up cells and never subtract.
 */
#ifndef CATENC_ACCUMULATORS_CELLS_H
#define CATENC_ACCUMULATORS_CELLS_H

#include "base/memory.h"
#include "base/sum.h"

/* A cell of sums starts with n. For numbers, s follows and then, unless every sum is a whole
 * number that a double holds exactly, the rounding error of s. For classes, each class's n follows.
 * With no measure there is n alone, and only a target is kept by fold. */
enum { CELL_COUNT, CELL_SUM, CELL_ERROR };

typedef struct {
    uint32_t folds;
    uint32_t width;
    bool keeps_error;
} cell_shape;

typedef struct {
    cell_shape shape;
    double *values;
} cells;

static inline size_t category_width(cell_shape shape) {
    return (size_t)shape.folds * shape.width;
}

static inline double *cells_of(const cells *sums, size_t id) {
    return sums->values + id * category_width(sums->shape);
}

static inline void cell_merge(double *into, const double *from, cell_shape shape) {
    if (shape.keeps_error) {
        into[CELL_COUNT] += from[CELL_COUNT];
        add_keeping_error(&into[CELL_SUM], &into[CELL_ERROR], from[CELL_SUM]);
        into[CELL_ERROR] += from[CELL_ERROR];
    } else {
        for (size_t i = 0; i < shape.width; i++)
            into[i] += from[i];
    }
}

static inline void category_merge(double *into, const double *from, cell_shape shape) {
    for (size_t fold = 0; fold < shape.folds; fold++)
        cell_merge(into + fold * shape.width, from + fold * shape.width, shape);
}

/* A batch's rows. Each array but `ids` may be NULL. */
typedef struct {
    size_t count;
    const uint32_t *ids; /* NO_ID for a row of weight 0 */
    const uint8_t *folds;
    const double *weights;
    const double *numbers;
    const uint32_t *classes;
    bool is_large; /* whether their cells outgrow the cache */
} cell_rows;

ALWAYS_INLINE double weight_of_row(const cell_rows *rows, size_t row) {
    return rows->weights ? rows->weights[row] : 1;
}

/* A category's n over all folds. */
static inline double cells_count(const cells *sums, size_t id) {
    const double *category = cells_of(sums, id);
    double count = 0;
    for (size_t fold = 0; fold < sums->shape.folds; fold++)
        count += category[fold * sums->shape.width + CELL_COUNT];
    return count;
}

#endif
