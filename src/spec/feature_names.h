/* The names of features: "shop_x_city_target", unless name= gives another.
 *
 * A name depends on the features' text alone, and never on the rows. */
#ifndef CATENC_SPEC_FEATURE_NAMES_H
#define CATENC_SPEC_FEATURE_NAMES_H

#include "spec/spec.h"

/* Names each feature that has no name. Those that would share one also show how they differ. It is
 * an error if they do not, or if either was given that name. A window from a list follows any name.
 */
catenc_status ce_name_features(spec *plan, catenc_error *error);

#endif
