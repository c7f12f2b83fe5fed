#include "tally/memory_check.h"

#include <stdio.h>

#include "base/platform.h"

#define ALWAYS_FITS 64e6 /* bytes, for which the limits are not worth reading */

catenc_status ce_check_memory(const catenc_tally *tally, const demand *demands, memory_use use,
                              catenc_error *error) {
    const fit_plan *plan = tally->plan;
    const uint32_t classes = tally->labels.classes->size;
    const double outputs = classes > 2 ? classes : 1;
    double bytes = 0;
    for (size_t i = 0; i < tally->accumulator_count; i++) {
        const accumulator *own = &tally->accumulators[i];
        const cell_shape shape =
            demands ? own->plan.type->shape(own, &demands[i]) : own->kept.shape;
        const size_t size = demands && !accumulator_is_list(own) ? demands[i].id_count : own->size;
        bytes += (double)size * sizeof(double) * (double)category_width(shape);
    }
    const feature *largest = NULL;
    uint32_t most_keys = 0;
    for (const feature *own = plan->features; own < plan->features + plan->feature_count; own++) {
        const uint32_t keys =
            own->measure != NO_INDEX ? tally->dictionaries[own->vocabulary]->size : 0;
        const double tables =
            (use >= MEMORY_FOR_MODEL) +
            (use == MEMORY_FOR_TRAINING && feature_is_cross_fitted(plan, own)) * tally->folds.count;
        bytes += keys * (feature_has_classes(own) ? outputs : 1) * tables * sizeof(double);
        largest = keys > most_keys ? own : largest;
        most_keys = MAX(most_keys, keys);
    }
    const double limit = bytes > ALWAYS_FITS && largest ? ce_memory_limit() : INFINITY;
    if (!largest || bytes <= limit)
        return CATENC_OK;
    char times_classes[32] = "";
    if (classes > 2)
        snprintf(times_classes, sizeof times_classes, " times %u classes", classes);
    return FAIL(error, CATENC_NO_MEMORY,
                "the fit would run out of memory: it needs %.1f GB of the %.1f GB here, and %s has "
                "%u keys%s times %u folds; %suse fewer folds, or count or hash that column",
                bytes / 1e9, limit / 1e9, feature_quote(largest).text, most_keys, times_classes,
                MAX(tally->folds.count, 1),
                classes > 2 ? "if the target is an amount set target_type=continuous, or else "
                            : "");
}
