/* The inside of a catenc_history, which owns all that it points to but for its share of the plan.
 *
 * A history has one of two forms, and forms.h moves it between them, call by call.
 * - The *log* (log/) is for large tables in time order, and is what a file holds.
 * - The *stream* (stream/) is for single rows, and for events that come late or twice.
 *
 * What always holds:
 * - Every sum is exact, so a value depends on the time asked about, and not on the form or on the
 *   calls before.
 * - The first `recorded` rows of the log are in time order. The newest event never expires, so a
 *   history that has had events still has one.
 * - While there is a stream, `recorded` is 0: the log and the dictionaries have only the rows
 *   of the call in hand (held.h), and the windows only their lengths and counters.
 * - The scale and the lengths are set by the first time that is read, and are fixed from the first
 *   recorded event on. */
#ifndef CATENC_HISTORY_STATE_H
#define CATENC_HISTORY_STATE_H

#include "catenc/history.h"
#include "history/events.h"
#include "history/kind.h"
#include "history/log/label_changes.h"
#include "measures/labels.h"
#include "terms/binding.h"

/* What a history has for each feature. log/window.h says what holds of it. */
typedef struct {
    const feature *asked;
    moment delay;
    moment reach; /* the delay and the window together */
    size_t begin; /* 0 with no window= */
    size_t end;
    uint64_t *counts; /* n by id, with room for the two ids past the vocabulary */
    uint64_t total;
    fixed *sums; /* s, for a kind that keeps sums */
    fixed total_sum;
    summary *bases; /* by id, of the dropped events: for a kind that is not slid, with no window */
    uint64_t *pair_rows; /* for unit=: the events in sight, by pair and by unit */
    uint64_t *unit_rows;
    bool may_meet_forgotten; /* some event's key, or unit, may be FORGOTTEN_KEY */
    bool is_walked;          /* log/statistics.h gives its values in a replay */
    change_heap coming;      /* the earliest on top */
    change_heap made;        /* the latest on top */
    size_t held_changes;     /* they lie past the end of `coming` */
    int64_t unseen;          /* rows encoded with n = 0 */
    int64_t missing;
} window;

/* What every recorded time has had in common, for time_warnings.h. */
typedef struct {
    bool is_begun;
    unsigned disguises; /* those that all the times fit */
    bool are_days;      /* all lie whole days apart */
    int distinct;       /* times, up to 3 */
    moment first;
    moment last;
} time_traits;

/* What the labels that count have had in common, for warnings.h. */
typedef struct {
    int64_t count;
    double first;
    bool differ;
    bool has_uncounted; /* a row had a label but no label time */
    double uncounted;   /* that label, or NaN if it is no number */
    size_t twin;        /* a measure that is the target, or else LABELS_MEASURE */
} label_traits;

/* All the plain numbers that a call changes, so that a copy can take it back. */
typedef struct {
    bool has_events;
    moment newest;
    int64_t late; /* rows that were left out, like the next */
    int64_t repeated;
    /* The rest count from when the history was made or loaded. */
    int64_t events;
    int64_t encoded;
    int64_t retimed;   /* repeats with another time than their first copy, in a first table */
    bool has_moved_on; /* since its position was set */
    bool has_parted;   /* from a copy in another process */
    bool has_far_time;
    moment far_time;
    time_traits times;
    label_traits labels;
} history_progress;

struct catenc_history {
    fit_plan *plan;
    bool assumes_seconds;
    time_scale scale;
    moment reach; /* the longest of the windows' */
    moment lateness;
    moment kept; /* for how long an event is kept: the two together, or for ever */
    moment longest_jump;
    dictionary **dictionaries;
    dictionary *classes; /* met so far, under positive= */
    target_name target;
    history_progress progress;
    int64_t position;
    unsigned fork_count; /* when it was made */
    event_list log;
    size_t recorded; /* events in the log */
    bool has_dropped;
    moment dropped;        /* the time of the newest event that has been freed */
    window *windows;       /* by feature */
    size_t swept_size;     /* keys and changes after the last sweep */
    struct stream *stream; /* or NULL */
    size_t rows_in_tables; /* that the stream has taken since its last lone row */

    /* The call in hand (held.h). */
    size_t held; /* rows past the log's end */
    int64_t first_held_row;
    event_list questions; /* held questions, or a lone one */
    size_t question_count;
    bool is_holding;
    bool is_serving;
    catenc_purpose purpose;
    history_progress before;
    uint32_t *old_sizes; /* of the dictionaries, and last of the classes, before any row was held */
    struct history_savepoint *savepoint; /* or NULL */

    /* Room for one row. */
    catenc_text *row_texts; /* by term, like the next */
    derived_column *row_terms;
    char *row_room;
    column row_time;
};

static inline moment newest_time(const catenc_history *history) {
    return history->progress.newest;
}

static inline void note_events(catenc_history *history, size_t count, moment newest) {
    history_progress *progress = &history->progress;
    progress->newest = progress->has_events ? later_of(progress->newest, newest) : newest;
    progress->has_events = true;
    progress->events += (int64_t)count;
}

/* Whether a row's key in a vocabulary, or any part of it, is missing. */
static inline bool event_is_missing(const catenc_history *history, const event_list *events,
                                    size_t index, size_t row) {
    return place_is_missing(history->plan, history->dictionaries, events->ids, index, row);
}

#define TIME_TEXT(history, time) ce_moment_text((history)->plan, &(history)->scale, time).text

#endif
