#include "history/log/answers.h"

#include <assert.h>

#include "base/parallel.h"
#include "history/log/count_kernel.h"
#include "history/log/window.h"
#include "history/output.h"

enum { FEWEST_ROWS_A_SHARE = 64 * 1024, AHEAD = 32 };

static void look(const catenc_history *history, window *own, const event_list *rows, sights *tile) {
    const uint32_t *ids = rows->ids[own->asked->vocabulary] + tile->first;
    const bool needs_sums = feature_needs(own->asked, NEEDS_SUMS);
    const bool needs_pool = feature_needs(own->asked, NEEDS_POOL);
    double pool_sum = 0;
    for (size_t i = 0; i < tile->count; i++) {
        moment time = event_time(rows, tile->first + i);
        if (i == 0 || is_before(event_time(rows, tile->first + i - 1), time)) {
            ce_window_slide(history, own, time);
            pool_sum = needs_sums && needs_pool ? fixed_value(own->total_sum) : 0;
        }
        const uint32_t later = ids[MIN(i + AHEAD, tile->count - 1)];
        const uint64_t n = own->counts[ids[i]];
        prefetch(&own->counts[later]);
        tile->counts[i] = (double)n;
        tile->unseen += n == 0;
        if (needs_pool) {
            tile->pool_counts[i] = (double)own->total;
            tile->pool_sums[i] = pool_sum;
        }
        if (needs_sums) {
            prefetch(&own->sums[later]);
            tile->sums[i] = n > 0 ? fixed_value(own->sums[ids[i]]) : 0;
        }
    }
}

/* In the log, a key can be missing only if its dictionary knows that key. */
static bool may_be_missing(const catenc_history *history, const event_list *rows, size_t index) {
    vocabulary keys = plan_vocabulary(history->plan, history->dictionaries, index);
    return rows != &history->log || vocabulary_has_missing(&keys);
}

/* A missing key is not also counted as unseen. */
static void apply_rules(const catenc_history *history, window *own, const event_list *rows,
                        const sights *tile, double *values) {
    const feature *asked = own->asked;
    const rule usual = asked->kind->unknown; /* which the formula has followed */
    const bool looks_for_missing = may_be_missing(history, rows, asked->vocabulary);
    const bool replaces_unseen =
        asked->unknown.kind == RULE_NUMBER &&
        (usual.kind != RULE_NUMBER || load64(&asked->unknown.number) != load64(&usual.number));
    own->unseen += tile->unseen;
    for (size_t i = 0; (looks_for_missing || replaces_unseen) && i < tile->count; i++) {
        const bool is_new = tile->counts[i] == 0;
        const bool is_missing = looks_for_missing &&
                                event_is_missing(history, rows, asked->vocabulary, tile->first + i);
        own->missing += is_missing;
        own->unseen -= is_missing && is_new;
        values[i] = ruled_value(asked, values[i], is_new, is_missing);
    }
}

void ce_write_tile(const catenc_history *history, window *own, const question_range *asked,
                   const sights *tile, double *values) {
    const catenc_matrix matrix = *asked->matrix;
    const size_t output = (size_t)(own->asked - history->plan->features);
    const size_t first = tile->first - asked->first;
    const size_t count = tile->count;
    apply_rules(history, own, asked->rows, tile, values);
    if (!asked->order && matrix.layout == CATENC_FLOAT64 && matrix.row_stride == 1) {
        memcpy((double *)matrix.values + first + (int64_t)output * matrix.column_stride, values,
               count * sizeof *values);
        return;
    }
    for (size_t i = 0; i < count; i++)
        write_value(&matrix, asked->order ? asked->order[first + i] : first + i, output, values[i]);
}

/* Threads take whole features or, where those are too few, shares of the rows. Each share but the
 * last works on a copy of the window, so that the history's own ends at the latest time. */
typedef struct {
    catenc_history *history;
    const question_range *asked;
    size_t shares;
    window copies[MAX_THREADS]; /* by task */
    _Atomic bool lacks_room;
} answering;

static catenc_status answer_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    answering *job = context;
    const question_range *asked = job->asked;
    const size_t output = task / job->shares;
    const size_t share = task % job->shares;
    window *kept = share + 1 == job->shares ? &job->history->windows[output] : &job->copies[task];
    window own = *kept; /* apart from its neighbours' cache lines */
    if (own.is_walked)
        return CATENC_OK;
    const size_t end = asked->first + asked->count * (share + 1) / job->shares;
    sights tile;
    for (tile.first = asked->first + asked->count * share / job->shares; tile.first < end;
         tile.first += tile.count) {
        tile.count = MIN(TILE_ROWS, end - tile.first);
        tile.unseen = 0;
        if (ce_can_count_quickly(job->history, &own, asked->rows, tile.first))
            tile.unseen = ce_count_quickly(job->history, &own, tile.first, tile.count, tile.counts);
        else
            look(job->history, &own, asked->rows, &tile);
        double *values = history_kind_of(own.asked)->formula(own.asked, &tile);
        ce_write_tile(job->history, &own, asked, &tile, values);
    }
    *kept = own;
    return CATENC_OK;
}

static catenc_status copy_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    answering *job = context;
    window *own = &job->history->windows[task / job->shares];
    if (task % job->shares + 1 < job->shares && !own->is_walked &&
        !ce_window_copy(job->history, own, &job->copies[task]))
        job->lacks_room = true;
    job->copies[task].is_walked = own->is_walked; /* the last share writes to `own` meanwhile */
    return CATENC_OK;
}

static size_t most_keys(const catenc_history *history) {
    size_t most = 0;
    for (size_t i = 0; i < history->plan->vocabulary_count; i++)
        most = MAX(most, history->dictionaries[i]->size);
    return most;
}

/* Without the memory for copies, the work is simply not shared. */
static void answer_in_shares(answering *job, int threads) {
    catenc_history *history = job->history;
    const size_t shares = job->shares;
    const size_t tasks = history->plan->feature_count * shares;
    const size_t copies = tasks - history->plan->feature_count;
    assert(tasks <= COUNT_OF(job->copies));
    memset(job->copies, 0, sizeof job->copies);
    job->lacks_room = false;
    ce_parallel_for(ce_threads_for(threads, (copies - 1) * most_keys(history)), tasks, copy_task,
                    job, NULL);
    if (job->lacks_room)
        job->shares = 1;
    ce_parallel_for(threads, history->plan->feature_count * job->shares, answer_task, job, NULL);
    for (size_t task = 0; task < tasks; task++) {
        history->windows[task / shares].unseen += job->copies[task].unseen;
        history->windows[task / shares].missing += job->copies[task].missing;
        ce_window_clear(&job->copies[task]);
    }
}

void ce_answer(catenc_history *history, const question_range *asked, int threads) {
    assert(!history->stream);
    const size_t features = history->plan->feature_count;
    threads = ce_threads_for(threads, 2 * asked->count * features);
    /* The copies are large, and are cleared only if they will be used. */
    answering job;
    job.history = history;
    job.asked = asked;
    /* A share copies a count for every key, which must not cost more than its rows do. */
    const size_t keys = most_keys(history);
    const size_t fewest_rows = MAX(FEWEST_ROWS_A_SHARE, keys / 4);
    job.shares = MAX(MIN((size_t)threads / features, asked->count / fewest_rows), 1);
    if (job.shares > 1)
        answer_in_shares(&job, threads);
    else
        ce_parallel_for(threads, features, answer_task, &job, NULL);
    history->progress.encoded += (int64_t)asked->count;
}
