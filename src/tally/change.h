/* A change to a tally that either happens whole or not at all.
 *
 * Begin; add keys, classes and folds; make room; then, since nothing more can fail, add to the
 * sums. Ending a change for which no room was made takes the new keys out again. */
#ifndef CATENC_TALLY_CHANGE_H
#define CATENC_TALLY_CHANGE_H

#include "tally/tally.h"

typedef struct {
    catenc_tally *tally;
    bool is_weighted; /* the tally's, once the change is made */
    bool is_made;
    uint32_t *old_sizes;
    label_state old_labels;
    uint32_t old_class_count;
    fold_plan old_folds;
    uint32_t old_fold_names;
} tally_change;

catenc_status ce_change_begin(catenc_tally *tally, tally_change *change, catenc_error *error);

/* Notes that folds came from `source`, and how many there now are. */
void ce_change_note_folds(tally_change *change, fold_source source, uint32_t count);

catenc_status ce_change_make_room(tally_change *change, catenc_error *error);
void ce_change_end(tally_change *change);

/* The shape that a served vocabulary's cells have, given what the tally has met. */
cell_shape ce_tally_shape(const catenc_tally *tally, size_t index, bool is_weighted);

#endif
