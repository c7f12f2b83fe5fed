/* The value list: every number of every key, for quantiles, with an entry for each row.
 *
 * To *settle* it is to sort the entries by id, value and fold, and to join equal ones by adding up
 * their weights in row order. That is done whenever the list has doubled, so that its size follows
 * the distinct entries and not the rows, and before it is written. Settling early or late gives the
 * same bits. While no entry has a weight other than 1, the weights are left out. */
#ifndef CATENC_ACCUMULATORS_VALUE_LIST_H
#define CATENC_ACCUMULATORS_VALUE_LIST_H

#include "accumulators/accumulator.h"

typedef struct __attribute__((may_alias)) {
    uint32_t id;
    uint32_t fold;
    double value;
} plain_entry;

/* As all settled entries are. */
typedef struct __attribute__((may_alias)) {
    plain_entry plain;
    double weight;
} weighed_entry;

static inline bool values_have_weights(const accumulator *values) {
    return values->kept.shape.width * sizeof(double) == sizeof(weighed_entry);
}

#endif
