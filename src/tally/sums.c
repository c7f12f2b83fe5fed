#include "tally/sums.h"

#include "base/parallel.h"

/* Each sum is fed in row order by one thread, so that no bit depends on the thread count: threads
 * take whole vocabularies or, where those are too few, shares of one's ids. Sums of small whole
 * numbers are the same in any order, so for those a share may instead be a range of rows, added up
 * apart. */
typedef struct {
    catenc_tally *tally;
    cell_rows rows;
    uint32_t *const *ids;
    uint32_t shares;
    double **apart; /* by vocabulary: cells for each share but the first, or NULL */
} summing;

static cell_rows slice_rows(cell_rows rows, size_t first, size_t count) {
    return (cell_rows){count,
                       rows.ids ? rows.ids + first : NULL,
                       rows.folds ? rows.folds + first : NULL,
                       rows.weights ? rows.weights + first : NULL,
                       rows.numbers ? rows.numbers + first : NULL,
                       rows.classes ? rows.classes + first : NULL,
                       rows.is_large};
}

static void add_present_spreads(const summing *job, size_t index) {
    enum { BLOCK = 4096 };
    const catenc_tally *tally = job->tally;
    for (size_t first = 0; first < job->rows.count; first += BLOCK) {
        cell_rows block = slice_rows(job->rows, first, MIN(BLOCK, job->rows.count - first));
        uint8_t excused[BLOCK];
        for (size_t i = 0; i < block.count; i++)
            excused[i] = row_is_missing(tally, index, job->ids, first + i);
        ce_spread_add(tally->vocabularies[index].present_spreads, tally->folds.count, &block,
                      excused, tally->plan->estimates_m);
    }
}

static void add_share(const summing *job, size_t index, uint32_t share) {
    const catenc_tally *tally = job->tally;
    const vocabulary_tally *tallied = &tally->vocabularies[index];
    cell_rows rows = job->rows;
    if (!tally->plan->vocabularies[index].sums_target)
        rows = (cell_rows){.count = rows.count, .weights = rows.weights};
    rows.ids = job->ids[index];
    rows.is_large =
        tally->dictionaries[index]->size * category_width(tallied->sums.shape) > 8 * CACHED_KEYS;
    if (job->apart[index]) {
        cells own = tallied->sums;
        size_t size = tally->dictionaries[index]->size * category_width(own.shape);
        if (share > 0)
            own.values = job->apart[index] + (share - 1) * size;
        size_t first = rows.count * share / job->shares;
        cell_rows range = slice_rows(rows, first, rows.count * (share + 1) / job->shares - first);
        ce_cells_add(&own, &range, 0, 1);
    } else {
        ce_cells_add(&tallied->sums, &rows, share, job->shares);
    }
    if (tallied->row_counts.values)
        ce_cells_count_rows(&tallied->row_counts, &rows, share, job->shares);
    if (share > 0)
        return;
    for (size_t row = 0; tallied->sightings && row < rows.count; row++)
        if (rows.ids[row] != NO_ID)
            tallied->sightings[rows.ids[row]] += tallied->sightings[rows.ids[row]] < 2;
    if (tallied->present_spreads && rows.numbers)
        add_present_spreads(job, index);
}

static catenc_status sum_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const summing *job = context;
    catenc_tally *tally = job->tally;
    if (task > 0)
        add_share(job, (task - 1) / job->shares, (uint32_t)((task - 1) % job->shares));
    else if (job->rows.numbers)
        ce_spread_add(tally->spreads, tally->folds.count, &job->rows, NULL,
                      tally->plan->estimates_m);
    return CATENC_OK;
}

/* Adding up apart pays while the extra cells are few beside the rows. */
static catenc_status allocate_apart(summing *job, bool is_weighted, catenc_error *error) {
    const catenc_tally *tally = job->tally;
    ALLOCATE(job->apart, tally->plan->served_vocabulary_count, error);
    for (size_t i = 0; i < tally->plan->served_vocabulary_count; i++) {
        cell_shape shape = ce_tally_shape(tally, i, is_weighted);
        size_t extra = tally->dictionaries[i]->size * category_width(shape) * (job->shares - 1);
        if (!is_weighted && !shape.keeps_error && extra > 0 && extra <= job->rows.count / 2)
            ALLOCATE(job->apart[i], extra, error);
    }
    return CATENC_OK;
}

static void merge_apart(const summing *job, size_t index) {
    const cells *sums = &job->tally->vocabularies[index].sums;
    size_t size = job->tally->dictionaries[index]->size * category_width(sums->shape);
    for (size_t share = 1; share < job->shares; share++)
        for (size_t i = 0; i < size; i++)
            sums->values[i] += job->apart[index][(share - 1) * size + i];
}

catenc_status ce_add_sums(tally_change *change, cell_rows rows, uint32_t *const *ids, int threads,
                          catenc_error *error) {
    size_t count = change->tally->plan->served_vocabulary_count;
    threads = ce_threads_for(threads, rows.count * count / 4);
    summing job = {change->tally, rows, ids, 1, NULL};
    while (2 * job.shares * MAX(count, 1) <= (size_t)threads)
        job.shares *= 2;
    catenc_status status = allocate_apart(&job, change->is_weighted, error);
    if (status == CATENC_OK)
        status = ce_change_make_room(change, error);
    if (status == CATENC_OK)
        status = ce_parallel_for(threads, 1 + count * job.shares, sum_task, &job, error);
    for (size_t i = 0; job.apart && i < count; i++) {
        if (status == CATENC_OK && job.apart[i])
            merge_apart(&job, i);
        ce_release(job.apart[i]);
    }
    ce_release((void *)job.apart);
    return status;
}
