/* Adding a column's keys to a dictionary, in row order, on any number of threads.
 *
 * Adding goes a stretch of rows at a time. All threads look the stretch up in the one table, which
 * nobody is writing, and leave what they missed ready to go in: read, hashed, and with its slot
 * found. Then one thread links those in, in row order, which gives ids in order of first
 * appearance. So the serial work follows the new keys, and not the rows. */
#include <assert.h>
#include <math.h>

#include "base/parallel.h"
#include "dictionary/lookup.h"

/* A lone thread keeps its stretches short, and adds a key while its slot is still in the cache. */
enum { LONE_STRETCH = 2 * KEY_BLOCK, TASK_ROWS = 4096 };
/* For each thread: the longest stretch, and the misses that one should have at most. */
enum { LONGEST_SHARE = 512 * 1024, MOST_MISSES = 32 * 1024 };

/* One thread's misses in this stretch. A long key's `word` is its place in `text`. */
typedef struct {
    spelling_cache cache;
    miss *misses;
    size_t count;
    char *text;
    size_t text_length;
    char padding[64]; /* so that no two threads write to one cache line */
} searcher;

typedef struct {
    const searcher *holder;
    size_t first;
    size_t count;
} task_misses;

typedef struct {
    lookup search;
    dictionary *index;
    const double *weights;
    uint32_t *ids;
    size_t first; /* of the stretch, from which the rows of its misses count */
    size_t count;
    searcher *searchers;
    task_misses *tasks;
} stretch;

static catenc_status keep_misses(searcher *own, const unsettled_rows *left, size_t first,
                                 const double *weights, catenc_error *error) {
    RESERVE_UNSET(own->misses, own->count + left->rows.count, error);
    miss *const begin = own->misses + own->count;
    miss *end = begin;
    size_t text_bytes = 0;
    for (size_t i = 0; i < left->rows.count; i++) {
        const uint32_t row = left->rows.rows[i];
        *end = (miss){left->room.keys[row], (uint32_t)first + row, left->places[row]};
        text_bytes += left->room.keys[row].length;
        end += !weights || weights[row] != 0;
    }
    own->count += (size_t)(end - begin);
    if (text_bytes == 0)
        return CATENC_OK;
    /* Printed text would not outlive the block, and a copy lies in order for the serial step. */
    RESERVE_UNSET(own->text, own->text_length + text_bytes, error);
    for (miss *next = begin; next < end; next++) {
        if (!key_is_long(next->value))
            continue;
        copy_long_text(own->text + own->text_length, next->value.data, next->value.length);
        next->value.word = own->text_length;
        own->text_length += next->value.length;
    }
    return CATENC_OK;
}

static catenc_status find_task(void *context, size_t task, int worker, catenc_error *error) {
    const stretch *job = context;
    searcher *own = &job->searchers[worker];
    const size_t end = MIN((task + 1) * TASK_ROWS, job->count);
    const size_t before = own->count;
    unsettled_rows left;
    column_run run;
    for (size_t done = task * TASK_ROWS; done < end; done += run.count) {
        const size_t first = job->first + done;
        const double *weights = job->weights ? job->weights + first : NULL;
        uint32_t *ids = job->ids + first;
        run = column_run_at(job->search.source, first, MIN(KEY_BLOCK, end - done));
        TRY(ce_lookup_block(&job->search, job->index, &own->cache, first, run, ids, &left, error));
        if (left.rows.count > 0)
            TRY(keep_misses(own, &left, done, weights, error));
        for (size_t row = 0; weights && row < run.count; row++)
            ids[row] = weights[row] == 0 ? NO_ID : ids[row];
    }
    job->tasks[task] = (task_misses){own, before, own->count - before};
    return CATENC_OK;
}

static catenc_status add_misses(stretch *job, task_misses found, size_t mask, catenc_error *error) {
    uint32_t *ids = job->ids + job->first;
    code_table *codes = &job->search.codes;
    for (size_t done = 0; done < found.count; done += KEY_BLOCK) {
        miss *misses = found.holder->misses + found.first + done;
        const size_t count = MIN(KEY_BLOCK, found.count - done);
        const uint64_t text = (uintptr_t)found.holder->text;
        for (size_t i = 0; text && i < count; i++)
            misses[i].value.word += key_is_long(misses[i].value) ? text : 0;
        TRY(ce_dictionary_add_misses(job->index, misses, count, mask, ids, error));
        if (codes->ids)
            ce_codes_learn(codes, job->search.source, job->first, misses, count, ids);
    }
    return CATENC_OK;
}

/* `*missed` has the last stretch's misses, as a guide to the work in this one, and gets its own. */
static catenc_status add_stretch(stretch *job, int threads, size_t *missed, catenc_error *error) {
    const int busy =
        ce_threads_for(threads, job->count / (job->search.codes.ids ? 8 : 2) + 8 * *missed);
    *missed = 0;
    const size_t tasks = (job->count + TASK_ROWS - 1) / TASK_ROWS;
    const size_t mask = job->index->mask;
    for (searcher *own = job->searchers; own < job->searchers + threads; own++)
        own->count = own->text_length = 0;
    TRY(tasks == 1 ? find_task(job, 0, 0, error)
                   : ce_parallel_for(busy, tasks, find_task, job, error));
    for (size_t task = 0; task < tasks; task++) {
        TRY(add_misses(job, job->tasks[task], mask, error));
        *missed += job->tasks[task].count;
    }
    return CATENC_OK;
}

/* Growing a large table is slow, so one that is about to grow takes at once the size that it seems
 * to be heading for. Vocabularies grow about as a power of the rows. `added` keys have come so far,
 * and lately at `rate` a row; the next stretch has `length` rows. */
static catenc_status grow_ahead(const stretch *job, size_t added, double rate, size_t length,
                                int threads, catenc_error *error) {
    const double size = job->index->size;
    const double rows = (double)job->first;
    if (size < CACHED_KEYS || added == 0 ||
        size + rate * (double)length + KEY_BLOCK < (double)size_limit(job->index->mask + 1))
        return CATENC_OK;
    double power = fmin(rate * rows / (double)added, 1);
    double more = (double)added * (pow((double)job->search.source->rows / rows, power) - 1);
    double most = size < 8 * CACHED_KEYS ? 8 * size : size < 32 * CACHED_KEYS ? 4 * size : 2 * size;
    return ce_dictionary_grow(job->index, (size_t)fmin(size + more, most), threads, error);
}

/* A new key that repeats within its stretch is missed each time, and that is serial work. So
 * stretches grow while such repeats are few, and shrink where equal keys lie together. */
static size_t next_length(size_t length, size_t missed, size_t added, int threads) {
    if (threads == 1)
        return missed > 0 ? LONE_STRETCH : TASK_ROWS;
    if (missed - added > length / 16 || missed > (size_t)threads * MOST_MISSES)
        return MAX(length / 2, LONE_STRETCH);
    /* Each stretch starts the threads again, so they are few once the common keys are in. */
    const size_t growth = missed < length / 256                        ? 32
                          : missed < length / 64                       ? 4
                          : missed < (size_t)threads * MOST_MISSES / 2 ? 2
                                                                       : 1;
    return MIN(growth * length, (size_t)threads * LONGEST_SHARE);
}

static catenc_status add_stretches(stretch *job, int threads, catenc_error *error) {
    const column *source = job->search.source;
    /* Levels are looked up as rows meet them, so an unused one costs only its entry. */
    if (source->levels && levels_span(source) / 16 <= source->rows)
        TRY(ce_codes_start(&job->search.codes, levels_span(source), NO_ID, error));
    /* They go first where they are many, or where a late chunk would miss on every row. */
    const size_t many = source->has_levels_by_chunk ? 1 : CACHED_KEYS;
    const bool has_many_levels =
        job->search.codes.span >= many && job->search.codes.span < INT32_MAX;
    if (has_many_levels)
        TRY(ce_lookup_add_levels(&job->search, job->index, job->weights, threads, error));
    const size_t first_size = job->index->size;
    size_t next_table = 0;
    size_t missed = 0;
    for (size_t length = has_many_levels ? (size_t)threads * LONGEST_SHARE : LONE_STRETCH;
         job->first < source->rows;) {
        const size_t rows_left = source->rows - job->first;
        /* Integers may turn out dense, or outgrow their table. It is tried again as rows double. */
        if (!source->levels && !job->search.codes.ids && job->first >= next_table) {
            TRY(ce_codes_of_integers(&job->search.codes, source, job->index, rows_left, NO_ID,
                                     error));
            next_table = 2 * job->first + 1;
        }
        const size_t size_before = job->index->size;
        job->count = MIN(length, rows_left);
        TRY(add_stretch(job, threads, &missed, error));
        job->first += job->count;
        const size_t added = job->index->size - size_before;
        length = next_length(length, missed, added, threads);
        TRY(grow_ahead(job, job->index->size - first_size, (double)added / (double)job->count,
                       MIN(length, source->rows - job->first), threads, error));
    }
    return CATENC_OK;
}

catenc_status ce_lookup_add(lookup search, dictionary *index, const double *weights, int threads,
                            uint32_t *ids, catenc_error *error) {
    assert(threads >= 1 && search.chance.twins == TWINS_NONE);
    const size_t longest = MIN(search.source->rows, (size_t)threads * LONGEST_SHARE);
    stretch job = {.search = search,
                   .index = index,
                   .weights = weights,
                   .searchers = ce_allocate((size_t)threads, sizeof(searcher)),
                   .tasks = ce_allocate(longest / TASK_ROWS + 1, sizeof(task_misses))};
    job.ids = ids;
    job.search.adds = true;
    catenc_status status =
        job.searchers && job.tasks ? add_stretches(&job, threads, error) : FAIL_MEMORY(error);
    for (int i = 0; job.searchers && i < threads; i++) {
        ce_spelling_cache_clear(&job.searchers[i].cache);
        ce_release(job.searchers[i].misses);
        ce_release(job.searchers[i].text);
    }
    ce_release(job.searchers);
    ce_release(job.tasks);
    ce_release(job.search.codes.ids);
    return status;
}
