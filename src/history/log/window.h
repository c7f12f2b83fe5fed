/* A feature's window over the log, which can slide to any time, forward or back.
 *
 * The events from `begin` to `end` are *in sight*, and begin <= end <= the log's `recorded`. The
 * counts and sums are those of exactly these events, of the label changes in `made` and, with no
 * window=, of the events that have been dropped. A kind that is not slid (kind.h) has neither
 * counts nor sums, and its edges stay at 0.
 *
 * A window owns its arrays. Once they have been reserved, sliding allocates nothing and cannot
 * fail: each heap has room for the changes of both. */
#ifndef CATENC_HISTORY_LOG_WINDOW_H
#define CATENC_HISTORY_LOG_WINDOW_H

#include "history/state.h"

/* One of a window's arrays by id. */
typedef struct {
    void *address; /* of the window's pointer to it */
    size_t size;   /* of an element */
    size_t vocabulary;
} window_array;

enum { MOST_WINDOW_ARRAYS = 4 };

/* Lists those that the window's feature needs, and returns how many there are. */
size_t ce_window_arrays(const fit_plan *plan, window *own, window_array *arrays);

static inline char *array_bytes(window_array array) {
    char *bytes;
    memcpy((void *)&bytes, array.address, sizeof bytes);
    return bytes;
}

/* Makes room for every key and change that the history holds. */
catenc_status ce_window_reserve(const catenc_history *history, window *own, catenc_error *error);
/* Whether the key or the unit of an event in the log has been forgotten. */
bool ce_window_has_forgotten(const catenc_history *history, const window *own, size_t row);
/* Copies all but the counters. Clear the copy even on failure. */
bool ce_window_copy(const catenc_history *history, window *own, window *copy);
void ce_window_clear(window *own);
void ce_window_slide(const catenc_history *history, window *own, moment time);
/* Puts out of sight the events past those recorded, and every change that was made. */
void ce_window_rewind(const catenc_history *history, window *own);

#endif
