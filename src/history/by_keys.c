/* Replaying statistics over the log: its rows are dealt out by key, answered there (runs.h), and
 * their values gathered back into time order. It changes nothing but the counters, and those last,
 * so it can come before the held rows join the log, and fail. */
#include "base/parallel.h"
#include "dictionary/order.h"
#include "history/runs.h"

enum { TASK_ROWS = 4096, GATHERED_ROWS = 256, AHEAD = 32 };

typedef struct {
    _Atomic int64_t unseen;
    _Atomic int64_t missing;
    bool is_grouped;
} feature_progress;

typedef struct {
    const catenc_history *history;
    const questions *asked;
    size_t rows; /* recorded and held */
    int threads;
    feature_progress *features;
    /* For the vocabulary in hand. */
    size_t vocabulary;
    size_t shares;     /* of the rows, each with its own cursors */
    uint32_t *cursors; /* by share and id */
    uint32_t *places;  /* each row's slot; AHEAD more can be read */
    key_run *runs;
    size_t run_count;
    size_t *tasks; /* the first run of each */
    size_t task_count;
    feature_group group;
    run_room rooms[MAX_THREADS];
} replaying;

static size_t key_count(const replaying *job) {
    return job->history->dictionaries[job->vocabulary]->size;
}

/* Moves a share's cursors past its rows. From zeros, that counts them. */
ALWAYS_INLINE void pass_rows(const replaying *job, size_t share, bool places_rows) {
    const uint32_t *ids = job->history->log.ids[job->vocabulary];
    uint32_t *cursors = job->cursors + share * key_count(job);
    uint32_t *places = job->places;
    const size_t end = job->rows * (share + 1) / job->shares;
    for (size_t row = job->rows * share / job->shares; row < end; row++) {
        prefetch(&cursors[ids[MIN(row + AHEAD, end - 1)]]);
        const uint32_t place = cursors[ids[row]]++;
        if (places_rows)
            places[row] = place;
    }
}

static catenc_status count_task(void *context, size_t share, int worker, catenc_error *error) {
    (void)worker, (void)error;
    pass_rows(context, share, false);
    return CATENC_OK;
}

static catenc_status place_task(void *context, size_t share, int worker, catenc_error *error) {
    (void)worker, (void)error;
    pass_rows(context, share, true);
    return CATENC_OK;
}

static catenc_status place_by_counting(replaying *job, catenc_error *error) {
    const size_t keys = key_count(job);
    job->shares = MAX(MIN((size_t)job->threads, job->rows / keys), 1);
    ce_release(job->cursors);
    ALLOCATE(job->cursors, job->shares * keys, error);
    ce_parallel_for(job->threads, job->shares, count_task, job, NULL);
    for (uint32_t id = 0, next = 0; id < keys; id++) {
        const uint32_t start = next;
        for (size_t share = 0; share < job->shares; share++) {
            const uint32_t count = job->cursors[share * keys + id];
            job->cursors[share * keys + id] = next;
            next += count;
        }
        job->runs[job->run_count] = (key_run){id, start};
        job->run_count += next > start;
    }
    return ce_parallel_for(job->threads, job->shares, place_task, job, NULL);
}

/* A feature with no window keeps every key, and a small table must not pay for them all. */
static catenc_status place_by_sorting(replaying *job, catenc_error *error) {
    ranked_id *items;
    ALLOCATE_UNSET(items, job->rows, error);
    for (uint32_t row = 0; row < job->rows; row++)
        items[row] = (ranked_id){job->history->log.ids[job->vocabulary][row], row};
    const catenc_status status = ce_sort_ranked(items, job->rows, error);
    for (uint32_t place = 0; status == CATENC_OK && place < job->rows; place++) {
        job->places[items[place].id] = place;
        if (place == 0 || items[place].rank != items[place - 1].rank)
            job->runs[job->run_count++] = (key_run){(uint32_t)items[place].rank, place};
    }
    ce_release(items);
    return status;
}

static catenc_status place_rows(replaying *job, size_t index, catenc_error *error) {
    job->vocabulary = index;
    job->run_count = job->task_count = 0;
    RESERVE_UNSET(job->runs, MIN(key_count(job), job->rows) + 1, error);
    TRY(key_count(job) / 8 > job->rows ? place_by_sorting(job, error)
                                       : place_by_counting(job, error));
    job->runs[job->run_count].start = (uint32_t)job->rows;
    for (size_t run = 0, full = 0; run < job->run_count; run++)
        if (job->runs[run].start >= full) {
            job->tasks[job->task_count++] = run;
            full = (size_t)job->runs[run].start + TASK_ROWS;
        }
    job->tasks[job->task_count] = job->run_count;
    return CATENC_OK;
}

static catenc_status deal_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const replaying *job = context;
    const event_list log = job->history->log;
    const size_t measure = job->history->plan->features[job->group.features[0]].measure;
    const double *numbers = measure == NO_INDEX ? NULL : log.numbers[measure];
    const uint32_t *places = job->places;
    cell *slots = job->group.slots;
    const size_t width = job->group.width;
    const size_t end = job->rows * (task + 1) / (size_t)job->threads;
    for (size_t row = job->rows * task / (size_t)job->threads; row < end; row++) {
        cell *own = slots + places[row] * width;
        prefetch_to_write(slots + places[row + AHEAD] * width);
        own[WHOLE_CELL].integer = log.wholes[row];
        own[NUMBER_CELL].number = numbers ? numbers[row] : 0;
        if (log.rests)
            own[REST_CELL].integer = log.rests[row];
    }
    return CATENC_OK;
}

static catenc_status answer_task(void *context, size_t task, int worker, catenc_error *error) {
    replaying *job = context;
    return ce_answer_runs(&job->group, job->runs + job->tasks[task],
                          job->tasks[task + 1] - job->tasks[task], &job->rooms[worker], error);
}

/* Applies the rules for unseen and missing keys. A missing key is not also counted as unseen. */
static void gather_tile(const replaying *job, size_t member, size_t first, size_t count,
                        const bool *are_missing, int64_t *unseen) {
    const size_t output = job->group.features[member];
    const feature *asked = &job->history->plan->features[output];
    const cell empty = {.number = ruled_value(asked, asked->kind->unknown.number, true, false)};
    const uint32_t *places = job->places + first;
    const cell *slots = job->group.slots + member;
    const size_t width = job->group.width;
    double values[GATHERED_ROWS];
    int64_t new_rows = 0;
    for (size_t i = 0; i < count; i++) {
        cell value = slots[places[i] * width];
        const int64_t is_new = value.integer == NOTHING_SEEN;
        value.integer ^= -is_new & (NOTHING_SEEN ^ empty.integer);
        values[i] = value.number;
        new_rows += is_new;
    }
    for (size_t i = 0; are_missing && i < count; i++) {
        new_rows -= are_missing[i] && slots[places[i] * width].integer == NOTHING_SEEN;
        values[i] = ruled_value(asked, values[i], false, are_missing[i]);
    }
    *unseen += new_rows;
    ce_write_values(job->asked, output, first, count, values);
}

static catenc_status gather_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const replaying *job = context;
    const catenc_history *history = job->history;
    const feature_group *group = &job->group;
    const vocabulary keys = spec_vocabulary(history->plan, history->dictionaries, job->vocabulary);
    const bool looks_for_missing = vocabulary_has_missing(&keys);
    const size_t tasks = (size_t)job->threads;
    const size_t end = job->asked->first + job->asked->count * (task + 1) / tasks;
    int64_t unseen[MOST_IN_GROUP] = {0};
    int64_t missing = 0;
    for (size_t first = job->asked->first + job->asked->count * task / tasks; first < end;
         first += GATHERED_ROWS) {
        const size_t count = MIN(GATHERED_ROWS, end - first);
        bool are_missing[GATHERED_ROWS];
        for (size_t row = first; row < first + count; row++) {
            const cell *own = group->slots + job->places[row] * group->width;
            prefetch(own);
            prefetch(own + group->count - 1);
        }
        for (size_t i = 0; looks_for_missing && i < count; i++)
            missing += are_missing[i] =
                ce_event_is_missing(history, &history->log, job->vocabulary, first + i);
        for (size_t i = 0; i < group->count; i++)
            gather_tile(job, i, first, count, looks_for_missing ? are_missing : NULL, &unseen[i]);
    }
    for (size_t i = 0; i < group->count; i++) {
        job->features[group->features[i]].unseen += unseen[i];
        job->features[group->features[i]].missing += missing;
    }
    return CATENC_OK;
}

static bool is_waiting(const replaying *job, size_t index) {
    return !feature_is_slid(&job->history->plan->features[index]) &&
           !job->features[index].is_grouped;
}

/* Takes the features that wait with the key and the measure of `first`, a window at a time. */
static void form_group(replaying *job, size_t first) {
    const window *windows = job->history->windows;
    const size_t count = job->history->plan->feature_count;
    const feature *leader = windows[first].asked;
    feature_group *group = &job->group;
    group->count = 0;
    for (size_t pass = 0; pass < MOST_IN_GROUP; pass++) {
        const window *lengths = NULL;
        for (size_t i = first; i < count && group->count < MOST_IN_GROUP; i++) {
            if (!is_waiting(job, i) || windows[i].asked->vocabulary != leader->vocabulary ||
                windows[i].asked->measure != leader->measure ||
                (lengths && !have_same_lengths(lengths, &windows[i])))
                continue;
            lengths = &windows[i];
            job->features[i].is_grouped = true;
            group->features[group->count++] = i;
        }
    }
    group->width =
        MAX(group->count, (size_t)(job->history->log.rests ? REST_CELL : NUMBER_CELL) + 1);
}

static catenc_status replay_group(replaying *job, size_t first, catenc_error *error) {
    form_group(job, first);
    RESERVE_UNSET(job->group.slots, job->rows * job->group.width, error);
    ce_parallel_for(job->threads, (size_t)job->threads, deal_task, job, NULL);
    TRY(ce_parallel_for(job->threads, job->task_count, answer_task, job, error));
    return ce_parallel_for(job->threads, (size_t)job->threads, gather_task, job, NULL);
}

static catenc_status replay_all(replaying *job, catenc_error *error) {
    const spec *plan = job->history->plan;
    if (job->rows > UINT32_MAX)
        return FAIL(error, CATENC_PAST_LIMIT,
                    "a replay of statistics has a limit of 2^32 - 1 rows; replay it in parts");
    ALLOCATE(job->features, plan->feature_count, error);
    ALLOCATE_UNSET(job->tasks, job->rows / TASK_ROWS + 2, error);
    ALLOCATE_UNSET(job->places, job->rows + AHEAD, error);
    memset(job->places + job->rows, 0, AHEAD * sizeof *job->places);
    for (size_t first = 0; first < plan->feature_count; first++) {
        if (!is_waiting(job, first))
            continue;
        TRY(place_rows(job, plan->features[first].vocabulary, error));
        for (size_t i = first; i < plan->feature_count; i++)
            if (is_waiting(job, i) && plan->features[i].vocabulary == job->vocabulary)
                TRY(replay_group(job, i, error));
    }
    return CATENC_OK;
}

catenc_status ce_replay_statistics(catenc_history *history, const questions *asked, int threads,
                                   catenc_error *error) {
    if (asked->count == 0 || !has_statistics(history->plan))
        return CATENC_OK;
    replaying job = {.history = history,
                     .asked = asked,
                     .rows = asked->first + asked->count,
                     .threads = ce_threads_for(threads, 2 * (asked->first + asked->count)),
                     .group.history = history};
    const catenc_status status = replay_all(&job, error);
    for (size_t i = 0; status == CATENC_OK && i < history->plan->feature_count; i++) {
        history->windows[i].unseen += job.features[i].unseen;
        history->windows[i].missing += job.features[i].missing;
    }
    for (int i = 0; i < job.threads; i++)
        ce_run_room_clear(&job.rooms[i]);
    ce_release(job.features);
    ce_release(job.cursors);
    ce_release(job.places);
    ce_release(job.runs);
    ce_release(job.tasks);
    ce_release(job.group.slots);
    return status;
}
