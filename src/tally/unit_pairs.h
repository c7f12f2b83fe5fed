/* The (category, unit) pairs of `unit=`.
 *
 * Most tallies get one batch and are then frozen, and the distinct pairs of a list can be counted
 * far more quickly than a dictionary can be filled. So the first batch's pairs wait in a list, and
 * enter their dictionary only if the tally grows, merges or is saved. */
#ifndef CATENC_TALLY_UNIT_PAIRS_H
#define CATENC_TALLY_UNIT_PAIRS_H

#include "tally/state.h"

/* Whether a vocabulary holds such pairs, and nothing else refers to its ids. */
static inline bool holds_unit_pairs(const fit_plan *plan, size_t index) {
    return index >= plan->served_vocabulary_count && plan->vocabularies[index].part_count > 0;
}

/* Lists the pairs of a batch, given the ids of their two parts. */
catenc_status ce_list_pairs(const uint32_t *keys, const uint32_t *units, size_t rows,
                            pair_list *waiting, catenc_error *error);

/* Enters all waiting pairs. Even if it fails, the tally still means the same. */
catenc_status ce_enter_pairs(catenc_tally *tally, catenc_error *error);
/* Makes `*copy` a copy with its pairs entered, or NULL if none are waiting. Free it even on
 * failure. */
catenc_status ce_copy_entering_pairs(const catenc_tally *tally, catenc_tally **copy,
                                     catenc_error *error);

#endif
