/* Putting events and labels into the timelines, and taking them out: when they expire, or when a
 * call is taken back.
 *
 * Nothing here can fail: ce_stream_make_room has made room for the row, and for its undo steps.
 * Expiry cannot be taken back, so it comes only when there are no steps. */
#ifndef CATENC_HISTORY_STREAM_ENTRIES_H
#define CATENC_HISTORY_STREAM_ENTRIES_H

#include "history/spans.h"
#include "history/stream/stream.h"

/* Adds the event at a row of the log, under the stream's `records`. */
event *ce_stream_add_event(const catenc_history *history, size_t row);
/* From `late.known` on, an event has `late.label` in place of `old`, which is NaN for none. */
void ce_stream_add_label(const catenc_history *history, key_record *const *records, moment time,
                         double old, late_label late);
void ce_stream_add_change(stream *own, const series *changes, key_record *holder, moment time,
                          double number, int sign);
void ce_stream_note(stream *own, undo_step step);

/* The questions for which an event's unit counts only thanks to it. */
span ce_unit_span(const catenc_history *history, const window *own, const series *units,
                  const event *counted);
/* Whether a feature leaves out an event with these records. */
bool ce_stream_leaves_out(const catenc_history *history, const feature *asked,
                          key_record *const *records);
/* Frees up to `most` expired events. */
void ce_stream_expire(catenc_history *history, size_t most);
/* Looks over the next `count` records of each shelf, for those that only labels have kept. */
void ce_stream_look_over(const catenc_history *history, size_t count);

/* What was taken in can be taken back until it is committed. */
void ce_stream_commit(stream *own);
void ce_stream_take_back(catenc_history *history);

#endif
