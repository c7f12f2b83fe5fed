/* Sums: n, and s or the n of each class. cells.h has the layout.
 *
 * While every number is small and whole and nothing is weighted, s is exact, and no order can
 * change it. From the first that is not, a cell keeps the rounding error of s too, for good. */
#include "accumulators/adding.h"

static cell_shape shape_of(const accumulator *own, const demand *asked) {
    if (!asked->has_measure)
        return (cell_shape){.folds = 1, .width = 1};
    if (asked->has_classes)
        return (cell_shape){.folds = asked->folds, .width = 1 + asked->classes};
    const bool keeps_error = asked->is_weighted || asked->may_round ||
                             own->kept.shape.keeps_error ||
                             (asked->joining && asked->joining->kept.shape.keeps_error);
    return (cell_shape){asked->folds, keeps_error ? 3 : 2, keeps_error};
}

static inline void add_count(double *cell, const cell_rows *rows, size_t row) {
    (void)rows, (void)row;
    cell[CELL_COUNT] += 1;
}

/* n and s in one addition. */
static inline void add_whole_number(double *cell, const cell_rows *rows, size_t row) {
    typedef double pair __attribute__((vector_size(2 * sizeof(double)), aligned(8), may_alias));
    *(pair *)cell += (pair){1, rows->numbers[row]};
}

static inline void add_number(double *cell, const cell_rows *rows, size_t row) {
    const double weight = weight_of_row(rows, row);
    cell[CELL_COUNT] += weight;
    add_keeping_error(&cell[CELL_SUM], &cell[CELL_ERROR], weight * rows->numbers[row]);
}

static inline void add_class(double *cell, const cell_rows *rows, size_t row) {
    const double weight = weight_of_row(rows, row);
    cell[CELL_COUNT] += weight;
    if (rows->classes)
        cell[CELL_SUM + rows->classes[row]] += weight;
}

static void add(accumulator *own, const cell_rows *rows, uint32_t share, uint32_t shares) {
    const cells *sums = &own->kept;
    if (sums->shape.width == 1 && !rows->weights)
        add_each_row(sums, 1, rows, add_count, share, shares);
    else if (sums->shape.keeps_error)
        add_each_row(sums, 3, rows, add_number, share, shares);
    else if (rows->numbers)
        add_each_row(sums, 2, rows, add_whole_number, share, shares);
    else
        add_each_row(sums, sums->shape.width, rows, add_class, share, shares);
}

static inline void merge_cell(double *into, cell_shape shape, const double *from,
                              cell_shape their_shape, const uint32_t *classes) {
    into[CELL_COUNT] += from[CELL_COUNT];
    if (shape.keeps_error && their_shape.width > CELL_SUM) {
        add_keeping_error(&into[CELL_SUM], &into[CELL_ERROR], from[CELL_SUM]);
        into[CELL_ERROR] += their_shape.keeps_error ? from[CELL_ERROR] : 0;
        return;
    }
    for (size_t i = 0; i + CELL_SUM < their_shape.width; i++)
        into[CELL_SUM + mapped(classes, i)] += from[CELL_SUM + i];
}

static void merge(accumulator *own, const accumulator *other, number_maps maps) {
    merge_each_cell(own, other, maps, merge_cell);
}

static bool is_order_free(cell_shape shape, bool is_weighted) {
    return !is_weighted && !shape.keeps_error;
}

const accumulator_type ce_sums = {.tag = "ASUM",
                                  .shape = shape_of,
                                  .add = add,
                                  .merge = merge,
                                  .merge_cell = merge_cell,
                                  .is_order_free = is_order_free,
                                  .is_sound = ce_counts_are_sound};
