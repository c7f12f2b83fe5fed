/* When labels that came after their events start and stop counting, in a window of the log.
 *
 * A heap does not know its order or its room: its window does. */
#ifndef CATENC_HISTORY_LOG_LABEL_CHANGES_H
#define CATENC_HISTORY_LOG_LABEL_CHANGES_H

#include "history/clock.h"

typedef struct {
    moment time; /* it holds for every question strictly after this */
    double label;
    uint32_t id;
    int32_t sign; /* 1 or -1 */
} label_change;

/* A binary heap. */
typedef struct {
    label_change *items;
    size_t count;
} change_heap;

typedef enum { EARLIEST_FIRST, LATEST_FIRST } heap_order;

/* There must be room. */
void ce_heap_push(change_heap *heap, heap_order order, label_change change);
label_change ce_heap_pop(change_heap *heap, heap_order order);

/* By time first, so that a sorted list is a heap with the earliest on top. */
int ce_compare_changes(const void *first, const void *second);
void ce_heap_sort(change_heap *heap);

#endif
