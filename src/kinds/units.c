/* Counting the distinct units of each category, for `unit=`.
 *
 * Once each category's pairs lie together, a unit's repeats are those with no other category
 * between. So a list is sorted by counting, and read once; each step is cut into shares. */
#include "base/parallel.h"
#include "kinds/pool.h"

typedef struct {
    const pool *built;
    pair_list waiting;
    size_t unit_count;
    uint32_t missing_unit;
    size_t shares;
    size_t
        *places; /* by share, then id: how many of its pairs there are, then where the next goes */
    unit_pair *sorted;
    uint32_t *latest; /* by share, then unit: one more than the last category that it counted for */
} counting;

/* Returns whether the unit is new to the category. */
ALWAYS_INLINE bool meet_unit(uint32_t *latest, unit_pair pair, uint32_t missing_unit) {
    if (pair.unit == missing_unit)
        return false;
    bool is_new = latest[pair.unit] != pair.id + 1;
    latest[pair.unit] = pair.id + 1;
    return is_new;
}

static size_t share_start(const counting *job, size_t share) {
    return job->waiting.count * share / job->shares;
}

static catenc_status measure_task(void *context, size_t share, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const counting *job = context;
    const unit_pair *pairs = job->waiting.pairs;
    size_t *places = job->places + share * job->built->size;
    memset(places, 0, job->built->size * sizeof *places);
    for (size_t i = share_start(job, share), end = share_start(job, share + 1); i < end; i++) {
        prefetch_past(pairs + i, STREAM_AHEAD);
        if (i + PREFETCH_ROWS < end)
            prefetch(&places[pairs[i + PREFETCH_ROWS].id]);
        places[pairs[i].id]++;
    }
    return CATENC_OK;
}

static void lay_out(const counting *job) {
    const size_t size = job->built->size;
    const size_t shares = job->shares;
    size_t *places = job->places;
    for (size_t id = 0, next = 0; id < size; id++) {
        for (size_t share = 0; share < shares; share++) {
            const size_t count = places[share * size + id];
            places[share * size + id] = next;
            next += count;
        }
    }
}

static catenc_status sort_task(void *context, size_t share, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const counting *job = context;
    const unit_pair *pairs = job->waiting.pairs;
    unit_pair *sorted = job->sorted;
    size_t *places = job->places + share * job->built->size;
    for (size_t i = share_start(job, share), end = share_start(job, share + 1); i < end; i++) {
        prefetch_past(pairs + i, STREAM_AHEAD);
        if (i + PREFETCH_ROWS < end) {
            prefetch(&places[pairs[i + PREFETCH_ROWS].id]);
            prefetch(&sorted[places[pairs[i + PREFETCH_ROWS / 4].id]]);
        }
        sorted[places[pairs[i].id]++] = pairs[i];
    }
    return CATENC_OK;
}

/* A share of the sorted pairs starts after the category in which its even part would, so each count
 * has one writer. The last share's places are by now the ends of the categories. */
static size_t sorted_start(const counting *job, size_t share) {
    const size_t even = share_start(job, share);
    return even == 0 ? 0
                     : job->places[(job->shares - 1) * job->built->size + job->sorted[even - 1].id];
}

/* One flat loop: where categories are short, the end of a loop for each cannot be predicted. */
static catenc_status count_task(void *context, size_t share, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const counting *job = context;
    const pool built = *job->built;
    const unit_pair *sorted = job->sorted;
    const uint32_t missing_unit = job->missing_unit;
    uint32_t *latest = job->latest + share * job->unit_count;
    uint32_t distinct = 0;
    uint32_t previous = NO_ID;
    for (size_t i = sorted_start(job, share), end = sorted_start(job, share + 1); i < end; i++) {
        const unit_pair pair = sorted[i];
        prefetch_past(sorted + i, STREAM_AHEAD);
        if (pool_place_of(&built, pair.id) == PLACE_OUTSIDE)
            continue;
        distinct &= -(uint32_t)(pair.id == previous);
        distinct += meet_unit(latest, pair, missing_unit);
        built.unit_counts[pair.id] = distinct;
        previous = pair.id;
    }
    return CATENC_OK;
}

static catenc_status count_listed(counting *job, catenc_error *error) {
    ALLOCATE_UNSET(job->places, job->shares * job->built->size, error);
    ALLOCATE_UNSET(job->sorted, job->waiting.count, error);
    TRY(ce_parallel_for((int)job->shares, job->shares, measure_task, job, error));
    lay_out(job);
    TRY(ce_parallel_for((int)job->shares, job->shares, sort_task, job, error));
    return ce_parallel_for((int)job->shares, job->shares, count_task, job, error);
}

/* A dictionary holds each pair once. */
static void count_entered(const counting *job, const vocabulary *pairs) {
    for (uint32_t i = 0; i < pairs->index->size; i++) {
        const unit_pair pair = {vocabulary_part_id(pairs, i, 0), vocabulary_part_id(pairs, i, 1)};
        if (pool_place_of(job->built, pair.id) != PLACE_OUTSIDE)
            job->built->unit_counts[pair.id] += meet_unit(job->latest, pair, job->missing_unit);
    }
}

static size_t units_met(const counting *job) {
    const size_t count = job->unit_count;
    for (size_t share = 1; share < job->shares; share++)
        for (size_t unit = 0; unit < count; unit++)
            job->latest[unit] |= job->latest[share * count + unit];
    size_t met = 0;
    for (size_t unit = 0; unit < count; unit++)
        met += job->latest[unit] != 0;
    return met;
}

catenc_status ce_count_units(const vocabulary *pairs, pair_list waiting, int threads, pool *built,
                             catenc_error *error) {
    const dictionary *units = pairs->parts[1];
    /* Each share has room for every category and unit, which must not far outgrow the list. */
    const size_t most_shares = 1 + waiting.count / (built->size + units->size + 1);
    threads = ce_threads_for(threads, waiting.count);
    counting job = {.built = built,
                    .waiting = waiting,
                    .unit_count = units->size,
                    .missing_unit = units->missing_id,
                    .shares = MIN((size_t)threads, most_shares)};
    ALLOCATE(built->unit_counts, built->size, error);
    built->counts = built->unit_counts;
    ALLOCATE(job.latest, job.shares * job.unit_count, error);
    catenc_status status = waiting.pairs ? count_listed(&job, error) : CATENC_OK;
    if (!waiting.pairs)
        count_entered(&job, pairs);
    built->total = (double)units_met(&job);
    ce_release(job.places);
    ce_release(job.sorted);
    ce_release(job.latest);
    return status;
}
