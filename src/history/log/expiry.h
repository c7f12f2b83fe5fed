/* Freeing what no question can reach in the log: expired events, and then keys that nothing refers
 * to.
 *
 * No value changes, but rows and ids are numbered anew, so the history must hold no rows, and loses
 * its savepoint. Each step waits until it will free about as much as it must read, so its cost for
 * each event is constant. */
#ifndef CATENC_HISTORY_LOG_EXPIRY_H
#define CATENC_HISTORY_LOG_EXPIRY_H

#include "history/state.h"

/* How many of the log's events no question can reach any more. */
size_t ce_expired_events(const catenc_history *history);
/* Whether all that a question at this time would see is still kept. */
bool ce_log_can_answer(const catenc_history *history, moment time);

/* Sweeps if enough has gathered. `always` sweeps in any case, and leaves the one form that a file
 * holds: each window stands before the first event, with its changes sorted. */
catenc_status ce_log_sweep(catenc_history *history, bool always, catenc_error *error);

#endif
