/* Making and freeing a history. One that cannot be made whole is freed, and none is handed out. */
#ifndef CATENC_HISTORY_HISTORY_H
#define CATENC_HISTORY_HISTORY_H

#include "history/state.h"

/* An empty history, which shares the plan. */
catenc_status ce_history_start(fit_plan *plan, catenc_history **started, catenc_error *error);
/* Works out the history's lengths and each window's, once the scale is known. */
void ce_history_set_lengths(catenc_history *history);

#endif
