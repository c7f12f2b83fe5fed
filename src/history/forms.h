/* Choosing a history's form for a call (choose_form.c), and moving between the two (change_form.c).
 *
 * All of it is for a history that holds no rows. A move takes time in proportion to the history,
 * changes no value, and leaves the history in its old form if it fails. */
#ifndef CATENC_HISTORY_FORMS_H
#define CATENC_HISTORY_FORMS_H

#include "history/state.h"

typedef enum {
    CALL_TO_TAKE_ONE, /* to record or serve a lone row */
    CALL_TO_RECORD,
    CALL_TO_REPLAY,
    CALL_TO_LABEL,
    CALL_TO_ENCODE,
    CALL_TO_ASK_AMONG /* to record events with questions between them */
} call_type;

catenc_status ce_choose_form(catenc_history *history, call_type call, size_t rows,
                             catenc_error *error);
catenc_status ce_move_to_stream(catenc_history *history, catenc_error *error);
catenc_status ce_move_to_log(catenc_history *history, catenc_error *error);
/* Of a history that has a stream. Free the copy whatever the outcome. */
catenc_status ce_copy_as_log(catenc_history *history, catenc_history **as_log, catenc_error *error);

/* The events that have not expired, in either form. */
size_t ce_kept_events(const catenc_history *history);

#endif
