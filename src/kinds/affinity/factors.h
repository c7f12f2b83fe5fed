/* A low-rank fit of a sparse table: a bias and a vector for each key of its two sides.
 *
 * One thread works out each key, from its pairs in the order given, with no operation but + - * /.
 * So the bits are the same for any thread count and processor. Every result is finite. */
#ifndef CATENC_KINDS_AFFINITY_FACTORS_H
#define CATENC_KINDS_AFFINITY_FACTORS_H

#include "base/bounds.h"
#include "base/memory.h"

typedef struct {
    uint32_t keys[2];
    double weight; /* above 0 */
    double sum;    /* of weight times the standardised target */
} factor_pair;

/* A pair, as one of its keys sees it. */
typedef struct {
    double weight;
    double sum;
    uint32_t other;
} factor_entry;

typedef struct {
    size_t size;
    double *biases;
    double *vectors;  /* `stride` numbers a key, zeros past the rank; all zeros if it has no pair */
    uint32_t *starts; /* of each key's entries, and then their end */
    factor_entry *entries;
} factor_side;

typedef struct {
    size_t rank;
    size_t stride;
    double penalty;
    int threads;
    factor_side sides[2];
} factors;

/* Makes room for fits of up to `most_pairs`. The caller has set the rank, the penalty, the threads
 * and each side's size, and clears it whatever the outcome. */
catenc_status ce_factors_start(factors *fit, size_t most_pairs, catenc_error *error);
void ce_factors_clear(factors *fit);

/* Keeps nothing of an earlier fit. `seeds` has a hash for each key of the second side. */
void ce_factors_fit(factors *fit, const factor_pair *pairs, size_t count, const uint64_t *seeds);

#endif
