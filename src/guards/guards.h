/* Checks of a fit that need its tally: leaks, and values that are likely to be useless.
 *
 * They run at the freeze, so every front end gets them. A guard changes no value, and its cost
 * follows the vocabulary, not the rows. Each adds rows of (column, warning) to the table; a warning
 * names the column, the harm and the remedy. */
#ifndef CATENC_GUARDS_GUARDS_H
#define CATENC_GUARDS_GUARDS_H

#include "base/table.h"
#include "model/model.h"
#include "tally/tally.h"

typedef struct {
    const catenc_tally *tally;
    const catenc_model *model; /* finished */

} fit_facts;

/* Of the pool's rows, from any vocabulary's counts. */
static inline double mean_weight(const fit_facts *fit, size_t index) {
    return ce_pool_weight(fit->model, index) / (double)fit->tally->counted_rows;
}

catenc_status ce_guard_leaks(const fit_facts *fit, catenc_table *warnings, catenc_error *error);
catenc_status ce_guard_classes(const fit_facts *fit, catenc_table *warnings, catenc_error *error);
catenc_status ce_guard_measures(const fit_facts *fit, catenc_table *warnings, catenc_error *error);
catenc_status ce_guard_weights(const fit_facts *fit, catenc_table *warnings, catenc_error *error);

#endif
