/* One run's events, labels and questions, from their files through a history to a table.
 *
 * Sorted events stream, and any others are replayed in memory. The values are the same. */
#ifndef CATENC_CLI_HISTORY_RUN_FILES_H
#define CATENC_CLI_HISTORY_RUN_FILES_H

#include "history/label_file.h"

/* Starts with the first two fields set, and the rest zero, as the rows of a file that is not given
 * remain. */
typedef struct {
    const arguments *given;
    catenc_history *history;
    event_rows events;
    label_file labels;
    event_rows questions;
    event_rows *written; /* the questions, or else the events, or NULL */
    double *values;      /* of all its rows, unless they stream */
} history_files;

/* `events` may be NULL. `facts` are the history's, before the run. */
catenc_status history_files_open(history_files *files, const char *events,
                                 const catenc_table *facts, catenc_error *error);
catenc_status history_files_run(history_files *files, const catenc_table *facts,
                                output_file *output, catenc_error *error);
void history_files_free(history_files *files);

#endif
