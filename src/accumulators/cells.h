/* A vocabulary's sums: for each category, a cell for each fold, side by side. */
#ifndef CATENC_ACCUMULATORS_CELLS_H
#define CATENC_ACCUMULATORS_CELLS_H

#include "base/memory.h"
#include "base/sum.h"

/* A cell starts with n. For a numeric target, s follows and then, unless every sum is a whole
 * number that a double holds exactly, the rounding error of s. For classes, each class's n follows.
 * A vocabulary that no target feature uses has one fold, and n alone. */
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

/* Makes room for `size` categories in a shape that is at least as large, and changes no sum. If the
 * shape differs, the `filled` categories are copied to `*reshaped`, for the caller to swap in. */
catenc_status ce_cells_prepare(cells *sums, size_t filled, size_t size, cell_shape shape,
                               cells *reshaped, catenc_error *error);

/* A batch's rows. Each array but `ids` may be NULL. */
typedef struct {
    size_t count;
    const uint32_t *ids; /* NO_ID for a row that does not count */
    const uint8_t *folds;
    const double *weights;
    const double *numbers;
    const uint32_t *classes;
    bool is_large; /* whether their cells outgrow the cache */
} cell_rows;

/* Adds, in row order, the rows whose category belongs to `share` of `shares`, a power of two.
 * Threads that take a share each never touch the same sum. */
void ce_cells_add(const cells *sums, const cell_rows *rows, uint32_t share, uint32_t shares);

/* The same for cells that hold one number: it grows by 1 for each row, whatever its weight. */
void ce_cells_count_rows(const cells *counts, const cell_rows *rows, uint32_t share,
                         uint32_t shares);

/* A category's n over all folds. */
static inline double cells_count(const cells *sums, size_t id) {
    const double *category = cells_of(sums, id);
    double count = 0;
    for (size_t fold = 0; fold < sums->shape.folds; fold++)
        count += category[fold * sums->shape.width + CELL_COUNT];
    return count;
}

#endif
