/* woe: weight of evidence, the target value's log odds less the pool's. */
#include <float.h>

#include "kinds/shrunken/means.h"

/* Only rounding, or a pool of one class, gives a share of exactly 0 or 1. */
static double logit(double share) {
    share = fmin(fmax(share, DBL_MIN), 1 - DBL_EPSILON / 2);
    return log(share / (1 - share));
}

static double weight_of_evidence(double mean, double prior) {
    return logit(mean) - logit(prior);
}

static catenc_status fill(const evidence *known, value_table *table, value_table *training,
                          catenc_error *error) {
    return ce_fill_means(known, weight_of_evidence, false, table, training, error);
}

static const char *check(const feature *parsed) {
    return parsed->m == 0 ? "woe needs m above 0, or a category of one class would be infinite"
                          : NULL;
}

const model_kind ce_woe = {
    .language = {"woe",
                 OPTIONS_OF_VOCABULARY | OPTION_M | OPTION_OF,
                 {RULE_NUMBER, 0},
                 .reads = READS_LABELS,
                 .needs_binary_target = true,
                 .is_in_format_1 = true,
                 .check = check},
    .keeps = &ce_sums,
    .outputs = OUTPUTS_BY_CLASS,
    .fill = fill,
};
