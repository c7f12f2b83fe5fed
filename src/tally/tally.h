/* Making, copying and freeing a tally. state.h has what it holds. A copy shares the dictionaries,
 * and has no savepoint. */
#ifndef CATENC_TALLY_TALLY_H
#define CATENC_TALLY_TALLY_H

#include "tally/state.h"

/* An empty tally, which shares the plan. */
catenc_status ce_tally_start(fit_plan *plan, catenc_tally **started, catenc_error *error);

#endif
