#include "dictionary/lookup.h"

catenc_status ce_check_key_length(key value, const char *column_name, int64_t row,
                                  catenc_error *error) {
    if (value.length <= MAX_KEY_BYTES)
        return CATENC_OK;
    return FAIL_AT(error, row, CATENC_PAST_LIMIT,
                   "column %s has a key longer than the limit of 1 MiB; shorten it, or use "
                   "another column",
                   ce_quote_name(column_name).text);
}

catenc_status ce_check_key_lengths(const lookup *search, const key *keys, size_t first,
                                   const uint32_t *picks, size_t count, catenc_error *error) {
    for (size_t i = 0; i < count; i++)
        if (keys[i].length > MAX_KEY_BYTES)
            return ce_check_key_length(
                keys[i], search->source->name,
                search->first_row + (int64_t)(first + (picks ? picks[i] : i)), error);
    return CATENC_OK;
}

/* Finds the canonical keys of a block's rows, or of those in `picks`. */
static catenc_status find_by_rule(const lookup *search, const dictionary *index, size_t first,
                                  const uint32_t *picks, size_t count, uint32_t *ids,
                                  catenc_error *error) {
    key_block block;
    uint32_t found[KEY_BLOCK];
    ce_column_read_keys(search->source, first, picks, count, search->exact, &block);
    ce_dictionary_find_block(index, block.keys, count, found);
    const uint32_t unseen = unseen_id(index);
    uint32_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        ids[picks ? picks[i] : i] = MIN(found[i], unseen + key_is_missing(block.keys[i]));
        longest = MAX(longest, block.keys[i].length);
    }
    return longest > MAX_KEY_BYTES
               ? ce_check_key_lengths(search, block.keys, first, picks, count, error)
               : CATENC_OK;
}

static uint32_t null_id(const dictionary *index) {
    return MIN(index->missing_id, unseen_missing_id(index));
}

/* The id of a null index follows those of the levels. */
catenc_status ce_lookup_prepare(lookup *search, const dictionary *index, catenc_error *error) {
    const column *levels = search->source->levels;
    if (!levels || levels->rows > search->source->rows)
        return CATENC_OK;
    RESERVE(search->level_ids, levels->rows + 1, error);
    uint32_t *ids = search->level_ids;
    bool too_long = ce_lookup_find(&(lookup){.source = levels, .exact = search->exact}, index, 0,
                                   levels->rows, ids, NULL) != CATENC_OK;
    search->level_ids[levels->rows] = null_id(index);
    if (too_long) { /* go by rows, which finds out whether any uses that level */
        ce_release(search->level_ids);
        search->level_ids = NULL;
    }
    return CATENC_OK;
}

ALWAYS_INLINE void gather_levels(const lookup *search, size_t width, size_t first, size_t count,
                                 uint32_t *ids) {
    const column source = *search->source;
    for (size_t i = 0; i < count; i++)
        ids[i] = search->level_ids[level_of(&source, first + i, width)];
}

catenc_status ce_lookup_block(const lookup *search, const dictionary *index, size_t first,
                              size_t count, uint32_t *ids, row_list *missed, bool lists_missed,
                              catenc_error *error) {
    row_list unsure;
    if (search->level_ids && search->source->width == 1)
        gather_levels(search, 1, first, count, ids);
    else if (search->level_ids && search->source->width == 4)
        gather_levels(search, 4, first, count, ids);
    else if (search->level_ids)
        gather_levels(search, search->source->width, first, count, ids);
    else if (ce_find_quickly(index, search->source, first, count, ids, missed, &unsure))
        return unsure.count > 0
                   ? find_by_rule(search, index, first, unsure.rows, unsure.count, ids, error)
                   : CATENC_OK;
    else
        TRY(find_by_rule(search, index, first, NULL, count, ids, error));
    const uint32_t size = index->size;
    uint32_t any = 0;
    for (size_t row = 0; lists_missed && row < count; row++)
        any |= ids[row] >= size;
    size_t left = 0;
    for (uint32_t row = 0; any && row < count; row++) {
        missed->rows[left] = row;
        left += ids[row] >= size;
    }
    missed->count = left;
    return CATENC_OK;
}

catenc_status ce_lookup_find(const lookup *search, const dictionary *index, size_t first,
                             size_t count, uint32_t *ids, catenc_error *error) {
    row_list missed;
    for (size_t done = 0; done < count; done += KEY_BLOCK)
        TRY(ce_lookup_block(search, index, first + done, MIN(KEY_BLOCK, count - done), ids + done,
                            &missed, false, error));
    return CATENC_OK;
}
