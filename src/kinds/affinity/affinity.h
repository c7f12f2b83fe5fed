/* affinity: a vector for each key of two columns, whose product predicts a pair's target.
 *
 * Its state is a fit for each of its table's folds: mu, and then a bias and a vector for each id of
 * the first column, and for each of the second. Biases and products are in the target's units. */
#ifndef CATENC_KINDS_AFFINITY_AFFINITY_H
#define CATENC_KINDS_AFFINITY_AFFINITY_H

#include "kinds/kind.h"

extern const model_kind ce_affinity;

static inline double affinity_penalty(const feature *asked) {
    return isnan(asked->penalty) ? 15 : asked->penalty;
}

/* Where a key's bias lies in a fit. Its vector follows. */
static inline size_t affinity_place(const feature *asked, const vocabulary *keys, size_t side,
                                    size_t id) {
    return 1 + (side * keys->parts[0]->size + id) * ((size_t)asked->rank + 1);
}

#endif
