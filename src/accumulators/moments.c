#include "accumulators/moments.h"

#include "accumulators/adding.h"

enum { WIDTH = sizeof(moments) / sizeof(double) };

static cell_shape shape_of(const accumulator *own, const demand *asked) {
    (void)own;
    return (cell_shape){.folds = asked->folds, .width = WIDTH};
}

static inline void add_row(double *cell, const cell_rows *rows, size_t row) {
    moments *own = (moments *)cell;
    if (own->count == 0)
        own->centre = rows->numbers[row];
    exact_sum gap = exact_difference(rows->numbers[row], own->centre);
    exact_sum square = exact_times(gap, gap);
    if (rows->weights) {
        gap = exact_times(gap, exact_of(rows->weights[row]));
        square = exact_times(square, exact_of(rows->weights[row]));
    }
    own->count += weight_of_row(rows, row);
    sum_merge(&own->sum, gap);
    sum_merge(&own->squares, square);
}

static void add(accumulator *own, const cell_rows *rows, uint32_t share, uint32_t shares) {
    add_each_row(&own->kept, WIDTH, rows, add_row, share, shares);
}

/* Moving the centre by d adds d n to the sum, and d (2 sum + d n) to the squares. */
static inline void merge_cell(double *into, cell_shape shape, const double *from,
                              cell_shape their_shape, const uint32_t *classes) {
    (void)shape, (void)their_shape, (void)classes;
    moments *own = (moments *)into;
    const moments other = *(const moments *)from;
    if (own->count == 0 || other.count == 0) {
        *own = own->count == 0 ? other : *own;
        return;
    }
    const exact_sum shift = exact_difference(other.centre, own->centre);
    const exact_sum moved = exact_plus(other.sum, exact_times(shift, exact_of(other.count)));
    const exact_sum gained = exact_times(shift, exact_plus(other.sum, moved));
    own->count += other.count;
    own->sum = exact_plus(own->sum, moved);
    own->squares = exact_plus(own->squares, exact_plus(other.squares, gained));
}

static void merge(accumulator *own, const accumulator *other, number_maps maps) {
    merge_each_cell(own, other, maps, merge_cell);
}

const accumulator_type ce_moments = {.tag = "AMOM",
                                     .shape = shape_of,
                                     .add = add,
                                     .merge = merge,
                                     .merge_cell = merge_cell,
                                     .is_sound = ce_counts_are_sound};
