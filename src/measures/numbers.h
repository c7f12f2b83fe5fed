/* A column of targets or weights, as doubles. */
#ifndef CATENC_MEASURES_NUMBERS_H
#define CATENC_MEASURES_NUMBERS_H

#include "keys/column.h"

typedef struct {
    const double *values; /* the column's own memory, where it is doubles already */
    double *owned;
    bool are_small_and_whole; /* so that their sums are exact in any order */
} number_list;

/* A cell that is missing, or is not a number, reads as NaN. */
catenc_status ce_read_numbers(const column *source, int threads, number_list *list,
                              catenc_error *error);

#endif
