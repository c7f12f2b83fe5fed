/* Extremes: whether a cell has a number, and its least and its greatest.
 *
 * The first number of a cell is 0 or 1, and not its n. The other two mean nothing while it is 0,
 * and are never -0. */
#ifndef CATENC_ACCUMULATORS_EXTREMES_H
#define CATENC_ACCUMULATORS_EXTREMES_H

#include "accumulators/accumulator.h"

enum { CELL_LEAST = 1, CELL_GREATEST, EXTREMES_WIDTH };

#endif
