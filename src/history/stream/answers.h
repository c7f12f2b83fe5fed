/* From a key's timelines, and the pool's, to its values. Answering allocates nothing, and changes
 * no timeline. */
#ifndef CATENC_HISTORY_STREAM_ANSWERS_H
#define CATENC_HISTORY_STREAM_ANSWERS_H

#include "history/read_rows.h"
#include "history/stream/stream.h"

/* Whether all that a question at this time would see is still kept. */
bool ce_stream_can_answer(const catenc_history *history, moment time);
/* Writes a row of the matrix for the stream's `keys` and `records`. `repeated` may be NULL, or is
 * an event that must not count. With `sees_ties`, events of that very time may be seen. */
void ce_stream_answer(const catenc_history *history, moment time, bool sees_ties,
                      const event *repeated, const catenc_matrix *matrix, size_t row);
void ce_write_no_answer(const catenc_history *history, const catenc_matrix *matrix, size_t row);
/* Moves the counters of the answers so far to the history, or drops them. */
void ce_stream_count_answers(const catenc_history *history, bool keeps);

catenc_status ce_stream_encode(catenc_history *history, const source_rows *rows,
                               const catenc_matrix *matrix, catenc_error *error);
size_t ce_stream_kept_events(const catenc_history *history);

#endif
