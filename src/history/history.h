/* The inside of a catenc_history.
 *
 * A history has one of two forms, which give the same bits. forms.c chooses, call by call.
 * - The *log* is for large tables in time order, and is what a file holds. Each feature has a
 * window over it, and the sums of the events in that. To answer for a time, the window slides
 * there.
 * - The *stream* (stream/stream.h) is for single rows, and for events that come late or twice.
 * While there is one, the log and the dictionaries hold only the rows of the call in hand. Every
 * sum is exact, so a value depends on the time asked about and not on the calls before. */
#ifndef CATENC_HISTORY_HISTORY_H
#define CATENC_HISTORY_HISTORY_H

#include "base/table.h"
#include "catenc/history.h"
#include "history/events.h"
#include "history/fixed.h"
#include "history/kind.h"
#include "history/log/label_changes.h"
#include "history/savepoint.h"
#include "measures/labels.h"
#include "terms/binding.h"

typedef struct {
    const feature *asked;
    moment delay;
    moment reach; /* the delay and the window together */
    /* The events in sight. With no window, `begin` is 0, and the sums hold the dropped events too.
     */
    size_t begin;
    size_t end;
    uint64_t *counts; /* n by id, with room for the two ids past the vocabulary */
    uint64_t total;
    fixed *sums; /* s, for a kind that keeps sums */
    fixed total_sum;
    summary *bases; /* by id, of the dropped events: for a kind that is not slid, with no window */
    uint64_t *pair_rows; /* for unit=: the events in sight, by pair and by unit */
    uint64_t *unit_rows;
    bool may_meet_forgotten; /* some event's key, or unit, may be FORGOTTEN_KEY */
    bool is_walked;          /* by_keys.c gives its values in a replay */
    change_heap coming;
    change_heap made;
    size_t held_changes; /* they lie past the end of `coming` */
    int64_t unseen;      /* rows encoded with n = 0 */
    int64_t missing;
} window;

/* What every recorded time has had in common. One time that does not fit ends a doubt for good. */
typedef struct {
    bool is_begun;
    unsigned disguises; /* those that all the times fit */
    bool are_days;      /* all lie whole days apart */
    int distinct;       /* times, up to 3 */
    moment first;
    moment last;
} time_doubts;

/* What the labels that count have had in common. */
typedef struct {
    int64_t count;
    double first;
    bool differ;
    bool has_uncounted; /* a row had a label but no label time */
    double uncounted;   /* that label, or NaN if it is no number */
    size_t twin;        /* a measure that is the target, or else LABELS_MEASURE */
} label_doubts;

/* All the plain numbers that a call changes, so that a copy can take it back. */
typedef struct {
    bool has_events;
    moment newest;
    int64_t late; /* rows that were left out, like the next */
    int64_t repeated;
    /* The rest count from when the history was made or loaded. */
    int64_t events;
    int64_t encoded;
    bool has_moved_on; /* since its position was set */
    bool has_parted;   /* from a copy in another process */
    bool has_far_time;
    moment far_time;
    time_doubts times;
    label_doubts labels;
} history_progress;

struct catenc_history {
    spec *plan;
    bool assumes_seconds;
    time_scale scale;
    moment reach; /* the longest of the windows' */
    moment lateness;
    moment kept; /* how long an event is: the two together, or for ever */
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
    size_t tidy_size;      /* keys and changes after the last sweep */
    struct stream *stream; /* or NULL */
    size_t rows_in_tables; /* that the stream has taken since its last lone row */

    /* The call in hand. */
    size_t held; /* rows past the log's end */
    int64_t first_held_row;
    event_list cutoffs; /* held questions, or a lone one */
    size_t cutoff_count;
    bool is_holding;
    bool is_serving;
    catenc_purpose purpose;
    history_progress before;
    uint32_t *old_sizes; /* of the dictionaries, and last of the classes, before any row was held */
    struct history_mark *mark; /* or NULL */

    /* Room for one row. */
    catenc_text *row_texts; /* by term, like the next */
    derived_column *row_terms;
    char *row_room;
    column row_time;
};

/* An empty history, which shares the plan. */
catenc_status ce_history_start(spec *plan, catenc_history **started, catenc_error *error);
/* Works out each window's lengths, once the scale is known. */
void ce_history_measure(catenc_history *history);
catenc_status ce_refuse_while_holding(const catenc_history *history, catenc_error *error);

/* ---- rows.c: reading a batch or a lone row ---- */

typedef struct {
    size_t count;
    int64_t first_row; /* -1 for a lone row */
    size_t first_list; /* the vocabularies that are read are those from here to `list_end` */
    size_t list_end;
    const derived_column *terms;
    bound_terms bound;         /* what the terms of a batch lie in */
    const catenc_batch *batch; /* the measures are in one of these two */
    const catenc_text *texts;
    const column *time;   /* NULL only for labels by id */
    const column *target; /* or NULL, like the next two */
    const column *label_time;
    const column *arrival;
} source_rows;

/* Clear `rows->bound` whatever the outcome. */
catenc_status ce_bind_batch(const catenc_history *history, const catenc_batch *batch,
                            catenc_purpose purpose, int threads, source_rows *rows,
                            catenc_error *error);
catenc_status ce_row_room_create(catenc_history *history, catenc_error *error);
/* Allocates nothing: the row lies in the history's own room. */
catenc_status ce_bind_row(catenc_history *history, const catenc_text *keys, const catenc_text *time,
                          bool is_event, source_rows *row, catenc_error *error);

/* Writes the rows' times and ids from row `first` of `events` on. `adds` enters new keys. */
catenc_status ce_read_rows(catenc_history *history, const source_rows *rows, bool adds, int threads,
                           event_list *events, size_t first, catenc_error *error);
time_reader ce_time_reader(const catenc_history *history, const source_rows *rows,
                           const column *source);

/* Whether a row's key, or any part of it, is missing. */
bool ce_event_is_missing(const catenc_history *history, const event_list *events, size_t index,
                         size_t row);

/* Reads the measures of the held rows from `first` on. */
catenc_status ce_read_measures(catenc_history *history, const source_rows *rows, int threads,
                               size_t first, catenc_error *error);
/* The first time that a history meets decides its scale. */
catenc_status ce_settle_scale(catenc_history *history, const time_reader *times,
                              catenc_error *error);

/* ---- labels.c ---- */

/* Reads the labels of the held rows from `first` on. Late ones wait in the log for a stream, and
 * else as held changes. */
catenc_status ce_hold_labels(catenc_history *history, const source_rows *rows, size_t first,
                             catenc_error *error);

/* ---- forms.c, and the stream's side of it ---- */

typedef enum {
    CALL_TO_TAKE_ONE,
    CALL_TO_RECORD,
    CALL_TO_REPLAY,
    CALL_TO_LABEL,
    CALL_TO_ENCODE,
    CALL_TO_ASK_AMONG
} call_sort;

/* For a history that holds no rows. */
catenc_status ce_choose_form(catenc_history *history, call_sort call, size_t rows,
                             catenc_error *error);
catenc_status ce_move_to_stream(catenc_history *history, catenc_error *error);
catenc_status ce_move_to_log(catenc_history *history, catenc_error *error);
/* Of a history that has a stream. Free the copy whatever the outcome. */
catenc_status ce_copy_as_log(catenc_history *history, catenc_history **flat, catenc_error *error);

void ce_stream_free(struct stream *own);
/* Frees some of what has expired, before a call of so many rows. */
void ce_stream_tidy(catenc_history *history, size_t rows, bool has_labels);
/* Takes in all of the held rows, or none. `matrix` may be NULL. */
catenc_status ce_stream_take_in(catenc_history *history, const catenc_matrix *matrix,
                                catenc_error *error);
/* What was taken in can be taken back until it is committed. */
void ce_stream_commit(struct stream *own);
void ce_stream_take_back(catenc_history *history);
catenc_status ce_stream_encode(catenc_history *history, const source_rows *rows,
                               const catenc_matrix *matrix, catenc_error *error);
size_t ce_stream_kept_events(const catenc_history *history);

/* ---- timing.c ---- */

catenc_status ce_fail_late_event(const catenc_history *history, moment time, int64_t row,
                                 catenc_error *error);
catenc_status ce_fail_late_question(const catenc_history *history, moment time, int64_t row,
                                    catenc_error *error);
moment ce_longest_jump(const catenc_history *history);
/* Each refuses an event that is too far ahead of the newest, or notes it for a warning. */
catenc_status ce_check_jump(catenc_history *history, moment time, int64_t row, catenc_error *error);
/* For the log's held events, once they are sorted. */
catenc_status ce_check_held_jumps(catenc_history *history, const uint32_t *order,
                                  catenc_error *error);

/* ---- doubts.c and warnings.c ---- */

/* Each looks at events that are about to be recorded: one, or the held ones in time order. */
void ce_weigh_time(catenc_history *history, moment time);
void ce_weigh_held_times(catenc_history *history);
/* Looks at those of the log, unless that has been done. */
void ce_weigh_loaded_times(catenc_history *history);
void ce_warn_of_times(const catenc_history *history, catenc_table *warnings);
catenc_table ce_history_warnings(const catenc_history *history);
/* How many forks lie between this process and the one that made the first history. */
unsigned ce_fork_count(void);

/* ---- window.c ---- */

/* Makes room for every key and change that the history holds. */
catenc_status ce_window_reserve(const catenc_history *history, window *own, catenc_error *error);
/* Whether the key or the unit of an event in the log has been forgotten. */
bool ce_window_has_forgotten(const catenc_history *history, const window *own, size_t row);
/* Copies all but the counters. Clear the copy even on failure. */
bool ce_window_copy(const catenc_history *history, const window *own, window *copy);
void ce_window_clear(window *own);
void ce_window_slide(const catenc_history *history, window *own, moment time);
/* Puts out of sight the events past those recorded, and every change that was made. */
void ce_window_rewind(const catenc_history *history, window *own);

ALWAYS_INLINE void window_add_label(window *own, uint32_t id, double label, int sign) {
    fixed value = fixed_of(sign * label);
    own->counts[id] += (uint64_t)sign;
    own->total += (uint64_t)sign;
    fixed_add(&own->sums[id], value);
    fixed_add(&own->total_sum, value);
}

/* ---- quick_counts.c ---- */

/* Whether rows from `first` on are a replay of plain counts at whole times. */
bool ce_can_count_quickly(const catenc_history *history, const window *own, const event_list *rows,
                          size_t first);
/* Writes n for each of the log's rows from `first` on, and returns how many of those are 0. */
int64_t ce_count_quickly(const catenc_history *history, window *own, size_t first, size_t count,
                         double *values);
int64_t ce_count_rows_avx2(const catenc_history *history, window *own, size_t first, size_t count,
                           double *values);

/* ---- values.c ---- */

typedef struct {
    const event_list *rows; /* in time order */
    size_t first;
    size_t count;
    const uint32_t *order; /* each one's row in the matrix, or NULL for its own */
    const catenc_matrix *matrix;
} questions;

catenc_status ce_check_history_matrix(const catenc_history *history, const catenc_matrix *matrix,
                                      size_t rows, catenc_error *error);
/* Applies a feature's rules to what its formula gave, adds to its counters, and writes the values.
 */
void ce_write_tile(const catenc_history *history, window *own, const questions *asked,
                   const sights *tile, double *values);
/* For the features that are not walked. */
void ce_answer(catenc_history *history, const questions *asked, int threads);

/* ---- by_keys.c ---- */

/* For the other features. The questions are the log's held rows, once they are sorted. */
catenc_status ce_replay_statistics(catenc_history *history, const questions *asked, int threads,
                                   catenc_error *error);

/* ---- tidy.c ---- */

/* How many of the log's events no question can reach any more. */
size_t ce_expired_events(const catenc_history *history);
/* Drops expired events, and then keys that nothing refers to: when enough have gathered, or always.
 * No value changes. */
catenc_status ce_tidy(catenc_history *history, bool always, catenc_error *error);

static inline size_t kept_events(const catenc_history *history) {
    return history->stream ? ce_stream_kept_events(history)
                           : history->recorded - ce_expired_events(history);
}

static inline moment newest_time(const catenc_history *history) {
    return history->progress.newest;
}

/* An event before this has expired. */
static inline moment oldest_kept(const catenc_history *history) {
    return is_before(history->kept, LATEST)
               ? moment_minus(&history->scale, newest_time(history), history->kept)
               : EARLIEST;
}

static inline bool is_too_late(const catenc_history *history, moment time) {
    return history->progress.has_events &&
           is_before(time, moment_minus(&history->scale, newest_time(history), history->lateness));
}

static inline void note_events(catenc_history *history, size_t count, moment newest) {
    history_progress *progress = &history->progress;
    progress->newest = progress->has_events ? later_of(progress->newest, newest) : newest;
    progress->has_events = true;
    progress->events += (int64_t)count;
}

/* With a delay, no event in sight has the row's own time. */
static inline bool window_sees_ties(const catenc_history *history, const window *own) {
    return history->plan->options.ties_by_arrival && own->asked->delay.ticks == 0;
}

/* The questions after `start` and up to `end`. */
typedef struct {
    moment start;
    moment end;
} span;

static inline bool span_holds(span asking, moment time) {
    return is_before(asking.start, time) && !is_before(asking.end, time);
}

/* Those for which a feature counts an event at `time`, or its label. Where ties are seen, that is
 * from its very time, which is to say after the tick before. */
static inline span label_span(const catenc_history *history, const window *own, moment time,
                              moment known) {
    const moment start = window_sees_ties(history, own)
                             ? moment_minus(&history->scale, time, (moment){0, 1})
                             : moment_plus(&history->scale, time, own->delay);
    return (span){later_of(start, known), own->asked->window.is_set
                                              ? moment_plus(&history->scale, time, own->reach)
                                              : LATEST};
}

/* Into a dense matrix. */
static inline void write_value(const catenc_matrix *matrix, size_t row, size_t output,
                               double value) {
    const int64_t at = (int64_t)row * matrix->row_stride + (int64_t)output * matrix->column_stride;
    if (matrix->layout == CATENC_FLOAT64)
        ((double *)matrix->values)[at] = value;
    else
        ((float *)matrix->values)[at] = (float)value;
}

/* Applies the rules for unseen and missing keys to what a kind's formula gave. */
static inline double ruled_value(const feature *asked, double value, bool is_new, bool is_missing) {
    if (is_missing && asked->missing.kind == RULE_NUMBER)
        return asked->missing.number;
    return is_new && asked->unknown.kind == RULE_NUMBER ? asked->unknown.number : value;
}

static inline size_t unit_vocabulary(const spec *plan, const feature *asked) {
    return plan->vocabularies[asked->unit_pairs].parts[1];
}

/* The vocabulary that has all of a feature's terms. */
static inline size_t widest_vocabulary(const feature *asked) {
    return asked->unit ? asked->unit_pairs : asked->vocabulary;
}

#define TIME_TEXT(history, time) ce_moment_text((history)->plan, &(history)->scale, time).text

#endif
