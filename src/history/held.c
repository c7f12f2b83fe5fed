#include "history/held.h"

#include <assert.h>

catenc_status ce_refuse_while_holding(const catenc_history *history, catenc_error *error) {
    if (history->is_holding)
        return FAIL(error, CATENC_BAD_USAGE,
                    "the history holds rows for another call; make that call, or discard them");
    return CATENC_OK;
}

bool ce_history_is_at_rest(const catenc_history *history) {
    bool holds = !history->is_holding && history->held == 0 && history->question_count == 0 &&
                 (history->recorded > 0) == (history->progress.has_events && !history->stream);
    for (size_t i = 0; i < history->plan->feature_count; i++) {
        const window *own = &history->windows[i];
        holds &= own->begin <= own->end && own->end <= history->recorded && own->held_changes == 0;
    }
    return holds;
}

void ce_drop_held_keys(const catenc_history *history) {
    for (size_t i = 0; i < history->plan->vocabulary_count; i++)
        ce_dictionary_truncate(history->dictionaries[i], history->old_sizes[i]);
}

void ce_release_held(catenc_history *history) {
    const size_t rows = history->held + history->question_count;
    history->held = history->question_count = 0;
    history->is_holding = history->is_serving = false;
    assert(ce_history_is_at_rest(history));
    if (rows <= TILE_ROWS)
        return;
    ce_events_keep(&history->questions, 0, 1);
    if (!history->stream)
        return;
    ce_events_keep(&history->log, 0, 0);
    for (size_t i = 0; i < history->plan->vocabulary_count; i++) {
        /* It is empty but large. Without the memory for a small one, it simply stays. */
        dictionary *small;
        if (ce_dictionary_create(&small, NULL) == CATENC_OK) {
            ce_dictionary_free(history->dictionaries[i]);
            history->dictionaries[i] = small;
        }
    }
}
