/* Measures that are the target without saying so, and measures with no number at all. */
#include "guards/guards.h"

static bool is_empty(const accumulator *own) {
    if (accumulator_is_list(own))
        return own->size == 0;
    for (size_t id = 0; id < own->size; id++)
        if (cells_count(&own->kept, id) > 0)
            return false;
    return true;
}

static void check_measure(const fit_facts *fit, size_t place, catenc_table *warnings) {
    const feature *asked = &fit->tally->plan->features[place];
    if (is_empty(fit->tally->needs[place].kept)) {
        WARN(warnings, asked->of,
             "column %s has no number in the pool, so %s is the same for every key; "
             "check the column",
             ce_quote_name(asked->of).text, feature_quote(asked).text);
    } else if (asked->measure == fit->tally->target_twin && fit->tally->rows > 1) {
        WARN(warnings, asked->of,
             "column %s equals the target in every row, so %s gives training rows their "
             "own labels; leave out of=, and it is taken of the target, out of fold",
             ce_quote_name(asked->of).text, feature_quote(asked).text);
    }
}

catenc_status ce_guard_measures(const fit_facts *fit, catenc_table *warnings, catenc_error *error) {
    const fit_plan *plan = fit->tally->plan;
    bool *is_checked;
    ALLOCATE(is_checked, plan->measure_count, error);
    for (size_t i = 0; i < plan->feature_count; i++) {
        const feature *asked = &plan->features[i];
        if (!asked->of || is_checked[asked->measure])
            continue;
        is_checked[asked->measure] = true;
        check_measure(fit, i, warnings);
    }
    ce_release(is_checked);
    return CATENC_OK;
}
