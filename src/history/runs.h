/* Statistics of rows that lie key by key, each key's in time order.
 *
 * A row is a *slot* of `width` cells. It comes with its time, its number and, where the log has
 * them, its time's rest. It leaves with the value of each of a group's features in their place. */
#ifndef CATENC_HISTORY_RUNS_H
#define CATENC_HISTORY_RUNS_H

#include "history/history.h"

enum { WHOLE_CELL, NUMBER_CELL, REST_CELL, MOST_IN_GROUP = 8 };

typedef union {
    int64_t integer;
    double number;
} cell;

/* The value of a row with no event in sight: a NaN that no arithmetic gives. */
#define NOTHING_SEEN INT64_C(0x7FF8000000005EE0)

/* A key's rows, which end where the next run starts. */
typedef struct {
    uint32_t id;
    uint32_t start;
} key_run;

/* Features with one key and one measure. Those of one window are neighbours. */
typedef struct {
    const catenc_history *history;
    size_t count;
    size_t features[MOST_IN_GROUP];
    size_t width;
    cell *slots;
} feature_group;

/* One thread's room, by row. It starts as zeros. */
typedef struct {
    int64_t *wholes;
    int64_t *rests;
    double *numbers;
    uint64_t *line;
    uint32_t *known; /* how many earlier rows have a number */
    uint128 *sums;   /* of the earlier rows */
    uint32_t *begins;
    uint32_t *ends;
    uint32_t *cuts;
    uint8_t *is_cut;
    int64_t *to_cut;
    int64_t *from_cut;
} run_room;

void ce_run_room_clear(run_room *room);

/* Fills the slots of `count` runs, which another follows. */
catenc_status ce_answer_runs(const feature_group *group, const key_run *runs, size_t count,
                             run_room *room, catenc_error *error);

static inline bool have_same_lengths(const window *one, const window *other) {
    return one->asked->window.is_set == other->asked->window.is_set &&
           memcmp(&one->delay, &other->delay, sizeof one->delay) == 0 &&
           memcmp(&one->reach, &other->reach, sizeof one->reach) == 0;
}

#endif
