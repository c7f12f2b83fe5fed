/* median and quantile, interpolated linearly.
 *
 * Numbers with no weights and no views are grouped by key and selected, with no sort. Any others
 * are settled (accumulators/value_list.h), and read in order. Both ways give the same bits. */
#include "accumulators/value_list.h"
#include "base/parallel.h"
#include "base/platform.h"
#include "base/select.h"
#include "dictionary/order.h"
#include "kinds/measure_statistic.h"

typedef struct {
    statistic_tables tables;
    double q;
    const accumulator *kept;
    /* A *group* is a key with a place of its own, or one of the two after the ids: the rare keys,
     * and those outside the pool. */
    size_t group_count;
    size_t shares;
    uint32_t *places; /* by share, then group: how many numbers it has, then where the next goes */
    double *numbers;  /* by group */
    size_t task_groups;
    accumulator settled;
} quantiles;

static double between(neighbours two, double share) {
    if (share == 0)
        return two.at;
    return share == 0.5 ? (two.at + two.next) / 2 : two.at + (two.next - two.at) * share;
}

/* ---- By selection ---- */

static double select_quantile(double *numbers, size_t count, double q, uint64_t *seed) {
    if (count < 2)
        return count == 1 ? numbers[0] : NO_NUMBERS;
    const double position = q * (double)(count - 1);
    const size_t place = (size_t)position;
    return between(ce_select(numbers, count, place, seed), position - (double)place);
}

static size_t group_of(const pool *within, uint32_t id) {
    const pool_place place = pool_place_of(within, id);
    return place == PLACE_OWN ? id : within->size + (place == PLACE_OUTSIDE);
}

/* Counts a share of the entries, or once `numbers` is there, moves them to their groups. */
static catenc_status group_task(void *context, size_t share, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const quantiles *job = context;
    const pool within = job->tables.known->within;
    const plain_entry *entries = (const plain_entry *)job->kept->kept.values;
    uint32_t *places = job->places + share * job->group_count;
    double *numbers = job->numbers;
    const bool is_large = job->group_count > CACHED_KEYS;
    const size_t end = job->kept->size * (share + 1) / job->shares;
    for (size_t i = job->kept->size * share / job->shares; i < end; i++) {
        prefetch_past(entries + i, STREAM_AHEAD);
        if (is_large && i + PREFETCH_ROWS < end) {
            prefetch(&places[entries[i + PREFETCH_ROWS].id]);
            if (numbers)
                prefetch(&numbers[places[entries[i + PREFETCH_ROWS / 2].id]]);
        }
        const uint32_t place = places[group_of(&within, entries[i].id)]++;
        if (numbers)
            numbers[place] = entries[i].value;
    }
    return CATENC_OK;
}

/* The last share's places end up as the groups' ends. */
static size_t group_start(const quantiles *job, size_t group) {
    return group > 0 ? job->places[(job->shares - 1) * job->group_count + group - 1] : 0;
}

static double select_in_groups(const quantiles *job, size_t first, size_t end, uint64_t *seed) {
    const size_t start = group_start(job, first);
    return select_quantile(job->numbers + start, group_start(job, end) - start, job->q, seed);
}

static catenc_status select_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const quantiles *job = context;
    const size_t end = MIN((task + 1) * job->task_groups, job->tables.known->within.size);
    uint64_t seed = ce_random_seed();
    for (size_t id = task * job->task_groups; id < end; id++)
        job->tables.table->values[id] = select_in_groups(job, id, id + 1, &seed);
    return CATENC_OK;
}

static size_t task_count(const quantiles *job) {
    return (job->tables.known->within.size + job->task_groups - 1) / job->task_groups;
}

static catenc_status select_all(quantiles *job, int threads, catenc_error *error) {
    const evidence *known = job->tables.known;
    const size_t size = known->within.size;
    /* Each share has a place for every group, which must not far outgrow the entries. */
    job->shares = MIN((size_t)threads, 1 + job->kept->size / job->group_count);
    ALLOCATE(job->places, job->shares * job->group_count, error);
    TRY(ce_parallel_for(threads, job->shares, group_task, job, error));
    uint32_t next = 0;
    for (size_t group = 0; group < job->group_count; group++) {
        for (size_t share = 0; share < job->shares; share++) {
            const uint32_t count = job->places[share * job->group_count + group];
            job->places[share * job->group_count + group] = next;
            next += count;
        }
    }
    const accumulator *rows = known->needs.pool; /* never more than the members */
    ALLOCATE_UNSET(job->numbers, MAX(job->kept->size, rows ? rows->size : 0), error);
    TRY(ce_parallel_for(threads, job->shares, group_task, job, error));
    TRY(ce_parallel_for(threads, task_count(job), select_task, job, error));
    uint64_t seed = ce_random_seed();
    job->tables.rare.whole = select_in_groups(job, size, size + 1, &seed);
    for (size_t i = 0; rows && i < rows->size; i++)
        job->numbers[i] = ((const plain_entry *)rows->kept.values)[i].value;
    job->tables.pool.whole = select_quantile(
        job->numbers, rows ? rows->size : group_start(job, size + 1), job->q, &seed);
    return CATENC_OK;
}

/* ---- In order ---- */

/* Sorted entries, read one distinct number at a time. */
typedef struct {
    const weighed_entry *at;
    const weighed_entry *end;
    size_t left_out; /* a fold, or none */
    double value;
    double weight;
} sweep;

ALWAYS_INLINE bool advance(sweep *own) {
    for (own->weight = 0; own->weight == 0 && own->at < own->end;)
        for (own->value = own->at->plain.value;
             own->at < own->end && own->at->plain.value == own->value; own->at++)
            own->weight += own->at->plain.fold == own->left_out ? 0 : own->at->weight;
    return own->weight > 0;
}

/* A number stands for as many rows as it weighs. A row weighs 1 or, if that is less, as much as the
 * lightest number: so whole weights repeat rows, and small equal ones change nothing. */
static double quantile_in_order(const sweep *start, double q) {
    double total = 0;
    double row = 1;
    for (sweep all = *start; advance(&all);) {
        total += all.weight;
        row = MIN(row, all.weight);
    }
    if (total == 0)
        return NO_NUMBERS;
    const double position = q * (total - row);
    sweep own = *start;
    neighbours two = {0, 0};
    double passed = 0;
    while (passed <= position && advance(&own)) {
        passed += own.weight;
        two.at = own.value;
    }
    two.next = advance(&own) ? own.value : two.at;
    return between(two, MIN(MAX((position - (passed - row)) / row, 0), 1));
}

static void view_in_order(const quantiles *job, const weighed_entry *entries, size_t count,
                          raw_views *raw) {
    sweep start = {entries, entries + count, .left_out = MAX_FOLDS};
    raw->whole = quantile_in_order(&start, job->q);
    for (start.left_out = 0; start.left_out < job->tables.folds; start.left_out++)
        raw->without[start.left_out] = quantile_in_order(&start, job->q);
}

/* Of the pool's entries, or only of its rare keys'. */
static catenc_status view_group(const quantiles *job, bool only_rare, raw_views *raw,
                                catenc_error *error) {
    const pool *within = &job->tables.known->within;
    const weighed_entry *entries = (const weighed_entry *)job->settled.kept.values;
    const size_t size = only_rare && within->rare_member == NO_ID ? 0 : job->settled.size;
    ranked_id *items;
    ALLOCATE_UNSET(items, size, error);
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        const pool_place place = pool_place_of(within, entries[i].plain.id);
        items[count] = (ranked_id){rank_of_number(entries[i].plain.value), (uint32_t)i};
        count += only_rare ? place == PLACE_RARE : place != PLACE_OUTSIDE;
    }
    catenc_status status = ce_sort_ranked(items, count, error);
    weighed_entry *sorted = ce_allocate_unset(count, sizeof *sorted);
    if (status == CATENC_OK && sorted) {
        for (size_t i = 0; i < count; i++)
            sorted[i] = entries[items[i].id];
        view_in_order(job, sorted, count, raw);
    }
    ce_release(items);
    ce_release(sorted);
    return sorted ? status : FAIL_MEMORY(error);
}

static catenc_status view_pool(quantiles *job, catenc_error *error) {
    const accumulator *rows = job->tables.known->needs.pool;
    if (!rows)
        return view_group(job, false, &job->tables.pool, error);
    accumulator settled;
    const catenc_status status = ce_value_list.settle(rows, 1, &settled, error);
    if (status == CATENC_OK)
        view_in_order(job, (const weighed_entry *)settled.kept.values, settled.size,
                      &job->tables.pool);
    ce_release(settled.kept.values);
    return status;
}

/* The first two tasks are the groups', and each later one has some keys. */
static catenc_status order_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker;
    quantiles *job = context;
    if (task < 2)
        return task == 0 ? view_pool(job, error) : view_group(job, true, &job->tables.rare, error);
    const weighed_entry *entries = (const weighed_entry *)job->settled.kept.values;
    const size_t end = MIN((task - 1) * job->task_groups, job->tables.known->within.size);
    raw_views raw;
    for (size_t id = (task - 2) * job->task_groups; id < end; id++) {
        view_in_order(job, entries + job->places[id], job->places[id + 1] - job->places[id], &raw);
        statistic_set(&job->tables, id, &raw);
    }
    return CATENC_OK;
}

static catenc_status read_in_order(quantiles *job, int threads, catenc_error *error) {
    TRY(ce_value_list.settle(job->kept, threads, &job->settled, error));
    ALLOCATE(job->places, job->group_count, error); /* here, where each id starts */
    for (size_t i = 0; i < job->settled.size; i++)
        job->places[((const weighed_entry *)job->settled.kept.values)[i].plain.id + 1]++;
    for (size_t id = 0; id < job->tables.known->within.size; id++)
        job->places[id + 1] += job->places[id];
    return ce_parallel_for(threads, 2 + task_count(job), order_task, job, error);
}

static catenc_status fill(const evidence *known, value_table *table, value_table *training,
                          catenc_error *error) {
    quantiles job = {.q = isnan(known->asked->q) ? 0.5 : known->asked->q,
                     .kept = known->needs.kept,
                     .group_count = known->within.size + 2,
                     .task_groups = 1 + known->within.size / 256};
    TRY(ce_statistic_start(known, table, training, &job.tables, error));
    const int threads = ce_threads_for(known->threads, 2 * job.kept->size);
    const bool is_plain = job.tables.folds == 0 && !values_have_weights(job.kept) &&
                          !(known->needs.pool && values_have_weights(known->needs.pool));
    const catenc_status status =
        is_plain ? select_all(&job, threads, error) : read_in_order(&job, threads, error);
    ce_release(job.places);
    ce_release(job.numbers);
    ce_release(job.settled.kept.values);
    TRY(status);
    return ce_statistic_finish(&job.tables, error);
}

static const char *check(const feature *parsed) {
    return isnan(parsed->q) ? "quantile needs q, a share from 0 to 1, as in q=0.9" : NULL;
}

const model_kind ce_median = {
    .language = {STATISTIC("median", 0), UNSEEN_GETS_POOL},
    .keeps = &ce_value_list,
    .fill = fill,
};

const model_kind ce_quantile = {
    .language = {STATISTIC("quantile", OPTION_Q), UNSEEN_GETS_POOL, .check = check},
    .keeps = &ce_value_list,
    .fill = fill,
};
