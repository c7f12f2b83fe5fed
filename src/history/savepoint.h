/* Undoing a call, for a caller that can still fail after its rows are recorded, as Python does on
 * Ctrl-C or on a warning that is an error.
 *
 * Setting a savepoint costs in proportion to the held rows; only going back to it costs in
 * proportion to the history. While there is one, the stream commits nothing. It covers one call: it
 * ends when rows are next held, or the history is swept or changes its form. */
#ifndef CATENC_HISTORY_SAVEPOINT_H
#define CATENC_HISTORY_SAVEPOINT_H

#include "catenc/history.h"

/* Call between the last hold and the call that takes the rows in. */
catenc_status ce_history_savepoint_set(catenc_history *history, catenc_error *error);
void ce_history_savepoint_drop(catenc_history *history);
/* Discards held rows, or takes back those recorded since the savepoint. It cannot fail. */
void ce_history_savepoint_restore(catenc_history *history);

#endif
