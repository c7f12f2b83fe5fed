/* Shrunken target means, for the whole pool and out of fold: the work behind target and woe.
 *
 * A mean is (s + m * prior) / (n + m). Each view has its own prior and, for m=auto, its own m,
 * so that neither carries a fold's labels back to it. */
#ifndef CATENC_KINDS_SHRUNKEN_MEANS_H
#define CATENC_KINDS_SHRUNKEN_MEANS_H

#include "kinds/views.h"

/* Turns a shrunken mean and the pool's mean into a feature's value. */
typedef double (*mean_link)(double mean, double prior);

/* Fills the tables as a kind's `fill` does, and also the row of the unseen id. `link` may be NULL.
 * With `learns_unseen`, categories seen once stand in for a rare group that does not exist. */
catenc_status ce_fill_means(const evidence *known, mean_link link, bool learns_unseen,
                            value_table *table, value_table *training, catenc_error *error);

/* What those means start from, in each view that is wanted (see views.h). */
typedef struct {
    double *priors; /* by output, then view; release them whatever the outcome */
    double m[MAX_VIEWS];
    double row_weight[MAX_VIEWS]; /* the mean weight where some are not whole, or else 1 */
    bool is_constant[MAX_VIEWS];  /* whether the labels are */
} pool_means;

catenc_status ce_describe_pool(const evidence *known, bool for_training, pool_means *found,
                               catenc_error *error);

#endif
