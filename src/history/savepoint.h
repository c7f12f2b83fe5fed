/* For a caller that can still fail after its rows are recorded, as Python does on Ctrl-C or on a
 * warning that is an error. A mark costs in proportion to the held rows; only going back to it
 * costs in proportion to the history. */
#ifndef CATENC_HISTORY_SAVEPOINT_H
#define CATENC_HISTORY_SAVEPOINT_H

#include <stdbool.h>

#include "catenc/history.h"

/* Call between the last hold and the call that takes the rows in. The mark lasts until it is
 * dropped, or the history is next changed or tidied. */
catenc_status ce_history_mark(catenc_history *history, catenc_error *error);
void ce_history_drop_mark(catenc_history *history);
/* Discards held rows, or takes back those recorded since the mark. */
void ce_history_take_back(catenc_history *history);

/* Whether the report of warnings has rows. It allocates nothing when there are none. */
bool ce_history_has_warnings(const catenc_history *history);

#endif
