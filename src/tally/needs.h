/* Which accumulators a tally has: those that its features' kinds declare, each once. */
#ifndef CATENC_TALLY_NEEDS_H
#define CATENC_TALLY_NEEDS_H

#include "tally/tally.h"

/* Makes them, empty, in an order that depends on the plan alone, as files rely on. An accumulator
 * comes after its stand-in. */
catenc_status ce_start_accumulators(catenc_tally *tally, catenc_error *error);

/* What one must hold for the keys, classes and folds that the tally has met. */
demand ce_demand_of(const catenc_tally *tally, const accumulator *own, bool is_weighted);

#endif
