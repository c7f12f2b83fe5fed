/* Times that cannot mean what they are taken for: dates in disguise that count as seconds, and
 * lengths too short for times that are whole days.
 *
 * A suspicion stands only while every time fits it, so honest times end them all within a few rows,
 * and cost nothing after that. No value depends on one, and no file holds one. */
#ifndef CATENC_HISTORY_TIME_WARNINGS_H
#define CATENC_HISTORY_TIME_WARNINGS_H

#include "base/table.h"
#include "history/state.h"

/* Each looks at events that are about to be recorded: one, or the held ones in time order. */
void ce_note_time(catenc_history *history, moment time);
void ce_note_held_times(catenc_history *history);
/* Looks at those of the log, unless that has been done. */
void ce_note_loaded_times(catenc_history *history);
void ce_warn_of_times(const catenc_history *history, catenc_table *warnings);

#endif
