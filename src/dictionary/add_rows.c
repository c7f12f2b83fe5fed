/* Adding a column's keys to a dictionary, in row order, on several threads. */
#include <math.h>

#include "base/parallel.h"
#include "dictionary/lookup.h"

/* Adding goes a stretch of rows at a time. All threads look the stretch up in the one table, which
 * nobody is writing; then one thread adds what they missed, in row order. Once the common keys are
 * in, nearly all of the work is in the first step. A lone thread keeps its stretches short, and
 * adds a key while its slot is still in the cache. */
enum { LONE_STRETCH = 2 * KEY_BLOCK, TASK_ROWS = 8 * 1024, LONGEST_STRETCH = 1024 * 1024 };

typedef struct {
    lookup search;
    dictionary *index;
    const double *weights;
    uint32_t *ids;
    size_t end;     /* of the rows to add */
    size_t horizon; /* of the rows whose keys the dictionary will come to hold */
    size_t first;   /* of the stretch */
    size_t count;
    size_t mask;  /* the table's, when the stretch was looked up */
    miss *misses; /* each task's, with rows counted from `first`, at the task's own place */
    uint32_t miss_counts[LONGEST_STRETCH / TASK_ROWS];
} stretch;

static catenc_status find_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker;
    stretch *run = context;
    size_t begin = task * TASK_ROWS;
    size_t end = MIN(begin + TASK_ROWS, run->count);
    miss *misses = run->misses + begin;
    uint32_t kept = 0;
    for (size_t block = begin; block < end; block += KEY_BLOCK) {
        const size_t count = MIN(KEY_BLOCK, end - block);
        const double *weights = run->weights ? run->weights + run->first + block : NULL;
        uint32_t *ids = run->ids + run->first + block;
        miss_list missed;
        TRY(ce_lookup_block(&run->search, run->index, run->first + block, count, ids, &missed,
                            error));
        for (const miss *next = missed.items; next < missed.items + missed.count; next++) {
            misses[kept] = (miss){(uint32_t)block + next->row, next->place, next->tail};
            kept += !weights || weights[next->row] != 0;
        }
        for (size_t row = 0; weights && row < count; row++)
            ids[row] = weights[row] == 0 ? NO_ID : ids[row];
    }
    run->miss_counts[task] = kept;
    return CATENC_OK;
}

static catenc_status add_misses(stretch *run, const miss *misses, size_t count,
                                catenc_error *error) {
    const column *source = run->search.source;
    uint32_t *ids = run->ids + run->first;
    key_block block;
    uint32_t picks[KEY_BLOCK];
    for (size_t i = 0; i < count; i++)
        picks[i] = misses[i].row;
    ce_column_read_keys(source, run->first, picks, count, run->search.exact, &block);
    TRY(ce_dictionary_add_misses(run->index, block.keys, misses, count, run->mask, ids, error));
    for (size_t i = 0; run->search.level_ids && i < count; i++)
        run->search.level_ids[level_of(source, run->first + picks[i], source->width)] =
            ids[picks[i]];
    return CATENC_OK;
}

static catenc_status add_stretch(stretch *run, int threads, catenc_error *error) {
    size_t tasks = (run->count + TASK_ROWS - 1) / TASK_ROWS;
    run->mask = run->search.level_ids ? NO_MASK : run->index->mask;
    if (tasks == 1)
        TRY(find_task(run, 0, 0, error));
    else
        TRY(ce_parallel_for(ce_threads_for(threads, 2 * run->count), tasks, find_task, run, error));
    for (size_t task = 0; task < tasks; task++) {
        size_t missed = run->miss_counts[task];
        for (size_t done = 0; done < missed; done += KEY_BLOCK)
            TRY(add_misses(run, run->misses + task * TASK_ROWS + done,
                           MIN(KEY_BLOCK, missed - done), error));
    }
    return CATENC_OK;
}

/* Growing a large table is slow, so one that is about to grow takes at once the size that it seems
 * to be heading for. Vocabularies grow about as a power of the rows. `added` keys came in `rows`
 * rows, and lately at `rate` a row. */
static catenc_status grow_ahead(const stretch *run, size_t added, size_t rows, double rate,
                                catenc_error *error) {
    const double size = run->index->size;
    if (size < CACHED_KEYS || added == 0 ||
        size + 2 * rate * (double)run->count < (double)size_limit(run->index->mask + 1))
        return CATENC_OK;
    double power = fmin(rate * (double)rows / (double)added, 1);
    double more =
        (double)added * (pow(1 + (double)(run->horizon - run->first) / (double)rows, power) - 1);
    double most = size < 32 * CACHED_KEYS ? 8 * size : 2 * size;
    return ce_dictionary_grow(run->index, (size_t)fmin(size + more, most), error);
}

static catenc_status add_stretches(stretch *run, int threads, catenc_error *error) {
    const column *source = run->search.source;
    TRY(ce_lookup_prepare(&run->search, run->index, error));
    /* The ids past the end will soon belong to new keys. */
    for (size_t i = 0; run->search.level_ids && i <= source->levels->rows; i++)
        if (run->search.level_ids[i] >= run->index->size)
            run->search.level_ids[i] = NO_ID;
    const size_t longest = threads > 1 ? LONGEST_STRETCH : LONE_STRETCH;
    const size_t begin = run->first;
    const size_t first_size = run->index->size;
    ALLOCATE_UNSET(run->misses, MIN(run->end - begin, longest), error);
    size_t length = MAX(run->index->size / 4, LONE_STRETCH);
    while (run->first < run->end) {
        run->count = MIN(MIN(length, longest), run->end - run->first);
        size_t size_before = run->index->size;
        TRY(add_stretch(run, threads, error));
        run->first += run->count;
        size_t added = run->index->size - size_before;
        TRY(grow_ahead(run, run->index->size - first_size, run->first - begin,
                       (double)added / (double)run->count, error));
        /* A new key that repeats within its stretch is missed each time, so stretches stay short
         * beside the dictionary until new keys are few. */
        length = added > run->count / 32 ? MAX(run->index->size / 8, LONE_STRETCH) : run->count * 4;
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
 * its own, and the tables are merged in order. Merging is partly serial, which is why they are few.
 */
enum { MOST_TABLES = 4, FEWEST_ROWS_A_TABLE = 128 * 1024, SAMPLE_ROWS = 16 * 1024 };

typedef struct {
    stretch ranges[MOST_TABLES]; /* the first adds to the real dictionary */
    const stretch *merged;       /* the one that is now joining it */
    uint32_t *new_ids;           /* of that range's keys */
    miss *misses;                /* each task's, at the task's own place */
    uint32_t *miss_counts;
} tables;

static catenc_status range_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker;
    stretch *range = &((tables *)context)->ranges[task];
    if (task > 0)
        TRY(ce_dictionary_create(&range->index, error));
    return add_range(*range, 1, error);
}

static void renumber(const tables *job, size_t task) {
    const uint32_t *new_ids = job->new_ids + 1; /* NO_ID, as a signed id, is the element before */
    const size_t begin = job->merged->first + task * TASK_ROWS;
    const size_t count = MIN(TASK_ROWS, job->merged->end - begin);
    int32_t *ids = (int32_t *)job->merged->ids + begin;
    for (size_t i = 0; i < count; i++)
        ids[i] = (int32_t)new_ids[ids[i]];
}

static catenc_status match_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const tables *job = context;
    const dictionary *other = job->merged->index;
    const uint32_t begin = (uint32_t)task * TASK_ROWS;
    const uint32_t end = MIN(begin + TASK_ROWS, other->size);
    miss *next = job->misses + begin;
    for (uint32_t first = begin; first < end; first += KEY_BLOCK) {
        const uint32_t count = MIN(KEY_BLOCK, end - first);
        key keys[KEY_BLOCK];
        for (uint32_t i = 0; i < count; i++)
            keys[i] = dictionary_key(other, first + i);
        for (size_t left = ce_dictionary_find_misses(job->ranges[0].index, keys, count,
                                                     job->new_ids + 1 + first, next);
             left > 0; left--)
            next++->row += first;
    }
    job->miss_counts[task] = (uint32_t)(next - job->misses) - begin;
    return CATENC_OK;
}

/* The unmatched keys all differ, so their ids are known before they are added. */
static void number_unmatched(const tables *job, size_t tasks) {
    uint32_t next = job->ranges[0].index->size;
    for (size_t task = 0; task < tasks; task++)
        for (size_t i = 0; i < job->miss_counts[task]; i++)
            job->new_ids[1 + job->misses[task * TASK_ROWS + i].row] = next++;
}

static catenc_status add_unmatched(const tables *job, catenc_error *error) {
    const dictionary *other = job->merged->index;
    const size_t mask = job->ranges[0].index->mask;
    for (size_t task = 0; task * TASK_ROWS < other->size; task++) {
        for (size_t done = 0; done < job->miss_counts[task]; done += KEY_BLOCK) {
            miss *misses = job->misses + task * TASK_ROWS + done;
            const uint32_t count = (uint32_t)MIN(KEY_BLOCK, job->miss_counts[task] - done);
            key keys[KEY_BLOCK];
            uint32_t ids[KEY_BLOCK];
            for (uint32_t i = 0; i < count; i++) {
                keys[i] = dictionary_key(other, misses[i].row);
                misses[i].row = i;
            }
            TRY(ce_dictionary_add_misses(job->ranges[0].index, keys, misses, count, mask, ids,
                                         error));
        }
    }
    return CATENC_OK;
}

static catenc_status join_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker;
    if (task == 0)
        return add_unmatched(context, error);
    renumber(context, task - 1);
    return CATENC_OK;
}

static catenc_status merge_table(tables *job, const stretch *range, int threads,
                                 catenc_error *error) {
    const size_t size = range->index->size;
    const size_t tasks = (size + TASK_ROWS - 1) / TASK_ROWS;
    ce_dictionary_keep_only_keys(range->index);
    RESERVE_UNSET(job->new_ids, size + 1, error);
    RESERVE_UNSET(job->misses, size, error);
    RESERVE(job->miss_counts, tasks, error);
    job->new_ids[0] = NO_ID;
    job->merged = range;
    TRY(ce_parallel_for(threads, tasks, match_task, job, error));
    number_unmatched(job, tasks);
    return ce_parallel_for(threads, 1 + (range->end - range->first + TASK_ROWS - 1) / TASK_ROWS,
                           join_task, job, error);
}

static catenc_status add_in_tables(stretch whole, size_t count, int threads, catenc_error *error) {
    tables job = {0};
    for (size_t i = 0; i < count; i++) {
        job.ranges[i] = whole;
        job.ranges[i].index = i == 0 ? whole.index : NULL;
        job.ranges[i].first = whole.first + (whole.end - whole.first) * i / count;
        job.ranges[i].end = whole.first + (whole.end - whole.first) * (i + 1) / count;
        job.ranges[i].horizon = i == 0 ? whole.end : job.ranges[i].end;
    }
    catenc_status status = ce_parallel_for(threads, count, range_task, &job, error);
    for (size_t i = 1; i < count; i++) {
        if (status == CATENC_OK)
            status = merge_table(&job, &job.ranges[i], threads, error);
        ce_dictionary_free(job.ranges[i].index);
    }
    ce_release(job.new_ids);
    ce_release(job.misses);
    ce_release(job.miss_counts);
    return status;
}

catenc_status ce_lookup_add(lookup search, dictionary *index, const double *weights, int threads,
                            uint32_t *ids, catenc_error *error) {
    const size_t rows = search.source->rows;
    stretch run = {
        .search = search, .index = index, .weights = weights, .end = rows, .horizon = rows};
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
