/* From the log's windows to values, for questions in time order.
 *
 * Answering cannot fail. It changes only where the windows stand, and the counters. */
#ifndef CATENC_HISTORY_LOG_ANSWERS_H
#define CATENC_HISTORY_LOG_ANSWERS_H

#include "history/state.h"

typedef struct {
    const event_list *rows; /* in time order */
    size_t first;
    size_t count;
    const uint32_t *order; /* each one's row in the matrix, or NULL for its own */
    const catenc_matrix *matrix;
} question_range;

/* Applies a feature's rules to what its formula gave, adds to its counters, and writes the values.
 */
void ce_write_tile(const catenc_history *history, window *own, const question_range *asked,
                   const sights *tile, double *values);
/* For the features that are not walked. */
void ce_answer(catenc_history *history, const question_range *asked, int threads);

#endif
