/* std: the standard deviation, with n - 1 as the divisor. */
#include "accumulators/moments.h"
#include "kinds/measure_statistic.h"

static double deviation(const feature *asked, const double *cell, cell_shape shape) {
    (void)asked, (void)shape;
    const moments *own = (const moments *)cell;
    if (own->count <= 1)
        return TOO_FEW_NUMBERS;
    const exact_sum sum = exact_plus(own->sum, exact_of(0));
    const exact_sum squares =
        exact_plus(own->squares, exact_times(sum, exact_over(sum, -own->count)));
    return sqrt(fmax(sum_value(exact_over(squares, own->count - 1)), 0));
}

const model_kind ce_std = {
    .language = {STATISTIC("std", 0), UNSEEN_GETS_POOL},
    .keeps = &ce_moments,
    .fill = ce_fill_from_cells,
    .of_cell = deviation,
    .counts_weights_as_rows = true,
};
