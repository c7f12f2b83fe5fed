/* Moments: n, and the sums of x - c and of its square, with their rounding errors.
 *
 * The centre c is the cell's own first number. Raw squares of large numbers would cancel, equal
 * numbers must give exactly 0, and a centre shared between folds would carry bits of one fold's
 * labels into another. */
#ifndef CATENC_ACCUMULATORS_MOMENTS_H
#define CATENC_ACCUMULATORS_MOMENTS_H

#include "accumulators/accumulator.h"

typedef struct __attribute__((may_alias)) {
    double count;
    double centre;
    exact_sum sum;
    exact_sum squares;
} moments;

#endif
