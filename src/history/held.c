#include "history/held.h"

catenc_status ce_refuse_while_holding(const catenc_history *history, catenc_error *error) {
    if (history->is_holding)
        return FAIL(error, CATENC_BAD_USAGE,
                    "the history holds rows for another call; make that call, or discard them");
    return CATENC_OK;
}

void ce_drop_held_keys(const catenc_history *history) {
    for (size_t i = 0; i < history->plan->vocabulary_count; i++)
        ce_dictionary_truncate(history->dictionaries[i], history->old_sizes[i]);
}

void ce_release_held(catenc_history *history) {
    const size_t rows = history->held + history->question_count;
    history->held = history->question_count = 0;
    history->is_holding = history->is_serving = false;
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
