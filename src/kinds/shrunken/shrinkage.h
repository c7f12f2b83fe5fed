/* The empirical Bayes estimate of m: within-category variance over between-category variance.
 *
 * Its sums are rounded, so an estimate belongs to one thread, which adds the categories in order
 * of id. */
#ifndef CATENC_KINDS_SHRUNKEN_SHRINKAGE_H
#define CATENC_KINDS_SHRUNKEN_SHRINKAGE_H

#include "base/memory.h"

/* Categories with the same n have the same weight in every round of the estimate, so they are
 * summed into one group, and the rounds cost next to nothing. Starts as {.outputs = N}. */
typedef struct {
    size_t outputs; /* one, or one for each class: their variances are added */
    size_t group_count;
    double *groups;
    bool failed; /* memory ran out */
} shrinkage;

/* A group's fields; the summed deviations, one for each output, come last. Group g below
 * SMALL_GROUPS holds the categories with n = g, and each later group holds one category. Group 0 is
 * never read: adding to it is quicker than a test for n = 0, which cannot be predicted. */
enum { GROUP_N, GROUP_CATEGORIES, GROUP_SQUARES, GROUP_DEVIATIONS };
enum { SMALL_GROUPS = 128 };

/* Makes room for groups up to `index`, or returns false. */
bool ce_shrinkage_grow(shrinkage *estimate, size_t index);

/* Adds a category, given how far each of its means lies from the pool's. `outputs` is the
 * estimate's own, given again so that it can be a constant. */
ALWAYS_INLINE void shrinkage_add(shrinkage *estimate, size_t outputs, double n,
                                 const double *deviations) {
    bool is_small = n < SMALL_GROUPS && n == (double)(int)n;
    size_t index = is_small ? (size_t)(int)n : MAX(estimate->group_count, SMALL_GROUPS);
    if (index >= estimate->group_count && !ce_shrinkage_grow(estimate, index))
        return;
    double *group = estimate->groups + index * (GROUP_DEVIATIONS + outputs);
    group[GROUP_N] = n;
    group[GROUP_CATEGORIES]++;
    for (size_t output = 0; output < outputs; output++) {
        const double deviation = deviations[output];
        group[GROUP_SQUARES] += deviation * deviation;
        group[GROUP_DEVIATIONS + output] += deviation;
    }
}

/* `squares` is the labels' squared deviations from the pool's mean. `rows` is 0 where n counts
 * rows. Otherwise it is the pool's rows, which give the degrees of freedom as in Bühlmann and
 * Straub's estimate, and m starts and is bounded in units of `row_weight`, their mean weight. */
double ce_shrinkage_m(const shrinkage *estimate, double squares, double rows, double row_weight);

#endif
