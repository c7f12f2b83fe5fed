/* Entries in time order, of which any stretch can be summed up in logarithmic time.
 *
 * It is a treap: a search tree by place, and a heap by a hash of each entry's address, which keeps
 * it shallow whatever the times. An entry holds the summary of its subtree. Summaries are exact, so
 * no value depends on the tree's shape. NULL is the empty timeline; the caller owns the entries. */
#ifndef CATENC_HISTORY_STREAM_TIMELINE_H
#define CATENC_HISTORY_STREAM_TIMELINE_H

#include "history/summary.h"

/* No two entries of a timeline have one `order`. An odd `order` marks an entry that takes away. */
typedef struct {
    moment time;
    uint64_t order;
} place;

typedef struct entry {
    struct entry *sides[2]; /* the earlier entries, and the later ones */
    place at;
    union {
        double number;
        struct event *event; /* where there is no measure */
    };
    summary total; /* only entry_bytes are there */
} entry;

static inline size_t entry_bytes(unsigned needs) {
    return offsetof(entry, total) + (needs & NEEDS_SQUARES ? offsetof(summary, newest)
                                     : needs & NEEDS_SUMS  ? offsetof(summary, squares)
                                     : needs & (NEEDS_LEAST | NEEDS_GREATEST)
                                         ? offsetof(summary, last)
                                         : offsetof(summary, least));
}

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
ALWAYS_INLINE void summary_of_entry(summary *own, const entry *node, unsigned needs) {
    const int sign = node->at.order & 1 ? -1 : 1;
    const bool has_number = needs & (NEEDS_SUMS | NEEDS_LEAST | NEEDS_GREATEST);
    summary_of_event(own, needs, node->at.time, has_number ? sign * node->number : 0);
    own->count = sign;
}

/* `added` is zeros but for its place and its number. A timeline always has the same `needs`. */
void ce_timeline_insert(entry **root, entry *added, unsigned needs);
/* There must be an entry at the place. Returns it. */
entry *ce_timeline_remove(entry **root, place at, unsigned needs);

/* Adds the entries from `from` up to, but without, `to`. They must be later than any in `total`. */
void ce_timeline_sum(const entry *root, place from, place to, unsigned needs, summary *total);

/* The nearest entry strictly on that side of a place, or NULL. */
const entry *ce_timeline_before(const entry *root, place at);
const entry *ce_timeline_after(const entry *root, place at);

static inline const entry *timeline_first(const entry *root) {
    while (root && root->sides[0])
        root = root->sides[0];
    return root;
}

#endif
