#include "history/stream/timeline.h"

enum { EXTREMES = NEEDS_LEAST | NEEDS_GREATEST };

/* The newest entry of a stretch is found by its place, so no total holds it. */
static unsigned stored(unsigned needs) {
    return needs & ~(unsigned)NEEDS_NEWEST;
}

static bool goes_above(const entry *one, const entry *other) {
    return mix64((uintptr_t)one) > mix64((uintptr_t)other);
}

ALWAYS_INLINE void add_entry(summary *total, const entry *node, unsigned needs) {
    summary own;
    summary_of_entry(&own, node, needs);
    summary_add(total, &own, needs);
}

ALWAYS_INLINE void add_subtree(summary *total, const entry *node, unsigned needs) {
    if (node)
        summary_add(total, &node->total, needs);
}

static void sum_again(entry *node, unsigned needs) {
    memset(&node->total, 0, entry_bytes(needs) - offsetof(entry, total));
    add_entry(&node->total, node, needs);
    add_subtree(&node->total, node->sides[0], needs);
    add_subtree(&node->total, node->sides[1], needs);
}

/* Parts a tree into the entries before a place and the others. */
static void split(entry *node, place at, entry **sides[2], unsigned needs) {
    if (!node) {
        *sides[0] = *sides[1] = NULL;
        return;
    }
    const bool is_later = !lies_before(node->at, at);
    *sides[is_later] = node;
    sides[is_later] = &node->sides[!is_later];
    split(node->sides[!is_later], at, sides, needs);
    sum_again(node, needs);
}

static entry *join(entry *earlier, entry *later, unsigned needs) {
    if (!earlier || !later)
        return earlier ? earlier : later;
    entry *top = goes_above(earlier, later) ? earlier : later;
    if (top == earlier)
        top->sides[1] = join(top->sides[1], later, needs);
    else
        top->sides[0] = join(earlier, top->sides[0], needs);
    sum_again(top, needs);
    return top;
}

void ce_timeline_insert(entry **root, entry *added, unsigned needs) {
    needs = stored(needs);
    summary own;
    summary_of_entry(&own, added, needs);
    for (; *root && goes_above(*root, added);
         root = &(*root)->sides[lies_before((*root)->at, added->at)])
        summary_add(&(*root)->total, &own, needs);
    split(*root, added->at, (entry * *[]){&added->sides[0], &added->sides[1]}, needs);
    sum_again(added, needs);
    *root = added;
}

static entry *remove_under(entry **link, place at, unsigned needs, summary *removed) {
    entry *node = *link;
    if (node->at.order == at.order) {
        summary_of_entry(removed, node, needs);
        *link = join(node->sides[0], node->sides[1], needs);
        return node;
    }
    entry *found = remove_under(&node->sides[lies_before(node->at, at)], at, needs, removed);
    if (needs & EXTREMES &&
        (removed->least == node->total.least || removed->least == node->total.greatest))
        sum_again(node, needs);
    else
        summary_subtract(&node->total, removed, needs);
    return found;
}

entry *ce_timeline_remove(entry **root, place at, unsigned needs) {
    summary removed;
    return remove_under(root, at, stored(needs), &removed);
}

void ce_timeline_sum(const entry *root, place from, place to, unsigned needs, summary *total) {
    const unsigned parts = stored(needs);
    while (root && (lies_before(root->at, from) || !lies_before(root->at, to)))
        root = root->sides[lies_before(root->at, from)];
    if (!root)
        return;
    add_entry(total, root, parts);
    for (const entry *node = root->sides[0]; node;) {
        const bool is_in = !lies_before(node->at, from);
        if (is_in) {
            add_entry(total, node, parts);
            add_subtree(total, node->sides[1], parts);
        }
        node = node->sides[!is_in];
    }
    const entry *newest = root;
    for (const entry *node = root->sides[1]; node;) {
        const bool is_in = lies_before(node->at, to);
        if (is_in) {
            add_entry(total, node, parts);
            add_subtree(total, node->sides[0], parts);
            newest = node;
        }
        node = node->sides[is_in];
    }
    total->last = newest->number;
    total->newest = newest->at.time;
}

const entry *ce_timeline_before(const entry *root, place at) {
    const entry *found = NULL;
    for (; root; root = root->sides[found == root])
        found = lies_before(root->at, at) ? root : found;
    return found;
}

const entry *ce_timeline_after(const entry *root, place at) {
    const entry *found = NULL;
    for (; root; root = root->sides[found != root])
        found = lies_before(at, root->at) ? root : found;
    return found;
}
