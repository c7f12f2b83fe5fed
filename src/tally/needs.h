/* Which accumulators a tally has: those that its features' kinds declare, each once.
 *
 * The list depends on the plan alone. So two tallies that can merge, and a tally and its file, have
 * the same accumulators in the same order. An accumulator comes after its stand-in. */
#ifndef CATENC_TALLY_NEEDS_H
#define CATENC_TALLY_NEEDS_H

#include "tally/state.h"

/* Makes them, empty. */
catenc_status ce_start_accumulators(catenc_tally *tally, catenc_error *error);

/* What one must hold for the keys, classes and folds that the tally has met. */
demand ce_demand_of(const catenc_tally *tally, const accumulator *own, bool is_weighted);

#endif
