/* Adding a column's keys to a dictionary, in row order, on several threads. */
#include "base/parallel.h"
#include "dictionary/lookup.h"

/* Adding goes a stretch of rows at a time. All threads look the stretch up in the one table, which
 * nobody is writing; then one thread adds what they missed, in row order. Once the common keys are
 * in, nearly all of the work is in the first step, and no tables have to be merged. */
/* A lone thread keeps its stretches short, and adds a key while its slot is still in the cache. */
enum { LONE_STRETCH = 4096 };
enum { TASK_ROWS = 16 * 1024, FIRST_STRETCH = 1024, LONGEST_STRETCH = 1024 * 1024 };

typedef struct {
    lookup search;
    dictionary *index;
    const double *weights;
    uint32_t *ids;
    size_t end;   /* of the rows to add */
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
    uint32_t *misses = run->misses + begin;
    const uint32_t size = run->index->size;
    uint32_t kept = 0;
    for (size_t block = begin; block < end; block += KEY_BLOCK) {
        const size_t count = MIN(KEY_BLOCK, end - block);
        const double *weights = run->weights ? run->weights + run->first + block : NULL;
        uint32_t *ids = run->ids + run->first + block;
        row_list missed;
        missed.count = count;
        for (uint32_t row = 0; run->skips_finding && row < count; row++) {
            missed.rows[row] = row;
            ids[row] = NO_ID;
        }
        if (!run->skips_finding)
            TRY(ce_lookup_block(&run->search, run->index, run->first + block, count, ids, &missed,
                                true, error));
        for (size_t i = 0; i < missed.count; i++) {
            uint32_t row = missed.rows[i];
            misses[kept] = (uint32_t)block + row;
            kept += (ids[row] >= size) & (!weights || weights[row] != 0);
        }
        for (size_t row = 0; weights && row < count; row++)
            ids[row] = weights[row] == 0 ? NO_ID : ids[row];
    }
    run->miss_counts[task] = kept;
    return CATENC_OK;
}

static catenc_status add_misses(stretch *run, const uint32_t *picks, size_t count,
                                catenc_error *error) {
    const column *source = run->search.source;
    key_block block;
    uint32_t added[KEY_BLOCK];
    ce_column_read_keys(source, run->first, picks, count, run->search.exact, &block);
    TRY(ce_check_key_lengths(&run->search, block.keys, run->first, picks, count, error));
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
    ALLOCATE(run->misses, MIN(run->end - run->first, LONGEST_STRETCH), error);
    size_t length =
        MIN(MAX(run->index->size / 4, FIRST_STRETCH), threads > 1 ? LONGEST_STRETCH : LONE_STRETCH);
    for (; run->first < run->end; run->first += run->count) {
        run->count = MIN(length, run->end - run->first);
        size_t size_before = run->index->size;
        TRY(add_stretch(run, threads, error));
        size_t added = run->index->size - size_before;
        /* Where most keys are new, looking first only doubles the work. */
        run->skips_finding = added > run->count / 2;
        /* A new key that repeats within its stretch is missed each time, so stretches stay short
         * beside the dictionary until new keys are few. */
        length = added > run->count / 32 ? MAX(run->index->size / 4, FIRST_STRETCH) : length * 4;
        length = MIN(length, threads > 1 ? LONGEST_STRETCH : LONE_STRETCH);
    }
    return CATENC_OK;
}

static catenc_status add_range(stretch run, int threads, catenc_error *error) {
    catenc_status status = add_stretches(&run, threads, error);
    ce_release(run.misses);
    ce_release(run.search.level_ids);
    return status;
}

/* While a dictionary is small beside the rows, adding keys is much of the work, and cores that
 * share a changing table wait on each other. So each thread takes a range of rows and a table of
 * its own, and the tables are merged in order. Merging is serial, which is why they are few. */
enum { MOST_TABLES = 4, FEWEST_ROWS_A_TABLE = 128 * 1024, SAMPLE_ROWS = 16 * 1024 };

typedef struct {
    stretch ranges[MOST_TABLES]; /* the first adds to the real dictionary */
    uint32_t *new_ids;
    const stretch *renumbered;
} tables;

static catenc_status range_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker;
    stretch *range = &((tables *)context)->ranges[task];
    if (task > 0)
        TRY(ce_dictionary_create(&range->index, error));
    return add_range(*range, 1, error);
}

static catenc_status renumber_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const tables *job = context;
    const uint32_t *new_ids = job->new_ids + 1; /* NO_ID, as a signed id, is the element before */
    const bool is_large = job->renumbered->index->size > 8 * CACHED_KEYS;
    const size_t begin = job->renumbered->first + task * TASK_ROWS;
    const size_t end = MIN(begin + TASK_ROWS, job->renumbered->end);
    for (size_t first = begin; first < end; first += KEY_BLOCK) {
        int32_t *ids = (int32_t *)job->renumbered->ids + first;
        const size_t count = MIN(KEY_BLOCK, end - first);
        for (size_t i = 0; is_large && i < count; i++)
            __builtin_prefetch(&new_ids[ids[i]]);
        for (size_t i = 0; i < count; i++)
            ids[i] = (int32_t)new_ids[ids[i]];
    }
    return CATENC_OK;
}

static catenc_status merge_table(tables *job, const stretch *range, int threads,
                                 catenc_error *error) {
    RESERVE(job->new_ids, (size_t)range->index->size + 1, error);
    job->new_ids[0] = NO_ID;
    TRY(ce_dictionary_merge(job->ranges[0].index, range->index, job->new_ids + 1, error));
    job->renumbered = range;
    return ce_parallel_for(threads, (range->end - range->first + TASK_ROWS - 1) / TASK_ROWS,
                           renumber_task, job, error);
}

static catenc_status add_in_tables(stretch whole, size_t count, int threads, catenc_error *error) {
    tables job = {0};
    for (size_t i = 0; i < count; i++) {
        job.ranges[i] = whole;
        job.ranges[i].index = i == 0 ? whole.index : NULL;
        job.ranges[i].first = whole.first + (whole.end - whole.first) * i / count;
        job.ranges[i].end = whole.first + (whole.end - whole.first) * (i + 1) / count;
    }
    catenc_status status = ce_parallel_for(threads, count, range_task, &job, error);
    for (size_t i = 1; i < count; i++) {
        if (status == CATENC_OK)
            status = merge_table(&job, &job.ranges[i], threads, error);
        ce_dictionary_free(job.ranges[i].index);
    }
    ce_release(job.new_ids);
    return status;
}

catenc_status ce_lookup_add(lookup search, dictionary *index, const double *weights, int threads,
                            uint32_t *ids, catenc_error *error) {
    const size_t rows = search.source->rows;
    stretch run = {.search = search, .index = index, .weights = weights, .end = rows};
    run.ids = ids;
    size_t count = MIN(MIN((size_t)threads, MOST_TABLES), rows / FEWEST_ROWS_A_TABLE);
    if (count < 2 || index->size > rows / 16 || search.source->levels)
        return add_range(run, threads, error);
    /* A small vocabulary soon stops changing, and long keys would be stored twice. */
    run.end = SAMPLE_ROWS;
    uint32_t size_before = index->size;
    TRY(add_range(run, 1, error));
    run.first = run.end;
    run.end = rows;
    if (index->size - size_before < SAMPLE_ROWS / 8 || index->arena_length > index->size)
        return add_range(run, threads, error);
    return add_in_tables(run, count, threads, error);
}
