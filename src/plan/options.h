/* Reading and writing `option=value`, for features and for a fit as a whole.
 *
 * Each option is one row of a table in options.c, which gives its name, type, field and default.
 * Parsing, printing, comparing and naming all read that row. What is printed parses back to the
 * same value, which is how a file holds its features.
 *
 * A new option of a released kind is `optional`, so that files without it keep their bytes, and
 * is_in_format_1 in plan.c must refuse it. That file also frees the fields that own memory. */
#ifndef CATENC_PLAN_OPTIONS_H
#define CATENC_PLAN_OPTIONS_H

#include "base/scanner.h"
#include "plan/plan.h"

feature ce_default_feature(const feature_kind *kind);

/* Reads one option of a feature. `given` remembers those read so far; it starts at 0. */
catenc_status ce_parse_feature_option(scanner *input, feature *parsed, uint32_t *given);
/* Writes ", option=value" for each option but the name. */
void ce_print_feature_options(const feature *printed, bool in_full, byte_buffer *text);

/* A bit for each option, but for name= and of=, in which two features of one kind differ. `text` is
 * scratch space. */
uint32_t ce_differing_options(const feature *one, const feature *other, byte_buffer *text);
/* Appends "_m50" or "_1h" for each of those options that the feature has changed from its default,
 * which for m is the fit's. */
void ce_label_options(const feature *named, uint32_t rows, double usual_m, byte_buffer *name);

catenc_status ce_parse_fit_options(scanner *input, bool is_history, fit_options *parsed);

#endif
