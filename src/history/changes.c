#include "history/changes.h"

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
