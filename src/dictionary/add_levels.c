/* Entering the levels that a column's rows use, in order of first use, before the rows are read.
 *
 * With many levels this beats meeting them stretch by stretch. Which levels a range of rows uses is
 * a matter of bits, which stay in the cache; each key is read once; and the dictionary grows once.
 */
#include "base/parallel.h"
#include "dictionary/lookup.h"

/* A row that is the first in its range to use a place of the table of codes. */
typedef struct {
    uint32_t row; /* counted from the range's start */
    uint32_t place;
} first_use;

typedef struct {
    size_t first;
    size_t count;
    uint64_t *seen; /* a bit for each place */
    first_use *uses;
    size_t use_count;
} row_range;

typedef struct {
    const lookup *search;
    const double *weights;
    row_range *ranges;
    size_t range_count;
} level_scan;

/* Returns 1 if the bit was clear. */
ALWAYS_INLINE size_t mark(uint64_t *seen, uint32_t place) {
    const uint64_t before = seen[place / 64];
    seen[place / 64] = before | UINT64_C(1) << place % 64;
    return ~before >> place % 64 & 1;
}

static catenc_status scan_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker;
    const level_scan *job = context;
    const code_table *codes = &job->search->codes;
    row_range *own = &job->ranges[task];
    ALLOCATE(own->seen, (codes->span + 1) / 64 + 1, error);
    ALLOCATE_UNSET(own->uses, MIN(codes->span + 2, own->count), error);
    uint64_t *seen = own->seen;
    first_use *next = own->uses;
    column_run run;
    for (size_t done = 0, count = own->count; done < count; done += run.count) {
        uint32_t places[KEY_BLOCK];
        const double *weights = job->weights ? job->weights + own->first + done : NULL;
        run = column_run_at(job->search->source, own->first + done, MIN(KEY_BLOCK, count - done));
        prefetch_stream(run_values(run), run.count * run.chunk->width);
        ce_codes_places(codes, run, places);
        for (uint32_t i = 0; i < run.count; i++) {
            if (!(seen[places[i] / 64] >> places[i] % 64 & 1) && (!weights || weights[i] != 0)) {
                mark(seen, places[i]);
                *next++ = (first_use){(uint32_t)done + i, places[i]};
            }
        }
    }
    own->use_count = (size_t)(next - own->uses);
    return CATENC_OK;
}

static catenc_status enter_uses(lookup *search, dictionary *index, const row_range *range,
                                catenc_error *error) {
    code_table *codes = &search->codes;
    for (size_t done = 0; done < range->use_count; done += KEY_BLOCK) {
        const first_use *uses = range->uses + done;
        const size_t count = MIN(KEY_BLOCK, range->use_count - done);
        key_block block;
        uint32_t picks[KEY_BLOCK];
        uint32_t ids[KEY_BLOCK];
        for (size_t i = 0; i < count; i++) {
            picks[i] = uses[i].row;
            prefetch(codes->ids + uses[i].place);
        }
        ce_column_pick_keys(search->source, range->first, picks, count, search->exact, block.keys,
                            block.printed);
        TRY(ce_check_key_lengths(search, block.keys, range->first, picks, count, error));
        for (key *own = block.keys; search->chance.missing_keys && own < block.keys + count; own++)
            if (dictionary_find(index, *own) == NO_ID)
                ce_second_chance(search->chance, index, own);
        TRY(ce_dictionary_add_block(index, block.keys, count, ids, error));
        for (size_t i = 0; i < count; i++)
            *(uses[i].place > codes->span ? &codes->null_id : &codes->ids[uses[i].place]) = ids[i];
    }
    return CATENC_OK;
}

static catenc_status enter_levels(lookup *search, dictionary *index, level_scan *job, int threads,
                                  catenc_error *error) {
    TRY(ce_parallel_for(threads, job->range_count, scan_task, job, error));
    size_t used = job->ranges[0].use_count;
    for (row_range *later = job->ranges + 1; later < job->ranges + job->range_count; later++) {
        size_t kept = 0;
        for (size_t i = 0, count = later->use_count; i < count; i++) {
            later->uses[kept] = later->uses[i];
            kept += mark(job->ranges[0].seen, later->uses[kept].place);
        }
        used += later->use_count = kept;
    }
    TRY(ce_dictionary_grow(index, used, threads, error));
    for (size_t i = 0; i < job->range_count; i++)
        TRY(enter_uses(search, index, &job->ranges[i], error));
    return CATENC_OK;
}

catenc_status ce_lookup_add_levels(lookup *search, dictionary *index, const double *weights,
                                   int threads, catenc_error *error) {
    const size_t rows = search->source->rows;
    /* The ranges' lists are merged by one thread, so a range has several rows for each level. */
    const size_t wanted = MIN((size_t)threads, rows / (4 * search->codes.span));
    level_scan job = {search, weights, NULL, MAX(wanted, rows / UINT32_MAX + 1)};
    ALLOCATE(job.ranges, job.range_count, error);
    for (size_t i = 0; i < job.range_count; i++) {
        job.ranges[i].first = rows * i / job.range_count;
        job.ranges[i].count = rows * (i + 1) / job.range_count - job.ranges[i].first;
    }
    const catenc_status status = enter_levels(search, index, &job, threads, error);
    for (size_t i = 0; i < job.range_count; i++) {
        ce_release(job.ranges[i].seen);
        ce_release(job.ranges[i].uses);
    }
    ce_release(job.ranges);
    return status;
}
