/* A kind of point-in-time feature: a formula over what its window keeps of the events in sight.
 *
 * A kind declares what it needs. The window keeps, copies, saves and shows just that, and knows no
 * kind by name. To add one, write its formula and list it in kinds.c. */
#ifndef CATENC_HISTORY_KIND_H
#define CATENC_HISTORY_KIND_H

#include "history/summary.h"

enum { TILE_ROWS = 1024 };

/* What some rows see, each at its own time. Only what the kind needs is filled in. */
typedef struct {
    size_t first;
    size_t count;
    int64_t unseen; /* rows with a count of 0 */
    double counts[TILE_ROWS];
    double sums[TILE_ROWS];
    double pool_counts[TILE_ROWS];
    double pool_sums[TILE_ROWS];
    double values[TILE_ROWS]; /* room for the formula */
} sights;

/* What a kind is, where a walk (walk.h) has a quicker way to it than through a summary. */
typedef enum { NO_SHORTCUT, IS_COUNT, IS_SUM, IS_MEAN, IS_LEAST, IS_GREATEST } shortcut;

typedef struct {
    feature_kind language;
    unsigned needs;
    /* A kind has one of these two. Those with a formula are *slid*: a window can keep their sums.
     *
     * Returns the rows' values, before the rules for unseen and missing keys: `values`, or another
     * of the tile's lists as it stands. */
    double *(*formula)(const feature *asked, sights *tile);
    /* The value of at least one event. `age` is the time since the newest, under NEEDS_NEWEST. */
    double (*of_summary)(const summary *seen, double age);
    shortcut shortcut;
} history_kind;

/* Ends with NULL. */
extern const feature_kind *const ce_history_kinds[];

/* The cast is safe since `language` comes first, and a history's plan has no other kinds. */
static inline const history_kind *history_kind_of(const feature *asked) {
    return (const history_kind *)asked->kind;
}

static inline bool feature_needs(const feature *asked, unsigned need) {
    return history_kind_of(asked)->needs & need;
}

static inline bool feature_is_slid(const feature *asked) {
    return history_kind_of(asked)->formula != NULL;
}

static inline size_t unit_vocabulary(const fit_plan *plan, const feature *asked) {
    return plan->vocabularies[asked->unit_pairs].parts[1];
}

/* The vocabulary that has all of a feature's terms. */
static inline size_t widest_vocabulary(const feature *asked) {
    return asked->unit ? asked->unit_pairs : asked->vocabulary;
}

static inline bool has_statistics(const fit_plan *plan) {
    for (size_t i = 0; i < plan->feature_count; i++)
        if (!feature_is_slid(&plan->features[i]))
            return true;
    return false;
}

#endif
