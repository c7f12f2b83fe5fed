/* min and max. */
#include "accumulators/extremes.h"
#include "kinds/measure_statistic.h"

static double least(const feature *asked, const double *cell, cell_shape shape) {
    (void)asked, (void)shape;
    return cell[CELL_LEAST];
}

static double greatest(const feature *asked, const double *cell, cell_shape shape) {
    (void)asked, (void)shape;
    return cell[CELL_GREATEST];
}

const model_kind ce_min = {
    .language = {STATISTIC("min", 0), UNSEEN_GETS_POOL},
    .keeps = &ce_extremes,
    .fill = ce_fill_from_cells,
    .of_cell = least,
};

const model_kind ce_max = {
    .language = {STATISTIC("max", 0), UNSEEN_GETS_POOL},
    .keeps = &ce_extremes,
    .fill = ce_fill_from_cells,
    .of_cell = greatest,
};
