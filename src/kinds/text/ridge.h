/* Ridge regressions over one sparse design, by conjugate gradients with a diagonal preconditioner.
 *
 * A few problems are solved together, a *lane* each, since reading the design is most of the work.
 * No bit of a lane depends on another lane, on how many there are, or on the number of threads. */
#ifndef CATENC_KINDS_TEXT_RIDGE_H
#define CATENC_KINDS_TEXT_RIDGE_H

#include "kinds/text/design.h"

enum { MOST_LANES = 6 };

/* The arrays go by row, or column, and then by lane. */
typedef struct {
    size_t lanes; /* 2 or MOST_LANES; one that is not wanted has sums of 0 */
    double penalties[MOST_LANES];
    double *weights; /* these two are used up */
    double *sums;    /* each row's weight times its mean */
    double *solution;
} ridge_problems;

/* Finds the b that minimises the sum of weight (mean - x b)², plus penalty |b|². It is finite, and
 * lies on a grid so coarse that up to 2^21 of a lane's numbers add up exactly, in any order. */
catenc_status ce_solve_ridge(const token_design *design, const ridge_problems *problems,
                             int threads, catenc_error *error);

#endif
