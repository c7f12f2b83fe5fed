#include "history/stream/timeline.h"

#include <assert.h>

/* A node has room for 1, 3, 7 or at most 15 items. */
enum { WIDEST = 15, EXTREMES = NEEDS_LEAST | NEEDS_GREATEST };

/* An item of a leaf is an entry. One of any other node is a branch: an entry, and then as much of a
 * summary as is needed. Most keys have few events, so a lone leaf grows as it must. */
struct timeline {
    uint32_t count;
    uint32_t capacity;
    uint32_t height; /* 0 for a leaf */
    uint32_t stride;
    _Alignas(summary) char items[];
};

/* The newest entry of a stretch is found by its place, so no branch holds it. */
static unsigned stored(unsigned needs) {
    return needs & ~(unsigned)NEEDS_NEWEST;
}

static uint32_t branch_stride(unsigned needs) {
    return sizeof(entry) + (needs & NEEDS_SQUARES ? offsetof(summary, newest)
                            : needs & NEEDS_SUMS  ? offsetof(summary, squares)
                            : needs & EXTREMES    ? offsetof(summary, sum)
                                                  : _Alignof(summary));
}

ALWAYS_INLINE entry *item_at(const timeline *node, size_t index) {
    return (entry *)(void *)((char *)node->items + index * node->stride);
}

ALWAYS_INLINE summary *total_of(const entry *branch) {
    return (summary *)(void *)(branch + 1);
}

static size_t node_bytes(size_t capacity, size_t stride) {
    return offsetof(timeline, items) + capacity * stride;
}

size_t ce_timeline_node_size(unsigned needs) {
    return ce_arena_size(node_bytes(WIDEST, branch_stride(needs)));
}

static timeline *make_node(forest *trees, uint32_t capacity, uint32_t height, uint32_t stride) {
    timeline *node = ce_arena_take(&trees->memory, node_bytes(capacity, stride));
    *node = (timeline){0, capacity, height, stride};
    return node;
}

static void free_node(forest *trees, timeline *node) {
    ce_arena_give(&trees->memory, node, node_bytes(node->capacity, node->stride));
}

/* How many items lie before a place. New entries come last and old ones leave first, so this looks
 * from the nearer end. */
ALWAYS_INLINE size_t count_before(const timeline *node, place at, bool is_recent) {
    size_t count = is_recent ? node->count : 0;
    while (is_recent && count > 0 && !lies_before(item_at(node, count - 1)->at, at))
        count--;
    while (!is_recent && count < node->count && lies_before(item_at(node, count)->at, at))
        count++;
    return count;
}

/* The branch that would hold the last entry before a place. The first one takes all that is older.
 */
ALWAYS_INLINE size_t branch_before(const timeline *node, place at, bool is_recent) {
    const size_t count = count_before(node, at, is_recent);
    return count - (count > 0);
}

static place just_after(place at) {
    return (place){at.time, at.order + (at.order < UINT64_MAX)};
}

ALWAYS_INLINE void add_items(summary *total, const timeline *node, size_t first, size_t end,
                             unsigned needs) {
    for (size_t i = first; node->height > 0 && i < end; i++)
        summary_add(total, total_of(item_at(node, i)), needs);
    for (size_t i = first; node->height == 0 && i < end; i++) {
        summary own;
        summary_of_entry(&own, item_at(node, i), needs);
        summary_add(total, &own, needs);
    }
}

static void sum_again(entry *branch, unsigned needs) {
    const timeline *child = branch->child;
    memset(total_of(branch), 0, branch_stride(needs) - sizeof *branch);
    add_items(total_of(branch), child, 0, child->count, needs);
}

/* Opens a place for an item. A full node is parted, and `*sibling` is then its later part. */
static entry *open_item(forest *trees, timeline **link, size_t index, bool is_last,
                        timeline **sibling) {
    timeline *node = *link;
    if (node->count == node->capacity && node->capacity < WIDEST) {
        *link = make_node(trees, 2 * node->capacity + 1, node->height, node->stride);
        memcpy((*link)->items, node->items, (size_t)node->count * node->stride);
        (*link)->count = node->count;
        free_node(trees, node);
        node = *link;
    } else if (node->count == WIDEST) {
        /* At the timeline's end, where entries come in order, a node is left full. */
        const uint32_t kept = is_last && index == WIDEST ? WIDEST : (WIDEST + 1) / 2;
        *sibling = make_node(trees, WIDEST, node->height, node->stride);
        (*sibling)->count = WIDEST - kept;
        memcpy((*sibling)->items, item_at(node, kept), (size_t)(WIDEST - kept) * node->stride);
        node->count = kept;
        if (index >= kept) {
            node = *sibling;
            index -= kept;
        }
    }
    memmove(item_at(node, index + 1), item_at(node, index), (node->count++ - index) * node->stride);
    return item_at(node, index);
}

static void set_branch(entry *branch, timeline *child, unsigned needs) {
    *branch = (entry){item_at(child, 0)->at, .child = child};
    sum_again(branch, needs);
}

/* Returns the node's later part, if it had to be parted. */
static timeline *insert_under(forest *trees, timeline **link, const entry *added,
                              const summary *own, bool is_last, unsigned needs) {
    timeline *sibling = NULL;
    if ((*link)->height == 0) {
        *open_item(trees, link, count_before(*link, added->at, true), is_last, &sibling) = *added;
        return sibling;
    }
    const size_t index = branch_before(*link, just_after(added->at), true);
    entry *branch = item_at(*link, index);
    if (lies_before(added->at, branch->at))
        branch->at = added->at;
    timeline *parted = insert_under(trees, &branch->child, added, own,
                                    is_last && index + 1 == (*link)->count, needs);
    if (!parted) {
        summary_add(total_of(branch), own, needs);
        return NULL;
    }
    sum_again(branch, needs);
    set_branch(open_item(trees, link, index + 1, is_last, &sibling), parted, needs);
    return sibling;
}

void ce_timeline_insert(forest *trees, timeline **root, entry added, unsigned needs) {
    needs = stored(needs);
    summary own;
    summary_of_entry(&own, &added, needs);
    if (!*root)
        *root = make_node(trees, 1, 0, sizeof(entry));
    timeline *parted = insert_under(trees, root, &added, &own, true, needs);
    if (!parted)
        return;
    timeline *top = make_node(trees, 3, parted->height + 1, branch_stride(needs));
    top->count = 2;
    set_branch(item_at(top, 0), *root, needs);
    set_branch(item_at(top, 1), parted, needs);
    trees->tallest = MAX(trees->tallest, top->height);
    *root = top;
}

/* `after` is just after the entry's place. Sets `*link` to NULL if that was the node's last. */
static entry remove_under(forest *trees, timeline **link, place after, unsigned needs,
                          summary *own) {
    timeline *node = *link;
    const size_t index = branch_before(node, after, false);
    entry *item = item_at(node, index);
    const entry removed =
        node->height == 0 ? *item : remove_under(trees, &item->child, after, needs, own);
    if (node->height == 0)
        summary_of_entry(own, &removed, needs);
    if (node->height > 0 && item->child) {
        /* An extreme cannot be taken away, so losing one means looking at the rest again. */
        if (needs & EXTREMES &&
            (own->least == total_of(item)->least || own->least == total_of(item)->greatest))
            sum_again(item, needs);
        else
            summary_subtract(total_of(item), own, needs);
    } else if (--node->count > 0) {
        memmove(item, item_at(node, index + 1), (node->count - index) * node->stride);
    } else {
        free_node(trees, node);
        *link = NULL;
    }
    return removed;
}

entry ce_timeline_remove(forest *trees, timeline **root, place at, unsigned needs) {
    summary own;
    assert(*root);
    const entry removed = remove_under(trees, root, just_after(at), stored(needs), &own);
    assert(!lies_before(removed.at, at) && !lies_before(at, removed.at));
    while (*root && (*root)->height > 0 && (*root)->count == 1) {
        timeline *top = *root;
        *root = item_at(top, 0)->child;
        free_node(trees, top);
    }
    return removed;
}

/* Each goes down one edge of a stretch, and adds what lies wholly on its inner side. */
ALWAYS_INLINE void add_from(summary *total, const timeline *node, place from, unsigned needs) {
    for (;; node = item_at(node, branch_before(node, from, false))->child) {
        const size_t first = count_before(node, from, false);
        add_items(total, node, first, node->count, needs);
        if (node->height == 0 || first == 0)
            return;
    }
}

ALWAYS_INLINE void add_up_to(summary *total, const timeline *node, place to, unsigned needs) {
    while (node->height > 0) {
        const size_t last = branch_before(node, to, true);
        add_items(total, node, 0, last, needs);
        node = item_at(node, last)->child;
    }
    add_items(total, node, 0, count_before(node, to, true), needs);
}

ALWAYS_INLINE void add_stretch(summary *total, const timeline *node, place from, place to,
                               unsigned needs) {
    for (;;) {
        const size_t first = count_before(node, from, false);
        const size_t end = count_before(node, to, true);
        if (node->height == 0) {
            add_items(total, node, first, end, needs);
            return;
        }
        if (end == 0)
            return;
        if (first < end) {
            if (first > 0)
                add_from(total, item_at(node, first - 1)->child, from, needs);
            add_items(total, node, first, end - 1, needs);
            add_up_to(total, item_at(node, end - 1)->child, to, needs);
            return;
        }
        node = item_at(node, end - 1)->child;
    }
}

void ce_timeline_sum(const timeline *root, place from, place to, unsigned needs, summary *total) {
    if (!root)
        return;
    const int64_t count = total->count;
    /* The commonest needs get code of their own. */
    if (stored(needs) == 0)
        add_stretch(total, root, from, to, 0);
    else if (stored(needs) == NEEDS_SUMS)
        add_stretch(total, root, from, to, NEEDS_SUMS);
    else
        add_stretch(total, root, from, to, stored(needs));
    const entry *newest =
        needs & NEEDS_NEWEST && total->count > count ? ce_timeline_before(root, to) : NULL;
    if (newest) {
        total->last = newest->number;
        total->newest = newest->at.time;
    }
}

/* A bound may be older than its branch's entries, so the search may have to go on in the next. */
const entry *ce_timeline_before(const timeline *root, place at) {
    for (size_t count = root ? count_before(root, at, true) : 0; count > 0; count--) {
        const entry *item = item_at(root, count - 1);
        const entry *found = root->height == 0 ? item : ce_timeline_before(item->child, at);
        if (found)
            return found;
    }
    return NULL;
}

const entry *ce_timeline_after(const timeline *root, place at) {
    if (!root)
        return NULL;
    const size_t count = count_before(root, just_after(at), true);
    if (root->height == 0)
        return count < root->count ? item_at(root, count) : NULL;
    const entry *found = count > 0 ? ce_timeline_after(item_at(root, count - 1)->child, at) : NULL;
    return found || count == root->count ? found : ce_timeline_first(item_at(root, count)->child);
}

const entry *ce_timeline_first(const timeline *root) {
    while (root && root->height > 0)
        root = item_at(root, 0)->child;
    return root ? item_at(root, 0) : NULL;
}
