/* The names of features: "shop_x_city_target", unless name= gives another.
 *
 * A name depends on the features' text alone, and never on the rows. */
#ifndef CATENC_PLAN_FEATURE_NAMES_H
#define CATENC_PLAN_FEATURE_NAMES_H

#include "plan/plan.h"

/* Names each feature that has no name. Those that would share one also show how they differ. It is
 * an error if they do not, or if either was given that name. A window from a list follows any name.
 */
catenc_status ce_name_features(fit_plan *plan, catenc_error *error);

#endif
