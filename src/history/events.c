#include "history/events.h"

#include <assert.h>

#include "base/parallel.h"
#include "dictionary/order.h"

catenc_status ce_events_start(event_list *events, const fit_plan *plan, bool are_questions,
                              catenc_error *error) {
    const size_t count = are_questions ? plan->served_vocabulary_count : plan->vocabulary_count;
    const bool has_labels = !are_questions && plan->needs_target;
    *events = (event_list){.first_measure = !has_labels,
                           .has_late = has_labels && plan->options.id,
                           .has_arrivals = plan->options.arrival_time != NULL};
    ALLOCATE(events->ids, count, error);
    events->vocabulary_count = count;
    ALLOCATE(events->numbers, plan->measure_count, error);
    events->measure_count = are_questions ? 0 : plan->measure_count;
    return CATENC_OK;
}

void ce_events_clear(event_list *events) {
    for (size_t index = 0; index < events->vocabulary_count; index++)
        ce_release(events->ids[index]);
    ce_release((void *)events->ids);
    ce_release(events->wholes);
    ce_release(events->rests);
    for (size_t i = 0; i < events->measure_count; i++)
        ce_release(events->numbers[i]);
    ce_release((void *)events->numbers);
    ce_release(events->late);
    ce_release(events->arrivals);
    ce_release(events->replaced);
}

catenc_status ce_events_reserve(event_list *events, size_t count, catenc_error *error) {
    RESERVE_UNSET(events->wholes, count, error);
    if (events->rests)
        RESERVE_UNSET(events->rests, count, error);
    for (size_t i = events->first_measure; i < events->measure_count; i++)
        RESERVE_UNSET(events->numbers[i], count, error);
    if (events->has_late)
        RESERVE_UNSET(events->late, count, error);
    if (events->has_arrivals)
        RESERVE_UNSET(events->arrivals, count, error);
    for (size_t index = 0; index < events->vocabulary_count; index++)
        RESERVE_UNSET(events->ids[index], count, error);
    return CATENC_OK;
}

static bool is_sorted(const event_list *events, size_t first, size_t end) {
    /* Written so that it becomes vector code. A leap of half of all time passes for a fall, which
     * only costs a sort. */
    const uint64_t *wholes = (const uint64_t *)events->wholes;
    uint64_t signs = 0;
    for (size_t row = first + 1; row < end; row++)
        signs |= (wholes[row] - wholes[row - 1]) | (wholes[row] & ~wholes[row - 1]);
    bool falls = signs >> 63;
    for (size_t row = first + 1; events->rests && row < end; row++)
        falls |= is_before(event_time(events, row), event_time(events, row - 1));
    return !falls;
}

/* Times are read a block at a time, so that their order is checked in the fastest cache. */
enum { BLOCK_ROWS = 1024, TASK_ROWS = 16 * BLOCK_ROWS };

typedef struct {
    const event_list *events;
    size_t first;
    const time_reader *times;
    _Atomic bool falls;
    _Atomic bool needs_rests;
} time_reading;

static catenc_status read_moments(time_reading *job, size_t begin, size_t end,
                                  catenc_error *error) {
    const event_list *events = job->events;
    for (size_t row = begin; row < end && !job->needs_rests; row++) {
        moment time;
        TRY(ce_read_moment(job->times, row, &time, NULL, error));
        events->wholes[job->first + row] = time.whole;
        if (events->rests)
            events->rests[job->first + row] = time.rest;
        else if (time.rest != 0)
            job->needs_rests = true;
    }
    return CATENC_OK;
}

static catenc_status read_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker;
    time_reading *job = context;
    const event_list *events = job->events;
    const size_t start = task * TASK_ROWS;
    const size_t stop = MIN(start + TASK_ROWS, job->times->source->rows);
    for (size_t begin = start; begin < stop; begin += BLOCK_ROWS) {
        const size_t count = MIN(BLOCK_ROWS, stop - begin);
        const size_t place = job->first + begin;
        if (!ce_copy_whole_steps(job->times, begin, count, events->wholes + place))
            TRY(read_moments(job, begin, begin + count, error));
        else if (events->rests)
            memset(events->rests + place, 0, count * sizeof *events->rests);
        if (job->needs_rests)
            break;
        if (!job->falls && !is_sorted(events, place - (begin > start), place + count))
            job->falls = true;
    }
    return CATENC_OK;
}

/* The first time that is not whole stops the threads, and they start again with room for rests. */
catenc_status ce_events_read_times(event_list *events, size_t first, const time_reader *times,
                                   int threads, catenc_error *error) {
    const size_t count = times->source->rows;
    const size_t tasks = (count + TASK_ROWS - 1) / TASK_ROWS;
    time_reading job = {events, first, times, events->may_be_unsorted, false};
    threads = ce_threads_for(threads, column_is_text(times->source) ? 8 * count : count / 2);
    catenc_status status = ce_parallel_for(threads, tasks, read_task, &job, error);
    if (job.needs_rests) {
        ALLOCATE(events->rests, first + count, error);
        job.needs_rests = false;
        status = ce_parallel_for(threads, tasks, read_task, &job, error);
    }
    TRY(status);
    events->may_be_unsorted = job.falls;
    /* A task does not look at the row before its first, which another thread was writing. */
    for (size_t seam = first; seam < first + count; seam += TASK_ROWS)
        events->may_be_unsorted |= seam > 0 && !is_sorted(events, seam - 1, seam + 1);
    return CATENC_OK;
}

ALWAYS_INLINE void permute(void *values, size_t size, const uint32_t *order, size_t count,
                           char *spare) {
    for (size_t row = 0; row < count; row++)
        memcpy(spare + row * size, (const char *)values + order[row] * size, size);
    memcpy(values, spare, count * size);
}

/* `items` end up in order, with their wholes as ranks. The sort is stable, so rests go first. */
static catenc_status rank_rows(const event_list *events, size_t first, size_t count,
                               ranked_id *items, uint32_t *order, catenc_error *error) {
    for (uint32_t row = 0; row < count; row++)
        items[row] = (ranked_id){(uint64_t)event_arrival(events, first + row).rest, row};
    if (events->rests || events->has_arrivals)
        TRY(ce_sort_ranked(items, count, error));
    for (size_t row = 0; row < count; row++)
        /* With the sign bit flipped, signed times sort as unsigned ranks. */
        items[row].rank = (uint64_t)event_arrival(events, first + items[row].id).whole ^ UINT64_C(1)
                                                                                             << 63;
    TRY(ce_sort_ranked(items, count, error));
    for (size_t row = 0; row < count; row++)
        order[row] = items[row].id;
    return CATENC_OK;
}

static catenc_status make_sorting_room(size_t count, uint32_t **order, ranked_id **items,
                                       catenc_error *error) {
    if (count > UINT32_MAX)
        return FAIL(
            error, CATENC_PAST_LIMIT,
            "a table that is not in time order has a limit of 2^32 - 1 rows; sort it first");
    ALLOCATE_UNSET(*order, count, error);
    ALLOCATE_UNSET(*items, count, error);
    return CATENC_OK;
}

catenc_status ce_events_arrival_order(const event_list *events, size_t count, uint32_t **order,
                                      catenc_error *error) {
    size_t row = 1;
    while (row < count && !is_before(event_arrival(events, row), event_arrival(events, row - 1)))
        row++;
    if (row >= count)
        return CATENC_OK;
    ranked_id *items;
    TRY(make_sorting_room(count, order, &items, error));
    const catenc_status status = rank_rows(events, 0, count, items, *order, error);
    ce_release(items);
    return status;
}

/* Rows with arrivals go to the stream, and are never sorted so. Once the times are back out of
 * `items`, it serves as spare room: an item is larger than any value. */
static catenc_status sort_rows(event_list *events, size_t first, size_t count, ranked_id *items,
                               uint32_t *order, catenc_error *error) {
    assert(!events->has_arrivals);
    TRY(rank_rows(events, first, count, items, order, error));
    for (size_t row = 0; row < count; row++)
        events->wholes[first + row] = (int64_t)(items[row].rank ^ UINT64_C(1) << 63);
    if (events->rests)
        permute(events->rests + first, sizeof *events->rests, order, count, (char *)items);
    for (size_t i = events->first_measure; i < events->measure_count; i++)
        permute(events->numbers[i] + first, sizeof(double), order, count, (char *)items);
    for (size_t index = 0; index < events->vocabulary_count; index++)
        permute(events->ids[index] + first, sizeof **events->ids, order, count, (char *)items);
    return CATENC_OK;
}

catenc_status ce_events_sort(event_list *events, size_t first, size_t count, uint32_t **order,
                             catenc_error *error) {
    events->may_be_unsorted = events->may_be_unsorted && !is_sorted(events, first, first + count);
    if (!events->may_be_unsorted)
        return CATENC_OK;
    ranked_id *items;
    TRY(make_sorting_room(count, order, &items, error));
    catenc_status status = sort_rows(events, first, count, items, *order, error);
    events->may_be_unsorted = status != CATENC_OK;
    ce_release(items);
    return status;
}

void ce_events_drop_idle_rests(event_list *events, size_t count) {
    for (size_t row = 0; row < count; row++)
        if (events->rests[row] != 0)
            return;
    ce_release(events->rests);
    events->rests = NULL;
}

/* `address` is that of an array's pointer, whatever its type, since shrinking may move the array.
 */
static void keep(void *address, size_t size, size_t first, size_t count) {
    char *values;
    memcpy((void *)&values, address, sizeof values);
    if (!values)
        return;
    memmove(values, values + first * size, count * size);
    ce_shrink(address, count, size);
}

void ce_events_keep(event_list *events, size_t first, size_t count) {
    keep((void *)&events->wholes, sizeof *events->wholes, first, count);
    keep((void *)&events->rests, sizeof *events->rests, first, count);
    for (size_t i = 0; i < events->measure_count; i++)
        keep((void *)&events->numbers[i], sizeof(double), first, count);
    if (events->has_late)
        keep((void *)&events->late, sizeof *events->late, first, count);
    keep((void *)&events->arrivals, sizeof *events->arrivals, 0, 0);
    for (size_t index = 0; index < events->vocabulary_count; index++)
        keep((void *)&events->ids[index], sizeof **events->ids, first, count);
}

/* Steps that double lead away from the guess until they pass the place, and then a search halves.
 */
size_t ce_events_before(const event_list *events, size_t count, moment time, size_t guess) {
    assert(guess <= count);
    size_t low = guess;
    size_t high = guess;
    for (size_t step = 1; high < count && is_before(event_time(events, high), time); step *= 2) {
        low = high + 1;
        high = MIN(high + step, count);
    }
    for (size_t step = 1; low > 0 && !is_before(event_time(events, low - 1), time); step *= 2) {
        high = low - 1;
        low -= MIN(step, low);
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (is_before(event_time(events, middle), time))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
