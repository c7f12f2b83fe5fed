#include "dictionary/lookup.h"

#include <assert.h>

#include "base/parallel.h"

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

/* A cache is tried once the rule changes so many rows of a block, in a column long enough. */
enum { WORTH_A_CACHE = KEY_BLOCK / 32, FEWEST_CACHED_ROWS = 4 * KEY_BLOCK };
enum { MOST_SPELLINGS = 128 * 1024, MOST_SPELLING_BYTES = 4 << 20 };

void ce_spelling_cache_clear(spelling_cache *cache) {
    ce_dictionary_free(cache->spellings);
    ce_release(cache->ids);
    *cache = (spelling_cache){0};
}

static bool is_full(const spelling_cache *cache) {
    return cache->spellings && (cache->spellings->size >= MOST_SPELLINGS ||
                                cache->spellings->arena_length >= MOST_SPELLING_BYTES);
}

/* A full cache is kept in use only while it spares more rows the rule than the dictionary did. */
static bool is_in_use(const lookup *search, const spelling_cache *cache) {
    return cache && cache->dictionary_misses >= WORTH_A_CACHE &&
           search->source->rows >= FEWEST_CACHED_ROWS &&
           (!is_full(cache) || cache->own_misses < cache->dictionary_misses);
}

/* A mean over the last few blocks. */
static void note_misses(uint32_t *lately, size_t count) {
    *lately = (uint32_t)(3 * (size_t)*lately + count) / 4;
}

/* The analyser cannot tell that a list is filled up to its count. */
// NOLINTBEGIN(clang-analyzer-core.uninitialized.*)

/* Finds the canonical keys of the picked rows, and leaves them in `left`. */
static catenc_status find_by_rule(const lookup *search, const dictionary *index, size_t first,
                                  const row_list *picks, uint32_t *ids, unsettled_rows *left,
                                  catenc_error *error) {
    key keys[KEY_BLOCK];
    uint32_t places[KEY_BLOCK];
    uint32_t found[KEY_BLOCK];
    row_list longs;
    row_list absent;
    ce_column_pick_keys(search->source, first, picks->rows, picks->count, search->exact, keys,
                        left->room.printed);
    TRY(ce_check_key_lengths(search, keys, first, picks->rows, picks->count, error));
    ce_list_long_keys(keys, picks->count, &longs);
    ce_dictionary_probe(index, keys, picks->count, &longs, places, found, &absent);
    for (size_t i = 0; has_second_chance(search->chance) && i < absent.count; i++) {
        const uint32_t at = absent.rows[i];
        found[at] = ce_second_chance(search->chance, index, &keys[at]);
        places[at] = slot_hash(index->seeds, keys[at].word, keys[at].tail) >> index->shift;
    }
    for (size_t i = 0; i < picks->count; i++) {
        const uint32_t row = picks->rows[i];
        left->room.keys[row] = keys[i];
        left->places[row] = places[i];
        ids[row] = found[i];
    }
    return CATENC_OK;
}

static void keep_absent(const uint32_t *ids, row_list *listed) {
    size_t kept = 0;
    for (size_t i = 0, count = listed->count; i < count; i++) {
        listed->rows[kept] = listed->rows[i];
        kept += ids[listed->rows[i]] == NO_ID;
    }
    listed->count = kept;
}

static catenc_status find_by_code(const lookup *search, const dictionary *index, size_t first,
                                  column_run run, uint32_t *ids, unsettled_rows *left,
                                  catenc_error *error) {
    ce_codes_gather(&search->codes, run, ids);
    uint32_t all = 0; /* only NO_ID has the top bit */
    for (size_t row = 0; search->adds && row < run.count; row++)
        all |= ids[row];
    size_t listed = 0;
    const uint32_t count = all >> 31 ? (uint32_t)run.count : 0;
#pragma GCC unroll 8
    for (uint32_t row = 0; row < count; row++) {
        left->rows.rows[listed] = row;
        listed += ids[row] >> 31;
    }
    left->rows.count = listed;
    return listed ? find_by_rule(search, index, first, &left->rows, ids, left, error) : CATENC_OK;
}

static catenc_status find_in_dictionary(const lookup *search, const dictionary *index,
                                        spelling_cache *cache, size_t first, size_t count,
                                        const row_list *longs, uint32_t *ids, unsettled_rows *left,
                                        catenc_error *error) {
    key *keys = left->room.keys;
    ce_dictionary_probe(index, keys, count, longs, left->places, ids, &left->rows);
    row_list unsure;
    uint32_t tails[KEY_BLOCK];
    size_t listed = 0;
    for (size_t i = 0; i < left->rows.count; i++) {
        const uint32_t row = left->rows.rows[i];
        unsure.rows[listed] = row;
        tails[listed] = keys[row].tail;
        listed += has_second_chance(search->chance) || may_be_changed(search->source, &keys[row]);
    }
    unsure.count = listed;
    if (unsure.count > 0) {
        TRY(find_by_rule(search, index, first, &unsure, ids, left, error));
        keep_absent(ids, &left->rows);
    }
    size_t changed = 0; /* a tail holds the form, and the length or the hash */
    for (size_t i = 0; i < unsure.count; i++)
        changed += keys[unsure.rows[i]].tail != tails[i];
    if (cache)
        note_misses(&cache->dictionary_misses, changed);
    return CATENC_OK;
}

/* A key that is about to be added has no id yet, so its spelling waits for its next row. */
static catenc_status remember(const lookup *search, const dictionary *index, spelling_cache *cache,
                              miss *missed, size_t count, const uint32_t *ids,
                              const unsettled_rows *left, catenc_error *error) {
    uint32_t own_ids[KEY_BLOCK];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        missed[kept] = missed[i];
        kept += (ids[missed[i].row] != NO_ID || !search->adds) &&
                missed[i].value.tail != TAIL_UNREAD && missed[i].value.length <= UINT16_MAX;
    }
    RESERVE_UNSET(cache->ids, cache->spellings->size + kept, error);
    TRY(ce_dictionary_add_misses(cache->spellings, missed, kept, cache->spellings->mask, own_ids,
                                 error));
    for (const miss *next = missed; next < missed + kept; next++)
        cache->ids[own_ids[next->row]] =
            MIN(ids[next->row], unseen_id(index) + key_is_missing(left->room.keys[next->row]));
    return CATENC_OK;
}

static catenc_status find_in_cache(const lookup *search, const dictionary *index,
                                   spelling_cache *cache, size_t first, size_t count,
                                   const row_list *longs, uint32_t *ids, unsettled_rows *left,
                                   catenc_error *error) {
    if (!cache->spellings)
        TRY(ce_dictionary_create(&cache->spellings, error));
    ce_dictionary_probe(cache->spellings, left->room.keys, count, longs, left->places, ids,
                        &left->rows);
    const uint32_t *known = cache->ids;
    const uint32_t size = cache->spellings->size;
    for (size_t row = 0; size > 0 && row < count; row++)
        ids[row] = known[MIN(ids[row], size - 1)]; /* the absent rows are written again below */
    const size_t absent = left->rows.count;
    note_misses(&cache->own_misses, absent);
    if (absent == 0)
        return CATENC_OK;
    miss missed[KEY_BLOCK];
    for (size_t i = 0; i < absent; i++) {
        const uint32_t row = left->rows.rows[i];
        missed[i] = (miss){left->room.keys[row], row, left->places[row]};
    }
    TRY(find_by_rule(search, index, first, &left->rows, ids, left, error));
    keep_absent(ids, &left->rows);
    return is_full(cache) ? CATENC_OK
                          : remember(search, index, cache, missed, absent, ids, left, error);
}

catenc_status ce_lookup_block(const lookup *search, const dictionary *index, spelling_cache *cache,
                              size_t first, column_run run, uint32_t *ids, unsettled_rows *left,
                              catenc_error *error) {
    if (run.chunk->values && run.chunk->type != TYPE_FIXED_TEXT)
        prefetch_stream(run_values(run), run.count * run.chunk->width);
    if (search->adds)
        prefetch_stream(ids, run.count * sizeof *ids);
    if (search->codes.ids)
        return find_by_code(search, index, first, run, ids, left, error);
    row_list longs;
    ce_read_spellings(run, index->uses_avx2, &left->room, &longs);
    if (index->integers.count > 0 && column_is_text(run.chunk))
        ce_read_digits(left->room.keys, run.count, index->uses_avx2);
    return (is_in_use(search, cache) ? find_in_cache : find_in_dictionary)(
        search, index, cache, first, run.count, &longs, ids, left, error);
}

catenc_status ce_lookup_find(const lookup *search, const dictionary *index, spelling_cache *cache,
                             size_t first, size_t count, uint32_t *ids, catenc_error *error) {
    assert(first + count <= search->source->rows);
    const uint32_t unseen = unseen_id(index);
    unsettled_rows left;
    column_run run;
    for (size_t done = 0; done < count; done += run.count) {
        run = column_run_at(search->source, first + done, MIN(KEY_BLOCK, count - done));
        TRY(ce_lookup_block(search, index, cache, first + done, run, ids + done, &left, error));
        for (const uint32_t *row = left.rows.rows; row < left.rows.rows + left.rows.count; row++)
            ids[done + *row] = unseen + key_is_missing(left.room.keys[*row]);
    }
    return CATENC_OK;
}

// NOLINTEND(clang-analyzer-core.uninitialized.*)

enum { TASK_LEVELS = 8192 };

typedef struct {
    lookup search;
    const dictionary *index;
    uint32_t *ids;
} level_search;

static catenc_status levels_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker;
    const level_search *job = context;
    const size_t first = task * TASK_LEVELS;
    return ce_lookup_find(&job->search, job->index, NULL, first,
                          MIN(TASK_LEVELS, job->search.source->rows - first), job->ids + first,
                          error);
}

static catenc_status find_levels(const lookup *search, const dictionary *index, int threads) {
    const column *source = search->source;
    const column *chunks = column_chunks(source);
    for (size_t i = 0; i < column_chunk_count(source); i++) {
        const column *levels = chunks[i].levels;
        level_search job = {{.source = levels, .exact = search->exact, .chance = search->chance},
                            index,
                            search->codes.ids + levels->start};
        if (i == 0 || levels != chunks[i - 1].levels)
            TRY(ce_parallel_for(ce_threads_for(threads, 4 * levels->rows),
                                (levels->rows + TASK_LEVELS - 1) / TASK_LEVELS, levels_task, &job,
                                NULL));
    }
    return CATENC_OK;
}

catenc_status ce_lookup_prepare(lookup *search, const dictionary *index, int threads,
                                catenc_error *error) {
    const column *source = search->source;
    /* A table of integers knows nothing of second chances. */
    const dictionary *missing_keys = search->chance.missing_keys;
    const bool may_mislead =
        (missing_keys && missing_keys->integers.count > 0) ||
        (search->chance.twins == TWINS_BOOLEANS && !holds_only_integers(index));
    if (!source->levels)
        return may_mislead ? CATENC_OK
                           : ce_codes_of_integers(&search->codes, source, index, source->rows,
                                                  unseen_id(index), error);
    if (levels_span(source) > source->rows)
        return CATENC_OK;
    TRY(ce_codes_start(&search->codes, levels_span(source), id_of_missing(index), error));
    /* A level past the limit is an error only if a row uses it, which going by rows finds out. */
    if (find_levels(search, index, threads) != CATENC_OK) {
        ce_release(search->codes.ids);
        search->codes.ids = NULL;
    }
    return CATENC_OK;
}
