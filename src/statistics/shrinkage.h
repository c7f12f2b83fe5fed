/* The empirical Bayes estimate of m: within-category variance over between-category variance. */
#ifndef CATENC_STATISTICS_SHRINKAGE_H
#define CATENC_STATISTICS_SHRINKAGE_H

#include "base/memory.h"

/* Categories with the same n have the same weight in every round of the estimate, so they are
 * summed into one group, and the rounds cost next to nothing. Starts as {.outputs = N}. */
typedef struct {
    size_t outputs; /* one, or one for each class: their variances are added */
    size_t group_count;
    double *groups;
    bool failed; /* memory ran out */
} shrinkage;

/* Adds a category, given how far each of its means lies from the pool's. */
void ce_shrinkage_add(shrinkage *estimate, double n, const double *deviations);

/* `squares` is the labels' squared deviations from the pool's mean. */
double ce_shrinkage_m(const shrinkage *estimate, double squares);

#endif
