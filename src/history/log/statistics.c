#include "history/log/statistics.h"

#include <assert.h>

#include "base/parallel.h"
#include "history/log/walk.h"

/* Each share must first take in a whole window, so many would mostly repeat each other's work. */
enum { MOST_SHARES = 8, FEWEST_ROWS_A_SHARE = 32 * 1024 };

typedef struct {
    _Atomic int64_t unseen;
    _Atomic int64_t missing;
} counters;

typedef struct {
    catenc_history *history;
    const question_range *asked;
    feature_group *groups;
    size_t group_count;
    size_t shares;
    double *quanta;    /* by measure; NaN until it is needed */
    counters *counted; /* by feature */
    log_walk *walks;   /* by worker */
} replaying;

static bool can_join(const feature_group *group, const window *own) {
    const window *lengths = group->lengths;
    const size_t measure = own->asked->measure;
    return group->count < MOST_IN_GROUP && lengths->asked->vocabulary == own->asked->vocabulary &&
           (measure == NO_INDEX || group->measure == NO_INDEX || measure == group->measure) &&
           lengths->asked->window.is_set == own->asked->window.is_set &&
           memcmp(&lengths->delay, &own->delay, sizeof own->delay) == 0 &&
           memcmp(&lengths->reach, &own->reach, sizeof own->reach) == 0;
}

static feature_group *find_group(const replaying *job, const window *own) {
    for (size_t i = job->group_count; i-- > 0;)
        if (can_join(&job->groups[i], own))
            return &job->groups[i];
    return NULL;
}

static void join(const replaying *job, feature_group *group, size_t index) {
    window *own = &job->history->windows[index];
    const size_t measure = own->asked->measure;
    /* Only a summary can start from a base. */
    shortcut way = own->bases && job->history->has_dropped ? NO_SHORTCUT
                                                           : history_kind_of(own->asked)->shortcut;
    if (way == IS_SUM || way == IS_MEAN) {
        if (isnan(job->quanta[measure]))
            job->quanta[measure] = ce_narrow_quantum(job->history->log.numbers[measure],
                                                     job->asked->first + job->asked->count);
        group->quantum = job->quanta[measure];
        way = group->quantum != 0 ? way : NO_SHORTCUT;
    }
    own->is_walked = true;
    group->measure = measure == NO_INDEX ? group->measure : measure;
    group->ways[group->count] = way;
    group->features[group->count++] = index;
}

/* A walk counts events anyway, so a plain count joins one where it can. Its own window is then
 * left behind, and catches up when it is next slid. */
static void form_groups(replaying *job) {
    const catenc_history *history = job->history;
    for (size_t i = 0; i < history->plan->feature_count; i++) {
        const window *own = &history->windows[i];
        if (feature_is_slid(own->asked))
            continue;
        feature_group *group = find_group(job, own);
        if (!group)
            *(group = &job->groups[job->group_count++]) =
                (feature_group){.lengths = own, .measure = NO_INDEX};
        join(job, group, i);
    }
    for (size_t i = 0; i < history->plan->feature_count; i++) {
        const feature *asked = history->windows[i].asked;
        if (history_kind_of(asked)->shortcut != IS_COUNT || asked->unit || !asked->window.is_set)
            continue;
        feature_group *group = find_group(job, &history->windows[i]);
        if (group)
            join(job, group, i);
    }
}

/* Returns the values before the rules for unseen and missing keys, as a formula does. */
static double *values_of(const log_walk *walk, size_t nth, const feature *asked, sights *tile) {
    const walked_tile *seen = walk->tile;
    const shortcut way = walk->group->ways[nth];
    const double *counts = way == NO_SHORTCUT ? seen->counts[nth]
                           : way == IS_COUNT  ? seen->events
                                              : seen->known;
    const double *values = way == NO_SHORTCUT   ? seen->values[nth]
                           : way == IS_GREATEST ? seen->extremes[0]
                           : way == IS_LEAST    ? seen->extremes[1]
                                                : seen->sums;
    const double of_nothing = asked->kind->unknown.number;
    const size_t count = tile->count;
    int32_t unseen = 0;
    memcpy(tile->counts, counts, count * sizeof *counts);
    /* As floats, the comparisons are as wide as the sum, and become vector code. */
    for (size_t i = 0; i < count; i++)
        unseen += (float)counts[i] == 0;
    tile->unseen = unseen;
    if (way == IS_COUNT)
        return history_kind_of(asked)->formula(asked, tile);
    for (size_t i = 0; i < count; i++) {
        const double value = values[i];
        tile->values[i] = counts[i] == 0 ? of_nothing : value;
    }
    /* With no events this divides by 1, so the loop needs no branch. */
    for (size_t i = 0; way == IS_MEAN && i < count; i++)
        tile->values[i] /= counts[i] + (counts[i] == 0);
    return tile->values;
}

static catenc_status walk_task(void *context, size_t task, int worker, catenc_error *error) {
    const replaying *job = context;
    const question_range *asked = job->asked;
    const feature_group *group = &job->groups[job->group_count - 1 - task / job->shares];
    const size_t share = task % job->shares;
    const size_t end = asked->first + asked->count * (share + 1) / job->shares;
    log_walk walk = job->walks[worker]; /* apart from its neighbours' cache lines */
    window counted[MOST_IN_GROUP];
    for (size_t i = 0; i < group->count; i++)
        counted[i] = (window){.asked = job->history->windows[group->features[i]].asked};
    sights tile;
    tile.first = asked->first + asked->count * share / job->shares;
    catenc_status status = ce_walk_start(&walk, job->history, group, tile.first, end, error);
    for (; status == CATENC_OK && tile.first < end; tile.first += tile.count) {
        tile.count = MIN(TILE_ROWS, end - tile.first);
        status = ce_walk_on(&walk, tile.first, tile.count, error);
        for (size_t i = 0; status == CATENC_OK && i < group->count; i++)
            ce_write_tile(job->history, &counted[i], asked, &tile,
                          values_of(&walk, i, counted[i].asked, &tile));
    }
    for (size_t i = 0; i < group->count; i++) {
        job->counted[group->features[i]].unseen += counted[i].unseen;
        job->counted[group->features[i]].missing += counted[i].missing;
    }
    job->walks[worker] = walk;
    return status;
}

/* As few as give every thread the same number of tasks. A share has a state for every key, which
 * must not cost more than its rows do. */
static size_t count_shares(const replaying *job, size_t threads) {
    size_t fewest_rows = FEWEST_ROWS_A_SHARE;
    for (size_t i = 0; i < job->group_count; i++)
        fewest_rows =
            MAX(fewest_rows,
                job->history->dictionaries[job->groups[i].lengths->asked->vocabulary]->size);
    size_t shares = 1;
    while (shares < MIN(MOST_SHARES, job->asked->count / fewest_rows) &&
           shares * job->group_count % threads != 0 && shares * job->group_count < 4 * threads)
        shares++;
    return shares;
}

static catenc_status replay(replaying *job, int threads, catenc_error *error) {
    const fit_plan *plan = job->history->plan;
    if (job->asked->first + job->asked->count > UINT32_MAX)
        return FAIL(error, CATENC_PAST_LIMIT,
                    "a replay of statistics has a limit of 2^32 - 1 rows; replay it in parts");
    ALLOCATE(job->walks, (size_t)threads, error);
    ALLOCATE(job->groups, plan->feature_count, error);
    ALLOCATE(job->counted, plan->feature_count, error);
    ALLOCATE(job->quanta, plan->measure_count, error);
    for (size_t i = 0; i < plan->measure_count; i++)
        job->quanta[i] = NAN;
    form_groups(job);
    job->shares = count_shares(job, (size_t)threads);
    TRY(ce_parallel_for(threads, job->group_count * job->shares, walk_task, job, error));
    for (size_t i = 0; i < plan->feature_count; i++) {
        job->history->windows[i].unseen += job->counted[i].unseen;
        job->history->windows[i].missing += job->counted[i].missing;
    }
    return CATENC_OK;
}

catenc_status ce_replay_statistics(catenc_history *history, const question_range *asked,
                                   int threads, catenc_error *error) {
    assert(asked->rows == &history->log && asked->first == history->recorded);
    if (asked->count == 0 || !has_statistics(history->plan))
        return CATENC_OK;
    replaying job = {.history = history, .asked = asked};
    threads = ce_threads_for(threads, 2 * asked->count * history->plan->feature_count);
    const catenc_status status = replay(&job, threads, error);
    for (int i = 0; job.walks && i < threads; i++)
        ce_walk_clear(&job.walks[i]);
    ce_release(job.walks);
    ce_release(job.groups);
    ce_release(job.counted);
    ce_release(job.quanta);
    return status;
}
