/* What parsed features share: their inputs, terms, measures and vocabularies.
 *
 * The order follows from the features' text alone, so a file or another tally of the same
 * features has the same indices. A cross comes after its parts. */
#ifndef CATENC_SPEC_PLAN_H
#define CATENC_SPEC_PLAN_H

#include "spec/spec.h"

/* Lists each of those once, in order of first use, and gives every feature its indices. */
catenc_status ce_plan_features(spec *plan, catenc_error *error);

#endif
