/* Several additions that can be taken back together, at a cost in proportion to their rows.
 *
 * Keys, classes, folds and a list's entries only ever join the end, so a size is all there is to
 * keep. Of what is stored by id, each row keeps its category's old bytes, until it is cheaper to
 * keep everybody's. Nothing is ever subtracted, so every bit comes back. */
#ifndef CATENC_TALLY_SAVEPOINT_H
#define CATENC_TALLY_SAVEPOINT_H

#include <stdbool.h>

#include "catenc/catenc.h"

/* A tally has at most one savepoint, and refuses a merge while it does. */
catenc_status ce_savepoint_set(catenc_tally *tally, catenc_error *error);
/* Call before an accumulator changes. `ids` is NULL unless its rows have ids of their own. */
catenc_status ce_savepoint_note(catenc_tally *tally, size_t index, const uint32_t *ids, size_t rows,
                                bool is_replaced, catenc_error *error);
/* Each ends the savepoint, if there is one. Going back needs memory, and so can fail, only if the
 * tally was frozen or copied meanwhile. */
void ce_savepoint_drop(catenc_tally *tally);
catenc_status ce_savepoint_restore(catenc_tally *tally, catenc_error *error);

#endif
