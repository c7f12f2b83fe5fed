/* A column of targets, measures or weights, as doubles. Nothing is refused here: the traits tell
 * the caller whether any row needs a closer look. The caller releases `owned`. */
#ifndef CATENC_MEASURES_NUMBERS_H
#define CATENC_MEASURES_NUMBERS_H

#include "keys/column.h"

typedef struct {
    const double *values; /* the column's own memory, where it is doubles already */
    double *owned;
    bool may_round; /* some number is not small and whole, so that a sum may depend on its order */
    bool has_nan;
    bool has_huge; /* past LARGEST_NUMBER */
} number_list;

static inline bool are_small_and_whole(const number_list *list) {
    return !list->may_round && !list->has_nan;
}

/* A value that is missing, or is not a number, reads as NaN. */
catenc_status ce_read_numbers(const column *source, int threads, number_list *list,
                              catenc_error *error);

#endif
