/* Point-in-time features: a row at time t sees the events in [t - delay - window, t - delay).
 *
 * Training (replay) and production (serve) get the same values. A history is for one thread at a
 * time, even to read. A call that fails changes nothing.
 *
 * A service can tell three refusals apart: CATENC_TOO_LATE, CATENC_TOO_FAR_AHEAD, and
 * CATENC_BAD_DATA for a value that cannot be read. Unless a history has one of the options from
 * lateness= on, only catenc_history_serve gives the first: the older calls give CATENC_BAD_DATA, as
 * they always have. */
#ifndef CATENC_HISTORY_H
#define CATENC_HISTORY_H

#include "catenc/catenc.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct catenc_history catenc_history;

/* `features` is a list such as "count(shop, window=7d), target(shop, delay=2d)". `options` names
 * the time column, and may hold more: "time=ts, time_unit=ms, label_time=paid_at, keys=exact,
 * positive=fraud, lateness=2h, late=drop, arrival_time=seen, ties=arrival, id=txn, unlabelled=0,
 * max_jump=1d". */
CATENC_API catenc_status catenc_history_create(const char *features, const char *options,
                                               catenc_history **history, catenc_error *error);
CATENC_API void catenc_history_free(catenc_history *history);

/* The columns that events need, besides their time. Questions need only the first
 * catenc_history_key_count of them: the rest are units, the id and measures. */
CATENC_API size_t catenc_history_input_count(const catenc_history *history);
CATENC_API size_t catenc_history_key_count(const catenc_history *history);
CATENC_API const char *catenc_history_input_name(const catenc_history *history, size_t index);
/* There is an output for each feature. */
CATENC_API size_t catenc_history_output_count(const catenc_history *history);
CATENC_API int catenc_history_needs_target(const catenc_history *history);

/* CATENC_OUTPUTS, CATENC_FACTS, CATENC_COUNTERS of the rows encoded since it was made or loaded, or
 * CATENC_WARNINGS about the times and labels recorded so far. */
CATENC_API catenc_status catenc_history_report(const catenc_history *history, catenc_topic topic,
                                               catenc_table **table, catenc_error *error);
/* Fails, naming the difference, unless both have the same features and options. */
CATENC_API catenc_status catenc_history_compare(const catenc_history *history,
                                                const catenc_history *other, catenc_error *error);

/* ---- Batches. Their rows may be in any order, and matrices are dense. ---- */

/* Records events, none older than the newest recorded by more than the lateness. Their labels are
 * the CATENC_TARGET column, if there is one. */
CATENC_API catenc_status catenc_history_record(catenc_history *history, const catenc_batch *batch,
                                               int threads, catenc_error *error);
/* Records events, and writes the values that each would have been served. */
CATENC_API catenc_status catenc_history_replay(catenc_history *history, const catenc_batch *batch,
                                               int threads, const catenc_matrix *matrix,
                                               catenc_error *error);
/* Labels recorded events, given by their ids if the history has id=, and else by their keys and
 * times. With no label time, that is the newest recorded time. */
CATENC_API catenc_status catenc_history_record_labels(catenc_history *history,
                                                      const catenc_batch *batch, int threads,
                                                      catenc_error *error);
/* Records nothing. */
CATENC_API catenc_status catenc_history_encode(catenc_history *history, const catenc_batch *batch,
                                               int threads, const catenc_matrix *matrix,
                                               catenc_error *error);

/* A table in several batches: hold each, and then make the call that they were held for, with a
 * NULL batch or the last one. They count as one table, and the matrix is for all of their rows. A
 * failure discards all that was held. While rows are held, other calls that read or save are
 * refused. */
typedef enum catenc_purpose {
    CATENC_TO_RECORD = 0,
    CATENC_TO_REPLAY = 1,
    CATENC_TO_RECORD_LABELS = 2,
    CATENC_TO_RECORD_AND_ASK = 3, /* events, for catenc_history_replay_at */
    CATENC_TO_ASK = 4             /* its questions: keys and times */
} catenc_purpose;

CATENC_API catenc_status catenc_history_hold(catenc_history *history, const catenc_batch *batch,
                                             catenc_purpose purpose, int threads,
                                             catenc_error *error);
CATENC_API void catenc_history_discard(catenc_history *history);
/* Records the events that are held, and writes the values that each held question would have been
 * served among them. */
CATENC_API catenc_status catenc_history_replay_at(catenc_history *history, int threads,
                                                  const catenc_matrix *matrix, catenc_error *error);

/* ---- One row. A time is a number or ISO 8601, as catenc_key_format writes them. ---- */

/* Allocates nothing, unless it is the first single row since a replay or a load, which builds the
 * keys' index. */
CATENC_API catenc_status catenc_history_encode_row(catenc_history *history, const catenc_text *keys,
                                                   catenc_text time, double *values,
                                                   catenc_error *error);
/* `label` is NaN where it is not known yet. Where `positive` is a name and not a number, 1 stands
 * for that class and 0 for the other. */
CATENC_API catenc_status catenc_history_record_row(catenc_history *history, const catenc_text *keys,
                                                   catenc_text time, double label,
                                                   catenc_error *error);
/* Encodes an event and records it, or does neither. A repeated id records nothing, and its first
 * event does not count in its values. */
CATENC_API catenc_status catenc_history_serve(catenc_history *history, const catenc_text *keys,
                                              catenc_text time, double label, double *values,
                                              catenc_error *error);

/* Removes a key's events, sums and ids from every feature that reads its column. It takes time in
 * proportion to the history. A key that is not there is no error. */
CATENC_API catenc_status catenc_history_forget(catenc_history *history, const char *column,
                                               catenc_text key, catenc_error *error);

/* A place in the caller's stream, as last set or loaded: from 0 up, or -1 for none. It is saved
 * with the history, unless anything has been recorded since. */
CATENC_API void catenc_history_set_position(catenc_history *history, int64_t position);
CATENC_API int64_t catenc_history_position(const catenc_history *history);

/* ---- Files. These work as a model's do. ---- */

CATENC_API catenc_status catenc_history_save(catenc_history *history, const char *path,
                                             catenc_error *error);
CATENC_API catenc_status catenc_history_load(const char *path, catenc_history **history,
                                             catenc_error *error);
CATENC_API catenc_status catenc_history_to_bytes(catenc_history *history, void **bytes,
                                                 size_t *size, catenc_error *error);
CATENC_API catenc_status catenc_history_from_bytes(const void *bytes, size_t size,
                                                   catenc_history **history, catenc_error *error);

#ifdef __cplusplus
}
#endif

#endif
