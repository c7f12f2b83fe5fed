/* One pass of a window over the log, which keeps what each key has in sight.
 *
 * It only moves forward, and lasts for one call. So, unlike a feature's own window, it can keep
 * extremes, and its sums can be as narrow as the log's numbers allow.
 *
 * A walk owns its arrays, and only reads the history. Its edges keep begin <= end, and for extremes
 * begin <= cut <= end. It holds rows in 32 bits, so the log must have no more. */
#ifndef CATENC_HISTORY_LOG_WALK_H
#define CATENC_HISTORY_LOG_WALK_H

#include "history/state.h"

enum { MOST_IN_GROUP = 12, SIDES = 2 /* the greatest, and the least */ };

/* Features with one key and one window, and no more than one measure among them. */
typedef struct {
    const window *lengths; /* of the first */
    size_t measure;        /* or NO_INDEX */
    size_t count;
    size_t features[MOST_IN_GROUP];
    shortcut ways[MOST_IN_GROUP];
    double quantum; /* from ce_narrow_quantum, where a way is to a sum */
} feature_group;

/* What some rows see. A list is filled in only if a feature's way leads to it. */
typedef struct {
    double events[TILE_ROWS];
    double known[TILE_ROWS]; /* those with a number */
    double sums[TILE_ROWS];
    double extremes[SIDES][TILE_ROWS];
    /* By feature of the group, for those with no shortcut. */
    double counts[MOST_IN_GROUP][TILE_ROWS];
    double values[MOST_IN_GROUP][TILE_ROWS];
} walked_tile;

/* It starts as zeros, and can be started again, with its room. */
typedef struct {
    const catenc_history *history;
    const feature_group *group;
    size_t rows;    /* in the log, with the held ones */
    unsigned needs; /* of the keys' states */
    unsigned wide_needs;
    bool has_summaries;
    size_t begin;
    size_t cut;
    size_t end;
    struct key_state *states; /* by id, like the next */
    summary *wide_sums;
    uint64_t *later[SIDES]; /* back from the cut */
    walked_tile *tile;
} log_walk;

/* A power of two of which every number is a multiple, and so small a one that sums of them are
 * quick; or 0. */
double ce_narrow_quantum(const double *numbers, size_t count);

/* For the questions from row `first` of the log up to `end`. */
catenc_status ce_walk_start(log_walk *own, const catenc_history *history,
                            const feature_group *group, size_t first, size_t end,
                            catenc_error *error);
/* Fills the tile for the next `count` of them. */
catenc_status ce_walk_on(log_walk *own, size_t first, size_t count, catenc_error *error);
void ce_walk_clear(log_walk *own);

#endif
