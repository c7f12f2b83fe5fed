/* The last step of adding a batch: its rows go into the accumulators, on as many threads as will
 * help. */
#ifndef CATENC_TALLY_FEED_H
#define CATENC_TALLY_FEED_H

#include "measures/measure.h"
#include "tally/transaction.h"

/* A batch, as accumulators take it. */
typedef struct {
    size_t count;
    const batch_ids *found;
    const double *weights;          /* or NULL */
    const measure_values *measures; /* indexed as the plan's */
} ready_rows;

/* Makes the change. */
catenc_status ce_feed(tally_change *change, const ready_rows *rows, int threads,
                      catenc_error *error);

/* Whether the key at this place of a vocabulary's list, or any part of it, is missing. */
static inline bool row_is_missing(const catenc_tally *tally, size_t index, uint32_t *const *ids,
                                  size_t row) {
    const vocabulary_plan *planned = &tally->plan->vocabularies[index];
    bool is_missing = false;
    for (size_t part = 0; part < MAX(planned->part_count, 1); part++) {
        size_t own = planned->part_count > 0 ? planned->parts[part] : index;
        is_missing |= ids[own][row] == tally->dictionaries[own]->missing_id;
    }
    return is_missing && ids[index][row] != NO_ID;
}

#endif
