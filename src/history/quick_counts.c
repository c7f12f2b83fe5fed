/* Replaying plain counts, a group of rows at a time.
 *
 * How many events enter and leave between two rows cannot be predicted, and a wrong guess costs
 * more than the counting. So the window moves once for a whole group, and each event that it passes
 * corrects, in vector code, those of the group's rows that come after it. */
#include "history/history.h"

enum { GROUP = 8, AHEAD = 3 * GROUP };

typedef int32_t lanes __attribute__((vector_size(16)));
enum { LANES = sizeof(lanes) / sizeof(int32_t), VECTORS = GROUP / LANES };

typedef struct {
    lanes ids[VECTORS];
    lanes times[VECTORS]; /* since the window's last move */
    lanes changes[VECTORS];
} row_group;

typedef struct {
    const int64_t *times;
    const uint32_t *ids;
    uint64_t *counts;
    size_t last; /* of the log's rows */
} log_view;

bool ce_can_count_quickly(const catenc_history *history, const window *own, const event_list *rows,
                          size_t first) {
    const feature *asked = own->asked;
    return rows == &history->log && !rows->rests && !own->sums && !asked->unit &&
           asked->kind != &ce_history_frequency && asked->missing.kind == RULE_CATEGORY &&
           history->recorded <= INT32_MAX && rows->wholes[first] > INT64_MIN + own->reach.whole;
}

/* Moves an edge of the window from time `from` to `to`. The rows' own times stop it before the log
 * ends. */
ALWAYS_INLINE size_t move_edge(log_view log, size_t edge, int64_t from, int64_t to, int sign,
                               row_group *rows) {
    for (; log.times[edge] < to; edge++) {
        const int32_t id = (int32_t)log.ids[edge];
        const int32_t time = (int32_t)((uint64_t)log.times[edge] - (uint64_t)from);
        if (sign < 0)
            __builtin_prefetch(&log.counts[log.ids[MIN(edge + AHEAD, log.last)]]);
        log.counts[id] += (uint64_t)sign;
        for (size_t i = 0; rows && i < VECTORS; i++)
            rows->changes[i] -= sign * ((rows->ids[i] == id) & (time < rows->times[i]));
    }
    return edge;
}

ALWAYS_INLINE void move_window(log_view log, window *own, int64_t from, int64_t to,
                               row_group *rows) {
    own->end = move_edge(log, own->end, from - own->delay.whole, to - own->delay.whole, 1, rows);
    if (own->asked->window.is_set)
        own->begin =
            move_edge(log, own->begin, from - own->reach.whole, to - own->reach.whole, -1, rows);
}

ALWAYS_INLINE void count_group(log_view log, window *own, size_t first, int64_t from, int64_t *n) {
    row_group rows;
    int32_t times[GROUP];
    int32_t changes[GROUP];
    for (size_t i = 0; i < GROUP; i++)
        times[i] = (int32_t)(log.times[first + i] - from);
    for (size_t i = 0; i < GROUP; i++) {
        __builtin_prefetch(&log.counts[log.ids[first + AHEAD + i]]);
        n[i] = (int64_t)log.counts[log.ids[first + i]];
    }
    memcpy(rows.times, times, sizeof times);
    memcpy(rows.ids, log.ids + first, sizeof rows.ids);
    memset(rows.changes, 0, sizeof rows.changes);
    move_window(log, own, from, log.times[first + GROUP - 1], &rows);
    memcpy(changes, rows.changes, sizeof changes);
    for (size_t i = 0; i < GROUP; i++)
        n[i] = (int64_t)((uint64_t)n[i] + (uint64_t)changes[i]);
}

int64_t ce_count_quickly(const catenc_history *history, window *kept, size_t first, size_t count,
                         double *values) {
    const log_view log = {history->log.wholes, history->log.ids[kept->asked->vocabulary],
                          kept->counts, history->recorded - 1};
    int64_t now = log.times[first];
    int64_t unseen = 0;
    ce_window_slide(history, kept, (moment){now, 0});
    window own = *kept;
    for (size_t row = first, end = first + count; row < end;) {
        int64_t n[GROUP];
        const size_t size = MIN(GROUP, end - row);
        const int64_t later = log.times[row + size - 1];
        if (size == GROUP && row + GROUP + AHEAD <= log.last &&
            (uint64_t)later - (uint64_t)now <= INT32_MAX) {
            count_group(log, &own, row, now, n);
        } else {
            for (size_t i = 0; i < size; i++) {
                move_window(log, &own, now, log.times[row + i], NULL);
                n[i] = (int64_t)log.counts[log.ids[row + i]];
            }
        }
        for (size_t i = 0; i < size; i++) {
            values[row - first + i] = (double)n[i];
            unseen += n[i] == 0;
        }
        now = later;
        row += size;
    }
    kept->total += (own.end - kept->end) - (own.begin - kept->begin);
    kept->begin = own.begin;
    kept->end = own.end;
    return unseen;
}
