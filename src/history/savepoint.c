#include "history/savepoint.h"

#include "history/held.h"
#include "history/log/window.h"
#include "history/stream/entries.h"

typedef struct {
    change_heap held; /* a plain list */
    int64_t unseen;
    int64_t missing;
} window_savepoint;

struct history_savepoint {
    size_t recorded;
    window_savepoint windows[];
};

void ce_history_savepoint_drop(catenc_history *history) {
    if (!history->savepoint)
        return;
    for (size_t i = 0; i < history->plan->feature_count; i++)
        ce_release(history->savepoint->windows[i].held.items);
    ce_release(history->savepoint);
    history->savepoint = NULL;
    if (history->stream)
        ce_stream_commit(history->stream);
}

catenc_status ce_history_savepoint_set(catenc_history *history, catenc_error *error) {
    const size_t count = history->plan->feature_count;
    ce_history_savepoint_drop(history);
    if (!history->is_holding)
        return CATENC_OK;
    struct history_savepoint *point =
        ce_allocate(1, sizeof *point + count * sizeof(window_savepoint));
    if (!point)
        return FAIL_MEMORY(error);
    *point = (struct history_savepoint){history->recorded};
    history->savepoint = point;
    for (size_t i = 0; i < count; i++) {
        const window *own = &history->windows[i];
        point->windows[i] =
            (window_savepoint){{NULL, own->held_changes}, own->unseen, own->missing};
        if (own->held_changes == 0)
            continue;
        point->windows[i].held.items = ce_duplicate(own->coming.items + own->coming.count,
                                                    own->held_changes, sizeof(label_change));
        if (!point->windows[i].held.items) {
            ce_history_savepoint_drop(history);
            return FAIL_MEMORY(error);
        }
    }
    return CATENC_OK;
}

void catenc_history_discard(catenc_history *history) {
    if (!history->is_holding)
        return;
    ce_history_savepoint_drop(history);
    ce_drop_held_keys(history);
    ce_dictionary_truncate(history->classes, history->old_sizes[history->plan->vocabulary_count]);
    for (size_t i = 0; i < history->plan->feature_count; i++)
        history->windows[i].held_changes = 0;
    history->progress = history->before;
    ce_release_held(history);
}

/* Equal changes can stand for each other, so any one of them will do. */
static void remove_changes(change_heap *coming, change_heap unwanted) {
    const size_t count = coming->count;
    ce_heap_sort(coming);
    ce_heap_sort(&unwanted);
    coming->count = 0;
    for (size_t i = 0, next = 0; i < count; i++)
        if (next < unwanted.count &&
            ce_compare_changes(&coming->items[i], &unwanted.items[next]) == 0)
            next++;
        else
            ce_heap_push(coming, EARLIEST_FIRST, coming->items[i]);
}

void ce_history_savepoint_restore(catenc_history *history) {
    const struct history_savepoint *point = history->savepoint;
    if (point && !history->is_holding) {
        history->recorded = point->recorded;
        history->progress = history->before;
        const bool has_stream = history->stream != NULL;
        if (has_stream)
            ce_stream_take_back(history);
        for (size_t i = 0; i < history->plan->feature_count; i++) {
            window *own = &history->windows[i];
            if (!has_stream) {
                ce_window_rewind(history, own);
                remove_changes(&own->coming, point->windows[i].held);
            }
            if (history->recorded > 0)
                ce_window_slide(history, own, newest_time(history));
            own->unseen = point->windows[i].unseen;
            own->missing = point->windows[i].missing;
        }
        history->is_holding = true; /* so that their keys go too */
    }
    catenc_history_discard(history);
}
