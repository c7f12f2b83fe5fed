/* Reading and writing `option=value`, for features and for a fit as a whole. */
#ifndef CATENC_SPEC_OPTIONS_H
#define CATENC_SPEC_OPTIONS_H

#include "base/scanner.h"
#include "spec/spec.h"

feature ce_default_feature(const feature_kind *kind);
void ce_feature_clear(feature *cleared);

/* Reads one option of a feature. `given` remembers those read so far; it starts at 0. */
catenc_status ce_parse_feature_option(scanner *input, feature *parsed, uint32_t *given);
/* Writes ", option=value" for each option but the name. */
void ce_print_feature_options(const feature *printed, bool in_full, byte_buffer *text);

catenc_status ce_parse_fit_options(scanner *input, bool is_history, fit_options *parsed);

#endif
