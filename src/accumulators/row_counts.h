/* Row counts: how many rows there are, whatever they weigh.
 *
 * Until a tally has weights, n says that already. So this accumulator sleeps until then, with cells
 * of no width, and its `stand_in`, the sums of the same rows, answers for it. It wakes at the first
 * weight, even a whole one, since a later batch or part may bring fractions. */
#ifndef CATENC_ACCUMULATORS_ROW_COUNTS_H
#define CATENC_ACCUMULATORS_ROW_COUNTS_H

#include "accumulators/accumulator.h"

static inline bool rows_are_kept(const accumulator *rows) {
    return rows && rows->kept.shape.width > 0;
}

/* `fold` is 0 for rows that are not kept by fold. */
static inline double rows_in_cell(const accumulator *rows, size_t id, size_t fold) {
    if (rows_are_kept(rows))
        return cells_of(&rows->kept, id)[fold];
    const cells *sums = &rows->stand_in->kept;
    return rows->plan.by_fold ? cells_of(sums, id)[fold * sums->shape.width + CELL_COUNT]
                              : cells_count(sums, id);
}

#endif
