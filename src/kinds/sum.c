/* sum and mean: s, and s / n. */
#include "kinds/measure_statistic.h"

static exact_sum sum_of(const double *cell, cell_shape shape) {
    return (exact_sum){cell[CELL_SUM], shape.keeps_error ? cell[CELL_ERROR] : 0};
}

static double sum(const feature *asked, const double *cell, cell_shape shape) {
    (void)asked;
    return sum_value(sum_of(cell, shape));
}

/* Rounded once, so that the mean of equal numbers is that number. */
static double mean(const feature *asked, const double *cell, cell_shape shape) {
    (void)asked;
    return sum_value(exact_over(sum_of(cell, shape), cell[CELL_COUNT]));
}

const model_kind ce_sum = {
    .language = {STATISTIC("sum", 0), .unknown = {RULE_NUMBER, 0}},
    .keeps = &ce_sums,
    .fill = ce_fill_from_cells,
    .of_cell = sum,
};

const model_kind ce_mean = {
    .language = {STATISTIC("mean", 0), UNSEEN_GETS_POOL},
    .keeps = &ce_sums,
    .fill = ce_fill_from_cells,
    .of_cell = mean,
};
