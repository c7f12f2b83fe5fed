/* Options that count rows, set against weights that add up to far fewer. */
#include "base/number.h"
#include "guards/guards.h"
#include "kinds/affinity/affinity.h"

/* Below this mean weight, an option acts as if it were over ten times as large. */
#define LEAST_MEAN_WEIGHT 0.1
/* An option below 1 was likely chosen for the weights' scale, unless it stands for more rows. */
#define MOST_MEANT_ROWS 1000.0

/* Weights of just the least may add up to a little less. */
static bool is_far_below_1(double mean) {
    return mean * (1 + 1e-9) < LEAST_MEAN_WEIGHT;
}

static void check_option(const fit_facts *fit, const feature *asked, const char *option,
                         double value, const char *harm, const char *other_way,
                         catenc_table *warnings) {
    if (!(value > 0))
        return;
    const double mean = mean_weight(fit, asked->vocabulary);
    if (!is_far_below_1(mean) || (value < 1 && value / mean <= MOST_MEANT_ROWS))
        return;
    WARN(warnings, fit->model->plan->vocabularies[asked->vocabulary].name,
         "%s has %s=%s, but the mean weight is %s, so that stands for %s rows and %s; "
         "scale the weights to a mean of 1, or use %s",
         feature_quote(asked).text, option, ce_number(value).text,
         ce_number(ce_round_digits(mean, 3)).text, ce_number(ce_round_digits(value / mean, 3)).text,
         harm, other_way);
}

/* Small weights that are not known to be fractional come from a file that does not say. */
static void check_estimate(const fit_facts *fit, const feature *asked, catenc_table *warnings) {
    if (fit->tally->has_fractional_weights || !is_far_below_1(mean_weight(fit, asked->vocabulary)))
        return;
    WARN(warnings, fit->model->plan->vocabularies[asked->vocabulary].name,
         "%s comes from a tally of catenc 0.1.0, where m=auto takes weights for rows, and "
         "its mean weight is far below 1, so values are drawn to the pool's mean; tally "
         "the rows again",
         feature_quote(asked).text);
}

static void check_divisor(const fit_facts *fit, const feature *asked, catenc_table *warnings) {
    const double mean = mean_weight(fit, asked->vocabulary);
    if (!is_far_below_1(mean))
        return;
    WARN(warnings, fit->model->plan->vocabularies[asked->vocabulary].name,
         "%s divides by n - 1, where n is the keys' weight, but the mean weight is %s, so "
         "its values are too large or missing; scale the weights to a mean of 1",
         feature_quote(asked).text, ce_number(ce_round_digits(mean, 3)).text);
}

catenc_status ce_guard_weights(const fit_facts *fit, catenc_table *warnings, catenc_error *error) {
    (void)error;
    const fit_plan *plan = fit->model->plan;
    for (size_t i = 0; fit->tally->is_weighted && i < plan->feature_count; i++) {
        const feature *asked = &plan->features[i];
        if (model_kind_of(asked) == &ce_affinity)
            check_option(fit, asked, "penalty", affinity_penalty(asked), "draws every vector to 0",
                         "a smaller penalty", warnings);
        else if (!isnan(asked->penalty))
            check_option(fit, asked, "penalty", asked->penalty,
                         "draws every value to the pool's mean", "penalty=auto", warnings);
        else if (asked->kind->reads == READS_LABELS && isnan(asked->m))
            check_estimate(fit, asked, warnings);
        else if (asked->kind->reads == READS_LABELS)
            check_option(fit, asked, "m", asked->m, "draws every value to the pool's mean",
                         "m=auto", warnings);
        if (model_kind_of(asked)->counts_weights_as_rows)
            check_divisor(fit, asked, warnings);
        if (!asked->unit && fit->model->features[i].table.rare_categories > 0)
            check_option(fit, asked, "min_count", asked->min_count, "pools common keys as rare",
                         "min_frequency", warnings);
    }
    return CATENC_OK;
}
