/* Extremes: whether a cell has a number, and its least and its greatest. */
#ifndef CATENC_ACCUMULATORS_EXTREMES_H
#define CATENC_ACCUMULATORS_EXTREMES_H

#include "accumulators/accumulator.h"

enum { CELL_LEAST = 1, CELL_GREATEST, EXTREMES_WIDTH };

#endif
