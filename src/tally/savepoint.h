/* Several additions that can be taken back together, at a cost in proportion to their rows.
 *
 * Keys, classes and folds only ever join the end of a dictionary, so its size is all there is to
 * keep. Of what is stored by id, each row keeps its category's old bytes, until it is cheaper to
 * keep everybody's. Nothing is ever subtracted, so every bit comes back. */
#ifndef CATENC_TALLY_SAVEPOINT_H
#define CATENC_TALLY_SAVEPOINT_H

#include <stdbool.h>

#include "catenc/catenc.h"

/* A tally has at most one savepoint, and refuses a merge while it does. */
catenc_status ce_savepoint_set(catenc_tally *tally, catenc_error *error);
/* Call before the sums of these rows change; `ids` is by vocabulary. */
catenc_status ce_savepoint_note(catenc_tally *tally, uint32_t *const *ids, size_t rows,
                                bool is_weighted, catenc_error *error);
/* Each ends the savepoint, if there is one. Going back needs memory, and so can fail, only if the
 * tally was frozen or copied meanwhile. */
void ce_savepoint_drop(catenc_tally *tally);
catenc_status ce_savepoint_restore(catenc_tally *tally, catenc_error *error);

#endif
