#include "history/log/label_changes.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static bool goes_above(heap_order order, const label_change *first, const label_change *second) {
    return order == EARLIEST_FIRST ? is_before(first->time, second->time)
                                   : is_before(second->time, first->time);
}

void ce_heap_push(change_heap *heap, heap_order order, label_change change) {
    size_t at = heap->count++;
    for (; at > 0 && goes_above(order, &change, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = change;
}

label_change ce_heap_pop(change_heap *heap, heap_order order) {
    assert(heap->count > 0);
    label_change *items = heap->items;
    const label_change top = items[0];
    const label_change last = items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && goes_above(order, &items[child + 1], &items[child]);
        if (!goes_above(order, &items[child], &last))
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return top;
}

int ce_compare_changes(const void *first, const void *second) {
    _Static_assert(sizeof(label_change) == 4 * sizeof(int64_t), "a change has no padding");
    const int by_time =
        goes_above(LATEST_FIRST, first, second) - goes_above(EARLIEST_FIRST, first, second);
    return by_time != 0 ? by_time : memcmp(first, second, sizeof(label_change));
}

void ce_heap_sort(change_heap *heap) {
    if (heap->count > 1)
        qsort(heap->items, heap->count, sizeof(label_change), ce_compare_changes);
}
