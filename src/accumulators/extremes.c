#include "accumulators/extremes.h"

#include "accumulators/adding.h"

static cell_shape shape_of(const accumulator *own, const demand *asked) {
    (void)own;
    return (cell_shape){.folds = asked->folds, .width = EXTREMES_WIDTH};
}

/* Most numbers change nothing, and then nothing is written that the next row must wait for. */
static inline void widen(double *cell, double least, double greatest) {
    const bool is_empty = cell[CELL_COUNT] == 0;
    if (is_empty | (least < cell[CELL_LEAST]) | (greatest > cell[CELL_GREATEST])) {
        /* Adding 0 turns -0 into 0, so that it cannot matter which of them came first. */
        cell[CELL_LEAST] = (is_empty ? least : MIN(least, cell[CELL_LEAST])) + 0.0;
        cell[CELL_GREATEST] = (is_empty ? greatest : MAX(greatest, cell[CELL_GREATEST])) + 0.0;
        cell[CELL_COUNT] = 1;
    }
}

static inline void add_row(double *cell, const cell_rows *rows, size_t row) {
    widen(cell, rows->numbers[row], rows->numbers[row]);
}

static void add(accumulator *own, const cell_rows *rows, uint32_t share, uint32_t shares) {
    add_each_row(&own->kept, EXTREMES_WIDTH, rows, add_row, share, shares);
}

static inline void merge_cell(double *into, cell_shape shape, const double *from,
                              cell_shape their_shape, const uint32_t *classes) {
    (void)shape, (void)their_shape, (void)classes;
    if (from[CELL_COUNT] > 0)
        widen(into, from[CELL_LEAST], from[CELL_GREATEST]);
}

static void merge(accumulator *own, const accumulator *other, number_maps maps) {
    merge_each_cell(own, other, maps, merge_cell);
}

static bool is_order_free(cell_shape shape, bool is_weighted) {
    (void)shape, (void)is_weighted;
    return true;
}

const accumulator_type ce_extremes = {.tag = "AEXT",
                                      .shape = shape_of,
                                      .add = add,
                                      .merge = merge,
                                      .merge_cell = merge_cell,
                                      .is_order_free = is_order_free,
                                      .is_sound = ce_counts_are_sound};
