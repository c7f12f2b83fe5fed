/* The last step of adding a batch: its rows go into the sums, on as many threads as will help. */
#ifndef CATENC_TALLY_SUMS_H
#define CATENC_TALLY_SUMS_H

#include "tally/change.h"

/* `rows` has everything but ids, and `ids` a list for each vocabulary. Makes the change. */
catenc_status ce_add_sums(tally_change *change, cell_rows rows, uint32_t *const *ids, int threads,
                          catenc_error *error);

/* Whether the row's key, or any part of it, is missing. */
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
