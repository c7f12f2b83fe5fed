/* Replaying plain counts, a group of rows at a time.
 *
 * How many events enter and leave between two rows cannot be predicted, and a wrong guess costs
 * more than the counting. So the window moves once for a whole group, and each event that it passes
 * corrects, in vector code, those of the group's rows that come after it.
 *
 * This is compiled once for each width of vector. Define LANES, and TARGET as the attribute that
 * allows such vectors, before including it. */
#ifndef CATENC_HISTORY_LOG_COUNT_KERNEL_BODY_H
#define CATENC_HISTORY_LOG_COUNT_KERNEL_BODY_H

#include "history/state.h"

enum { VECTORS = 2, GROUP = VECTORS * LANES, AHEAD = 48 };

typedef int32_t lanes __attribute__((vector_size(LANES * sizeof(int32_t))));

typedef struct {
    lanes ids[VECTORS];
    lanes times[VECTORS]; /* since the window's last move */
    lanes changes[VECTORS];
} row_group;

typedef struct {
    const int64_t *times;
    const uint32_t *ids;
    uint64_t *counts;
} log_columns;

/* Moves an edge of the window from time `from` to `to`. The rows' own times stop it before the log
 * ends. With `rows`, the caller has seen that `to` - `from` fits 32 bits, and that the log has
 * AHEAD more rows. A true comparison of vectors is -1, so it is subtracted. */
TARGET ALWAYS_INLINE size_t move_edge(log_columns log, size_t edge, int64_t from, int64_t to,
                                      int sign, row_group *rows) {
    for (; log.times[edge] < to; edge++) {
        const int32_t id = (int32_t)log.ids[edge];
        const int32_t time = (int32_t)((uint64_t)log.times[edge] - (uint64_t)from);
        if (rows && sign < 0)
            prefetch(&log.counts[log.ids[edge + AHEAD]]);
        log.counts[id] += (uint64_t)sign;
        for (size_t i = 0; rows && i < VECTORS; i++)
            rows->changes[i] -= sign * ((rows->ids[i] == id) & (time < rows->times[i]));
    }
    return edge;
}

TARGET ALWAYS_INLINE void move_window(log_columns log, window *own, int64_t from, int64_t to,
                                      row_group *rows) {
    own->end = move_edge(log, own->end, from - own->delay.whole, to - own->delay.whole, 1, rows);
    if (own->asked->window.is_set)
        own->begin =
            move_edge(log, own->begin, from - own->reach.whole, to - own->reach.whole, -1, rows);
}

TARGET ALWAYS_INLINE void prefetch_log(log_columns log, size_t row) {
    prefetch_past(log.ids + row, STREAM_AHEAD);
    for (size_t i = 0; i < GROUP; i += 8)
        prefetch_past(log.times + row + i, STREAM_AHEAD);
}

TARGET ALWAYS_INLINE void count_group(log_columns log, window *own, size_t first, int64_t from,
                                      int32_t *n) {
    row_group rows;
    int32_t times[GROUP];
    prefetch_log(log, first);
    prefetch_log(log, own->begin);
    for (size_t i = 0; i < GROUP; i++)
        times[i] = (int32_t)(log.times[first + i] - from);
    for (size_t i = 0; i < GROUP; i++) {
        prefetch(&log.counts[log.ids[first + AHEAD + i]]);
        n[i] = (int32_t)log.counts[log.ids[first + i]];
    }
    memcpy(rows.times, times, sizeof times);
    memcpy(rows.ids, log.ids + first, sizeof rows.ids);
    memset(rows.changes, 0, sizeof rows.changes);
    move_window(log, own, from, log.times[first + GROUP - 1], &rows);
    int32_t changes[GROUP];
    memcpy(changes, rows.changes, sizeof changes);
    for (size_t i = 0; i < GROUP; i++)
        n[i] += changes[i];
}

/* The window is at the time of row `first`. Returns how many of the values are 0. */
TARGET ALWAYS_INLINE int64_t count_rows(const catenc_history *history, window *kept, size_t first,
                                        size_t count, double *values) {
    const log_columns log = {history->log.wholes, history->log.ids[kept->asked->vocabulary],
                             kept->counts};
    const size_t recorded = history->recorded;
    int64_t now = log.times[first];
    window own = *kept;
    for (size_t row = first, end = first + count; row < end;) {
        const size_t size = MIN(GROUP, end - row);
        const int64_t later = log.times[row + size - 1];
        if (size == GROUP && row + GROUP + AHEAD < recorded &&
            (uint64_t)later - (uint64_t)now <= INT32_MAX) {
            int32_t n[GROUP];
            count_group(log, &own, row, now, n);
            for (size_t i = 0; i < GROUP; i++)
                values[row - first + i] = n[i];
        } else {
            for (size_t i = 0; i < size; i++) {
                move_window(log, &own, now, log.times[row + i], NULL);
                values[row - first + i] = (double)log.counts[log.ids[row + i]];
            }
        }
        now = later;
        row += size;
    }
    kept->total += (own.end - kept->end) - (own.begin - kept->begin);
    kept->begin = own.begin;
    kept->end = own.end;
    int64_t unseen = 0;
    for (size_t i = 0; i < count; i++)
        unseen += values[i] == 0;
    return unseen;
}

#endif
