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

/* Finds the canonical keys of a block's rows, or of those in `picks`. The rows in `missed` count
 * among the picks. */
static catenc_status find_by_rule(const lookup *search, const dictionary *index, size_t first,
                                  const uint32_t *picks, size_t count, uint32_t *ids,
                                  miss_list *missed, catenc_error *error) {
    key_block block;
    ce_column_read_keys(search->source, first, picks, count, search->exact, &block);
    missed->count = ce_dictionary_find_misses(index, block.keys, count, ids, missed->items);
    const uint32_t unseen = unseen_id(index);
    uint32_t longest = 0;
    for (size_t i = 0; i < missed->count; i++) {
        const key *absent = &block.keys[missed->items[i].row];
        ids[missed->items[i].row] = unseen + key_is_missing(*absent);
        longest = MAX(longest, absent->length);
    }
    return longest > MAX_KEY_BYTES
               ? ce_check_key_lengths(search, block.keys, first, picks, count, error)
               : CATENC_OK;
}

/* Looks again for the misses that the key rule may change, and corrects their list. */
static catenc_status settle_unsure(const lookup *search, const dictionary *index, size_t first,
                                   const row_list *unsure, uint32_t *ids, miss_list *missed,
                                   catenc_error *error) {
    uint32_t picks[KEY_BLOCK];
    uint32_t found[KEY_BLOCK];
    miss_list again;
    for (size_t i = 0; i < unsure->count; i++)
        picks[i] = missed->items[unsure->rows[i]].row;
    TRY(find_by_rule(search, index, first, picks, unsure->count, found, &again, error));
    for (size_t i = 0; i < unsure->count; i++)
        ids[picks[i]] = found[i];
    for (const miss *still = again.items; still < again.items + again.count; still++)
        missed->items[unsure->rows[still->row]] =
            (miss){picks[still->row], still->place, still->tail};
    size_t left = 0;
    for (size_t i = 0; i < missed->count; i++) {
        missed->items[left] = missed->items[i];
        left += ids[missed->items[i].row] >= index->size;
    }
    missed->count = left;
    return CATENC_OK;
}

static uint32_t null_id(const dictionary *index) {
    return MIN(index->missing_id, unseen_missing_id(index));
}

/* The id of a null index follows those of the levels. */
catenc_status ce_lookup_prepare(lookup *search, const dictionary *index, catenc_error *error) {
    const column *levels = search->source->levels;
    if (!levels || search->source->chunks || levels->rows > search->source->rows)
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

static void find_by_level(const lookup *search, size_t first, size_t count, uint32_t *ids) {
    if (search->source->width == 1)
        gather_levels(search, 1, first, count, ids);
    else if (search->source->width == 4)
        gather_levels(search, 4, first, count, ids);
    else
        gather_levels(search, search->source->width, first, count, ids);
}

catenc_status ce_lookup_block(const lookup *search, const dictionary *index, size_t first,
                              size_t count, uint32_t *ids, miss_list *missed, catenc_error *error) {
    row_list unsure;
    if (!search->level_ids) {
        if (search->source->chunks ||
            !ce_find_quickly(index, search->source, first, count, ids, missed, &unsure))
            return find_by_rule(search, index, first, NULL, count, ids, missed, error);
        return unsure.count > 0 ? settle_unsure(search, index, first, &unsure, ids, missed, error)
                                : CATENC_OK;
    }
    find_by_level(search, first, count, ids);
    const uint32_t size = index->size;
    uint32_t any = 0;
    for (size_t row = 0; row < count; row++)
        any |= ids[row] >= size;
    size_t left = 0;
    for (uint32_t row = 0; any && row < count; row++) {
        missed->items[left].row = row;
        left += ids[row] >= size;
    }
    missed->count = left;
    return CATENC_OK;
}

catenc_status ce_lookup_find(const lookup *search, const dictionary *index, size_t first,
                             size_t count, uint32_t *ids, catenc_error *error) {
    miss_list missed;
    if (search->level_ids)
        find_by_level(search, first, count, ids);
    for (size_t done = 0; !search->level_ids && done < count; done += KEY_BLOCK)
        TRY(ce_lookup_block(search, index, first + done, MIN(KEY_BLOCK, count - done), ids + done,
                            &missed, error));
    return CATENC_OK;
}
