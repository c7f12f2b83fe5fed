/* The rows of the call in hand, which record.c reads in before it takes any of them.
 *
 * Held events lie past `recorded` in the log, held questions in `questions`, and held label changes
 * past the end of each window's `coming`, where no value can see them. Their new keys are the last
 * in the dictionaries. So `old_sizes` and `before` are all that it takes to discard them. */
#ifndef CATENC_HISTORY_HELD_H
#define CATENC_HISTORY_HELD_H

#include "history/state.h"

/* For assertions: what holds between calls, as far as it is quick to check. */
bool ce_history_is_at_rest(const catenc_history *history);
catenc_status ce_refuse_while_holding(const catenc_history *history, catenc_error *error);
/* Takes the held rows' new keys out of the dictionaries. */
void ce_drop_held_keys(const catenc_history *history);
/* Ends the call, and gives back the room of a large one. */
void ce_release_held(catenc_history *history);

#endif
