#include "dictionary/lookup.h"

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

static catenc_status check_lengths(const lookup *search, const key *keys, size_t first,
                                   const uint32_t *picks, size_t count, catenc_error *error) {
    for (size_t i = 0; i < count; i++)
        if (keys[i].length > MAX_KEY_BYTES)
            return ce_check_key_length(
                keys[i], search->source->name,
                search->first_row + (int64_t)(first + (picks ? picks[i] : i)), error);
    return CATENC_OK;
}

/* Returns whether any key was past the limit. */
static bool find_rows(const column *source, bool exact, const dictionary *index, size_t first,
                      size_t count, key_block *block, uint32_t *ids) {
    ce_column_read_keys(source, first, NULL, count, exact, block);
    ce_dictionary_find_block(index, block->keys, count, ids);
    uint32_t any = 0;
    for (size_t i = 0; i < count; i++)
        any |= ids[i];
    if (any != NO_ID)
        return false;
    uint32_t unseen = unseen_id(index);
    bool too_long = false;
    for (size_t i = 0; i < count; i++) {
        ids[i] = MIN(ids[i], unseen + key_is_missing(block->keys[i]));
        too_long |= block->keys[i].length > MAX_KEY_BYTES;
    }
    return too_long;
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
    key_block block;
    bool too_long = false;
    for (size_t first = 0; first < levels->rows; first += KEY_BLOCK)
        too_long |=
            find_rows(levels, search->exact, index, first, MIN(KEY_BLOCK, levels->rows - first),
                      &block, search->level_ids + first);
    search->level_ids[levels->rows] = null_id(index);
    if (too_long) { /* go by rows, which finds out whether any uses that level */
        ce_release(search->level_ids);
        search->level_ids = NULL;
    }
    return CATENC_OK;
}

ALWAYS_INLINE size_t level_of(const column *source, size_t row, size_t width) {
    size_t level = (size_t)load_integer(source->values + (source->offset + row) * width, width,
                                        source->type == TYPE_SIGNED);
    return column_is_null(source, row) ? source->levels->rows : MIN(level, source->levels->rows);
}

ALWAYS_INLINE void gather_levels(const lookup *search, size_t width, size_t first, size_t count,
                                 uint32_t *ids) {
    const column source = *search->source;
    for (size_t i = 0; i < count; i++)
        ids[i] = search->level_ids[level_of(&source, first + i, width)];
}

catenc_status ce_lookup_find(const lookup *search, const dictionary *index, size_t first,
                             size_t count, uint32_t *ids, catenc_error *error) {
    if (search->level_ids) {
        if (search->source->width == 1)
            gather_levels(search, 1, first, count, ids);
        else if (search->source->width == 4)
            gather_levels(search, 4, first, count, ids);
        else
            gather_levels(search, search->source->width, first, count, ids);
        return CATENC_OK;
    }
    key_block block;
    for (size_t done = 0; done < count; done += KEY_BLOCK) {
        size_t size = MIN(KEY_BLOCK, count - done);
        if (find_rows(search->source, search->exact, index, first + done, size, &block, ids + done))
            return check_lengths(search, block.keys, first + done, NULL, size, error);
    }
    return CATENC_OK;
}

/* Adding goes a stretch of rows at a time. All threads look the stretch up in the one table, which
 * nobody is writing; then one thread adds what they missed, in row order. Once the common keys are
 * in, nearly all of the work is in the first step, and no tables have to be merged. */
enum { TASK_ROWS = 16 * 1024, FIRST_STRETCH = 1024, LONGEST_STRETCH = 1024 * 1024 };

typedef struct {
    lookup search;
    dictionary *index;
    const double *weights;
    uint32_t *ids;
    size_t first; /* of the stretch */
    size_t count;
    bool skips_finding;
    uint32_t *misses; /* each task's rows, counted from `first`, at the task's own place */
    uint32_t miss_counts[LONGEST_STRETCH / TASK_ROWS];
} stretch;

static catenc_status find_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker;
    stretch *run = context;
    size_t begin = task * TASK_ROWS;
    size_t end = MIN(begin + TASK_ROWS, run->count);
    uint32_t *ids = run->ids + run->first;
    uint32_t *misses = run->misses + begin;
    uint32_t missed = 0;
    if (run->skips_finding)
        memset(ids + begin, 0xFF, (end - begin) * sizeof *ids);
    else
        TRY(ce_lookup_find(&run->search, run->index, run->first + begin, end - begin, ids + begin,
                           error));
    const uint32_t size = run->index->size;
    const double *weights = run->weights ? run->weights + run->first : NULL;
    for (size_t block = begin; block < end; block += KEY_BLOCK) {
        size_t block_end = MIN(block + KEY_BLOCK, end);
        uint32_t any = weights != NULL;
        for (size_t i = block; i < block_end; i++)
            any |= ids[i] >= size;
        for (size_t i = block; any && i < block_end; i++) {
            bool counts = !weights || weights[i] != 0;
            misses[missed] = (uint32_t)i;
            missed += counts & (ids[i] >= size);
            if (!counts)
                ids[i] = NO_ID;
        }
    }
    run->miss_counts[task] = missed;
    return CATENC_OK;
}

static catenc_status add_misses(stretch *run, const uint32_t *picks, size_t count,
                                catenc_error *error) {
    const column *source = run->search.source;
    key_block block;
    uint32_t added[KEY_BLOCK];
    ce_column_read_keys(source, run->first, picks, count, run->search.exact, &block);
    TRY(check_lengths(&run->search, block.keys, run->first, picks, count, error));
    TRY(ce_dictionary_add_block(run->index, block.keys, count, added, error));
    for (size_t i = 0; i < count; i++)
        run->ids[run->first + picks[i]] = added[i];
    for (size_t i = 0; run->search.level_ids && i < count; i++)
        run->search.level_ids[level_of(source, run->first + picks[i], source->width)] = added[i];
    return CATENC_OK;
}

static catenc_status add_stretch(stretch *run, int threads, catenc_error *error) {
    size_t tasks = (run->count + TASK_ROWS - 1) / TASK_ROWS;
    int finders = run->skips_finding ? 1 : ce_threads_for(threads, run->count);
    TRY(ce_parallel_for(finders, tasks, find_task, run, error));
    for (size_t task = 0; task < tasks; task++) {
        size_t missed = run->miss_counts[task];
        for (size_t done = 0; done < missed; done += KEY_BLOCK)
            TRY(add_misses(run, run->misses + task * TASK_ROWS + done,
                           MIN(KEY_BLOCK, missed - done), error));
    }
    return CATENC_OK;
}

static catenc_status add_stretches(stretch *run, int threads, catenc_error *error) {
    const column *source = run->search.source;
    TRY(ce_lookup_prepare(&run->search, run->index, error));
    /* The ids past the end will soon belong to new keys. */
    for (size_t i = 0; run->search.level_ids && i <= source->levels->rows; i++)
        if (run->search.level_ids[i] >= run->index->size)
            run->search.level_ids[i] = NO_ID;
    ALLOCATE(run->misses, MIN(source->rows, LONGEST_STRETCH), error);
    size_t length = MIN(MAX(run->index->size / 4, FIRST_STRETCH), LONGEST_STRETCH);
    for (; run->first < source->rows; run->first += run->count) {
        run->count = MIN(length, source->rows - run->first);
        size_t size_before = run->index->size;
        TRY(add_stretch(run, threads, error));
        size_t added = run->index->size - size_before;
        /* Where most keys are new, looking first only doubles the work. */
        run->skips_finding = added > run->count / 2;
        /* A new key that repeats within its stretch is missed each time, so stretches stay short
         * beside the dictionary until new keys are few. */
        length = added > run->count / 32 ? MAX(run->index->size / 4, FIRST_STRETCH) : length * 4;
        length = MIN(length, LONGEST_STRETCH);
    }
    return CATENC_OK;
}

catenc_status ce_lookup_add(lookup search, dictionary *index, const double *weights, int threads,
                            uint32_t *ids, catenc_error *error) {
    stretch run = {.search = search, .index = index, .weights = weights};
    run.ids = ids;
    catenc_status status = add_stretches(&run, threads, error);
    ce_release(run.misses);
    ce_release(run.search.level_ids);
    return status;
}
