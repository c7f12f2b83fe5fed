/* How widely a fold's numeric labels are spread. */
#ifndef CATENC_ACCUMULATORS_SPREADS_H
#define CATENC_ACCUMULATORS_SPREADS_H

#include "accumulators/cells.h"

/* The sums are centred on the fold's own first label: raw squares of large labels would cancel, and
 * a centre shared between folds would carry bits of one fold's labels into another. */
typedef struct {
    double centre;
    double count; /* 0 until the fold has a label */
    double sum;
    double squares;
    bool varies;
} fold_spread;

/* Adds the rows, but for those that `excused` (which may be NULL) marks. Without `with_sums`, only
 * `centre`, `varies` and whether `count` is 0 are kept, which seldom takes more than a few rows. */
void ce_spread_add(fold_spread *spreads, size_t folds, const cell_rows *rows,
                   const uint8_t *excused, bool with_sums);

void ce_spread_merge(fold_spread *into, const fold_spread *from);

/* Each looks at every fold but `left_out`, which may be past the last. */
bool ce_spread_is_constant(const fold_spread *spreads, size_t folds, size_t left_out,
                           double *constant);
double ce_spread_squares_about(const fold_spread *spreads, size_t folds, size_t left_out,
                               double mean);

#endif
