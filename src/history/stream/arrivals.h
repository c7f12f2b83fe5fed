/* Taking held rows into the stream one by one, in the order in which they arrived. A row is
 * answered before it is added, so it never sees itself. */
#ifndef CATENC_HISTORY_STREAM_ARRIVALS_H
#define CATENC_HISTORY_STREAM_ARRIVALS_H

#include "history/state.h"

/* Frees some of what has expired, before a call of so many rows. */
void ce_stream_sweep(catenc_history *history, size_t rows, bool has_labels);
/* Takes in all of the held rows, or none. `matrix` may be NULL. */
catenc_status ce_stream_take_in(catenc_history *history, const catenc_matrix *matrix,
                                catenc_error *error);

#endif
