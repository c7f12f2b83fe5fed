#include "tally/unit_pairs.h"

#include <assert.h>

catenc_status ce_list_pairs(const uint32_t *keys, const uint32_t *units, size_t rows,
                            pair_list *waiting, catenc_error *error) {
    assert(!waiting->pairs);
    unit_pair *pairs;
    ALLOCATE_UNSET(pairs, rows, error);
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        prefetch_past(pairs + count, STREAM_AHEAD);
        pairs[count] = (unit_pair){keys[row], units[row]};
        count += keys[row] != NO_ID; /* the next row writes over one of weight 0 */
    }
    *waiting = (pair_list){pairs, count};
    return CATENC_OK;
}

catenc_status ce_enter_pairs(catenc_tally *tally, catenc_error *error) {
    for (size_t index = 0; index < tally->plan->vocabulary_count; index++) {
        pair_list *waiting = &tally->vocabularies[index].waiting;
        if (!waiting->pairs)
            continue;
        TRY(ce_dictionary_own(&tally->dictionaries[index], error));
        for (size_t first = 0; first < waiting->count; first += KEY_BLOCK) {
            const size_t count = MIN(KEY_BLOCK, waiting->count - first);
            key keys[KEY_BLOCK];
            uint32_t ids[KEY_BLOCK];
            /* Two ids side by side are the very bytes of their tuple's key. */
            for (size_t i = 0; i < count; i++)
                keys[i] = inline_key(load64(&waiting->pairs[first + i]), 0, sizeof(unit_pair));
            TRY(ce_dictionary_add_block(tally->dictionaries[index], keys, count, ids, error));
        }
        ce_release(waiting->pairs);
        *waiting = (pair_list){0};
    }
    return CATENC_OK;
}

catenc_status ce_copy_entering_pairs(const catenc_tally *tally, catenc_tally **copy,
                                     catenc_error *error) {
    bool any_wait = false;
    for (size_t index = 0; index < tally->plan->vocabulary_count; index++)
        any_wait |= tally->vocabularies[index].waiting.pairs != NULL;
    *copy = NULL;
    if (!any_wait)
        return CATENC_OK;
    TRY(catenc_tally_copy(tally, copy, error));
    return ce_enter_pairs(*copy, error);
}
