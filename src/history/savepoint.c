#include "history/savepoint.h"

#include "history/history.h"

typedef struct {
    change_heap held; /* a plain list */
    int64_t unseen;
    int64_t missing;
} window_mark;

struct history_mark {
    size_t recorded;
    window_mark windows[];
};

void ce_history_drop_mark(catenc_history *history) {
    if (!history->mark)
        return;
    for (size_t i = 0; i < history->plan->feature_count; i++)
        ce_release(history->mark->windows[i].held.items);
    ce_release(history->mark);
    history->mark = NULL;
    if (history->stream)
        ce_stream_commit(history->stream);
}

catenc_status ce_history_mark(catenc_history *history, catenc_error *error) {
    const size_t count = history->plan->feature_count;
    ce_history_drop_mark(history);
    if (!history->is_holding)
        return CATENC_OK;
    struct history_mark *mark = ce_allocate(1, sizeof *mark + count * sizeof(window_mark));
    if (!mark)
        return FAIL_MEMORY(error);
    *mark = (struct history_mark){history->recorded};
    history->mark = mark;
    for (size_t i = 0; i < count; i++) {
        const window *own = &history->windows[i];
        mark->windows[i] = (window_mark){{NULL, own->held_changes}, own->unseen, own->missing};
        if (own->held_changes == 0)
            continue;
        mark->windows[i].held.items = ce_duplicate(own->coming.items + own->coming.count,
                                                   own->held_changes, sizeof(label_change));
        if (!mark->windows[i].held.items) {
            ce_history_drop_mark(history);
            return FAIL_MEMORY(error);
        }
    }
    return CATENC_OK;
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

void ce_history_take_back(catenc_history *history) {
    const struct history_mark *mark = history->mark;
    if (mark && !history->is_holding) {
        history->recorded = mark->recorded;
        history->progress = history->before;
        const bool has_stream = history->stream != NULL;
        if (has_stream)
            ce_stream_take_back(history);
        for (size_t i = 0; i < history->plan->feature_count; i++) {
            window *own = &history->windows[i];
            if (!has_stream) {
                ce_window_rewind(history, own);
                remove_changes(&own->coming, mark->windows[i].held);
            }
            if (history->recorded > 0)
                ce_window_slide(history, own, newest_time(history));
            own->unseen = mark->windows[i].unseen;
            own->missing = mark->windows[i].missing;
        }
        history->is_holding = true; /* so that their keys go too */
    }
    catenc_history_discard(history);
}
