/* Labels that come in a file of their own.
 *
 * A label is for an event of the state, or for one of this run. The first kind is recorded before
 * the run's events. The second must be in sight while they are replayed, so it is joined to its
 * event by the id, and the core reads it as if it had stood in that row. */
#ifndef CATENC_CLI_HISTORY_LABEL_FILE_H
#define CATENC_CLI_HISTORY_LABEL_FILE_H

#include "history/event_rows.h"

typedef struct {
    bool has_event; /* in this run */
    bool is_read;
    size_t starts[3]; /* in `texts`: of the label, of its time, and of what follows */
} joined_label;

/* Starts as {0}, which labels no event. */
typedef struct {
    event_rows rows;
    catenc_history *history;
    bool has_old_events;
    bool is_after_events;
    bool has_strays; /* for no event of a new history, which can judge them once it has some */
    catenc_history *copy;
    catenc_tally *tally;
    catenc_model *model; /* numbers the ids, by the core's rules for keys */
    catenc_encoder *encoder;
    joined_label *joined; /* by that number */
    byte_buffer texts;
    byte_buffer names[2]; /* in a batch */
    size_t event_id_place;
    double *numbers; /* room for a block, like the next */
    catenc_text *cells;
} label_file;

/* A first pass over the open `rows`. With `joins`, it numbers their ids. */
catenc_status label_file_survey(label_file *labels, const catenc_table *facts, bool joins,
                                catenc_error *error);
/* For the first pass over the events: finds those that have a label here. */
pipeline_stage label_file_matcher(label_file *labels, const event_rows *events);
/* Records each label, or keeps it for its event. If that leaves strays, call it again afterwards.
 */
catenc_status label_file_record(label_file *labels, catenc_history *history, bool is_after_events,
                                catenc_error *error);
/* Gives a batch of the block's events their labels, which are missing where there is none. */
catenc_status label_file_join(label_file *labels, const row_block *events, catenc_batch *batch,
                              catenc_error *error);
void label_file_free(label_file *labels);

#endif
