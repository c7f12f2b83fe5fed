/* A change to a tally that either happens whole or not at all.
 *
 * Begin; add keys, classes and folds; list the demands; make room; then, since nothing more can
 * fail, add to the accumulators. Always end it, even if it is still zeros or could not begin:
 * ending one for which no room was made takes the new keys, classes and folds out again. */
#ifndef CATENC_TALLY_TRANSACTION_H
#define CATENC_TALLY_TRANSACTION_H

#include "tally/state.h"

typedef struct {
    catenc_tally *tally;
    bool is_weighted; /* the tally's, once the change is made */
    bool is_made;
    demand *demands; /* by accumulator */
    uint32_t *old_sizes;
    label_state old_labels;
    uint32_t old_class_count;
    fold_plan old_folds;
    uint32_t old_fold_names;
} transaction;

catenc_status ce_transaction_begin(catenc_tally *tally, transaction *change, catenc_error *error);

/* Notes that folds came from `source`, and how many there now are. */
void ce_transaction_note_folds(transaction *change, fold_source source, uint32_t count);

/* The caller then adds to each what its own rows or tally will bring. */
catenc_status ce_transaction_list_demands(transaction *change, catenc_error *error);
/* `found` has the ids that are about to be added to, or is NULL for a merge. */
catenc_status ce_transaction_make_room(transaction *change, const batch_ids *found,
                                       catenc_error *error);
void ce_transaction_end(transaction *change);

#endif
