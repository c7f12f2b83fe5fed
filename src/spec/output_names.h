/* The names of output columns. */
#ifndef CATENC_SPEC_OUTPUT_NAMES_H
#define CATENC_SPEC_OUTPUT_NAMES_H

#include "spec/spec.h"

/* Appends "shop_x_city_target": the name of a feature that was given none. */
void ce_default_name(const feature *named, byte_buffer *name);

/* Names each feature that has no name. Those that would share one also show how they differ. It is
 * an error if they do not, or if either was given that name. A window from a list follows any name.
 */
catenc_status ce_name_features(spec *plan, catenc_error *error);

/* Replaces, from byte `start` on, what LightGBM, XGBoost, a terminal or a spreadsheet would
 * refuse or misread. */
void ce_clean_name(byte_buffer *name, size_t start);

/* Keeps, from byte `start` on, the first few words and numbers, with one _ between them. */
void ce_keep_words(byte_buffer *name, size_t start);

/* Adds the name to `taken`, first appending _2, _3, ... if that is needed to make it new. */
typedef struct {
    dictionary *names;
    uint32_t *last_suffixes; /* by id, so that many equal names take linear time */
} name_set;

catenc_status ce_claim_name(name_set *taken, byte_buffer *name, catenc_error *error);
void ce_name_set_clear(name_set *taken);

#endif
