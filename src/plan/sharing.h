/* What parsed features share: their inputs, terms, measures and vocabularies.
 *
 * The order follows from the features' text alone, so a file or another tally of the same
 * features has the same indices. A cross comes after its parts. */
#ifndef CATENC_PLAN_SHARING_H
#define CATENC_PLAN_SHARING_H

#include "plan/plan.h"

/* Lists each of those once, in order of first use, and gives every feature its indices. */
catenc_status ce_plan_features(fit_plan *plan, catenc_error *error);

#endif
