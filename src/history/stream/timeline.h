/* Entries in time order, of which any stretch can be summed up in logarithmic time.
 *
 * It is a B-tree whose branches hold the summaries of their subtrees, so that a question reads a
 * few runs of memory and not a line for each level of a binary tree. Summaries are exact, so no
 * value depends on the tree's shape. Entries mostly leave oldest first, so nodes are never joined:
 * one goes when it is empty. NULL is the empty timeline, and a timeline always has the same
 * `needs`. */
#ifndef CATENC_HISTORY_STREAM_TIMELINE_H
#define CATENC_HISTORY_STREAM_TIMELINE_H

#include "base/arena.h"
#include "history/summary.h"

/* No two entries of a timeline have one `order`. An odd one marks an entry that takes away. */
typedef struct {
    moment time;
    uint64_t order;
} place;

typedef struct timeline timeline;

/* A pointer to one holds only until its timeline changes. */
typedef struct {
    place at;
    union {
        double number;
        struct event *event; /* where there is no measure */
        timeline *child;     /* in a branch, whose `at` is a lower bound on its entries */
    };
} entry;

/* The memory of many timelines. Starts as {0}. */
typedef struct {
    arena memory;
    size_t tallest; /* the most levels of branches that any has had */
} forest;

static inline bool lies_before(place first, place second) {
    if (first.time.whole != second.time.whole)
        return first.time.whole < second.time.whole;
    return first.time.rest != second.time.rest ? first.time.rest < second.time.rest
                                               : first.order < second.order;
}

/* The place before all entries of a time, and the one after them. */
static inline place start_of(moment time) {
    return (place){time, 0};
}

static inline place end_of(moment time) {
    return (place){time, UINT64_MAX};
}

/* The entry alone. */
ALWAYS_INLINE void summary_of_entry(summary *own, const entry *one, unsigned needs) {
    const int sign = one->at.order & 1 ? -1 : 1;
    const bool has_number = needs & (NEEDS_SUMS | NEEDS_LEAST | NEEDS_GREATEST);
    summary_of_event(own, needs, one->at.time, has_number ? sign * one->number : 0);
    own->count = sign;
}

/* What a node takes up in an arena. An insertion needs room for `tallest` + 2 of them. */
size_t ce_timeline_node_size(unsigned needs);
void ce_timeline_insert(forest *trees, timeline **root, entry added, unsigned needs);
/* There must be an entry at the place. Returns it. */
entry ce_timeline_remove(forest *trees, timeline **root, place at, unsigned needs);

/* Adds the entries from `from` up to, but without, `to`. They must be later than any in `total`. */
void ce_timeline_sum(const timeline *root, place from, place to, unsigned needs, summary *total);

/* The nearest entry strictly on that side of a place, or NULL. */
const entry *ce_timeline_before(const timeline *root, place at);
const entry *ce_timeline_after(const timeline *root, place at);
const entry *ce_timeline_first(const timeline *root);

#endif
