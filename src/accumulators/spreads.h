/* Spreads: how widely each fold's numeric labels lie, in a pool as a whole.
 *
 * A *rough* one keeps only `centre`, `varies` and whether `count` is 0, which seldom takes more
 * than a few rows. That is enough unless m is to be estimated. */
#ifndef CATENC_ACCUMULATORS_SPREADS_H
#define CATENC_ACCUMULATORS_SPREADS_H

#include "accumulators/accumulator.h"

/* The sums are centred on the fold's own first label: raw squares of large labels would cancel, and
 * a centre shared between folds would carry bits of one fold's labels into another. */
typedef struct __attribute__((may_alias)) {
    double centre;
    double count; /* 0 until the fold has a label */
    double sum;
    double squares;
    double varies; /* 0 or 1 */
} fold_spread;

static inline fold_spread *spreads_of(const accumulator *own) {
    return (fold_spread *)own->kept.values;
}

/* Each looks at every fold but `left_out`, which may be past the last. */
bool ce_spread_is_constant(const fold_spread *spreads, size_t folds, size_t left_out,
                           double *constant);
double ce_spread_squares_about(const fold_spread *spreads, size_t folds, size_t left_out,
                               double mean);

#endif
