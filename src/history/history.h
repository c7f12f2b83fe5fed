/* The inside of a catenc_history.
 *
 * Events lie in one log, in time order. Each feature has a window over the log, and the sums of the
 * events in it. To answer for a time, the window slides there, forwards or back. Every sum is
 * exact, so a value depends on the time asked about and not on the way that the window came. */
#ifndef CATENC_HISTORY_HISTORY_H
#define CATENC_HISTORY_HISTORY_H

#include "base/table.h"
#include "catenc/history.h"
#include "history/changes.h"
#include "history/events.h"
#include "history/fixed.h"
#include "history/kind.h"
#include "history/mark.h"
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
    uint64_t *pair_rows; /* for unit=: the events in sight, by pair and by unit */
    uint64_t *unit_rows;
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

struct catenc_history {
    spec *plan;
    bool assumes_seconds;
    time_scale scale;
    moment reach; /* the longest of the windows' */
    dictionary **dictionaries;
    dictionary *classes; /* met so far, under positive= */
    target_name target;
    time_doubts doubts;
    event_list log;
    size_t recorded; /* events in the log; 0 only until the first */
    bool has_dropped;
    moment dropped;  /* the time of the newest event that has left the log */
    window *windows; /* by feature */
    int64_t encoded;

    size_t held; /* rows past the log's end */
    bool is_holding;
    catenc_purpose purpose;
    uint32_t *old_sizes; /* of the dictionaries, and last of the classes, before any row was held */
    size_t tidy_size;    /* keys and changes after the last sweep */
    struct history_mark *mark; /* or NULL */

    /* Room for one row. */
    event_list question;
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
    size_t list_count; /* of the vocabularies that are read */
    const derived_column *terms;
    bound_terms bound; /* what the terms of a batch lie in */
    const column *time;
    const column *target; /* or NULL, like the next */
    const column *label_time;
} source_rows;

/* Clear `rows->bound` whatever the outcome. */
catenc_status ce_bind_batch(const catenc_history *history, const catenc_batch *batch,
                            bool with_units, int threads, source_rows *rows, catenc_error *error);
catenc_status ce_row_room_create(catenc_history *history, catenc_error *error);
/* Allocates nothing: the row lies in the history's own room. */
catenc_status ce_bind_row(catenc_history *history, const catenc_text *keys, const catenc_text *time,
                          bool with_units, source_rows *row, catenc_error *error);

/* Writes the rows' times and ids from row `first` of `events` on. `adds` enters new keys. */
catenc_status ce_read_rows(catenc_history *history, const source_rows *rows, bool adds, int threads,
                           event_list *events, size_t first, catenc_error *error);
time_reader ce_time_reader(const catenc_history *history, const source_rows *rows,
                           const column *source);

/* Whether a row's key, or any part of it, is missing. */
bool ce_event_is_missing(const catenc_history *history, const event_list *events, size_t index,
                         size_t row);

/* ---- labels.c ---- */

/* Reads the labels of the held rows from `first` on: into the log, or as held changes. */
catenc_status ce_hold_labels(catenc_history *history, const source_rows *rows, size_t first,
                             catenc_error *error);

/* ---- doubts.c ---- */

/* Looks at the held events, which are in time order and about to be recorded. */
void ce_weigh_times(catenc_history *history);
void ce_warn_of_times(const catenc_history *history, catenc_table *warnings);

/* ---- window.c ---- */

/* Makes room for every key and change that the history holds. */
catenc_status ce_window_reserve(const catenc_history *history, window *own, catenc_error *error);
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
void ce_answer(catenc_history *history, const questions *asked, int threads);

/* ---- tidy.c ---- */

/* How many of the log's events no question can reach any more. */
size_t ce_expired_events(const catenc_history *history);
/* Drops expired events, and then keys that nothing refers to: when enough have gathered, or always.
 * No value changes. */
catenc_status ce_tidy(catenc_history *history, bool always, catenc_error *error);

static inline moment newest_time(const catenc_history *history) {
    return event_time(&history->log, history->recorded - 1);
}

static inline size_t unit_vocabulary(const spec *plan, const feature *asked) {
    return plan->vocabularies[asked->unit_pairs].parts[1];
}

#define TIME_TEXT(history, time) ce_moment_text((history)->plan, &(history)->scale, time).text

#endif
