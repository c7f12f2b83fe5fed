#include "accumulators/value_list.h"

#include <assert.h>

#include "base/parallel.h"
#include "dictionary/order.h"

/* So few entries are not worth settling. */
enum { FEW_ENTRIES = 1 << 20, TASK_IDS = 256 };

static const cell_shape plain_shape = {1, sizeof(plain_entry) / sizeof(double), false};
static const cell_shape weighed_shape = {1, sizeof(weighed_entry) / sizeof(double), false};

static plain_entry *entry_at(const accumulator *own, size_t place) {
    return (plain_entry *)cells_of(&own->kept, place);
}

static double weight_at(const accumulator *own, size_t place) {
    return values_have_weights(own) ? ((const weighed_entry *)own->kept.values)[place].weight : 1;
}

ALWAYS_INLINE void append(accumulator *own, plain_entry entry, double weight) {
    if (values_have_weights(own))
        ((weighed_entry *)own->kept.values)[own->size++] = (weighed_entry){entry, weight};
    else
        ((plain_entry *)own->kept.values)[own->size++] = entry;
}

typedef struct {
    const accumulator *list;
    size_t *ends; /* by id */
    /* An item stands for an entry by its place or, where the rest of it is known, by its fold. */
    ranked_id *items;
    ranked_id *spare;
} settling;

static size_t start_of(const settling *job, size_t id) {
    return id > 0 ? job->ends[id - 1] : 0;
}

/* A counting sort, which keeps the row order. Each of `ends` starts as its id's start, and moves
 * on. */
static void group_by_id(const settling *job) {
    const accumulator *list = job->list;
    for (size_t place = 0; place < list->size; place++)
        job->ends[entry_at(list, place)->id + 1]++;
    for (size_t id = 0; id < list->id_count; id++)
        job->ends[id + 1] += job->ends[id];
    for (size_t place = 0; place < list->size; place++) {
        const plain_entry entry = *entry_at(list, place);
        job->items[job->ends[entry.id]++] = (ranked_id){
            rank_of_number(entry.value), values_have_weights(list) ? (uint32_t)place : entry.fold};
    }
}

static catenc_status sort_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const settling *job = context;
    for (size_t id = task * TASK_IDS; id < MIN((task + 1) * TASK_IDS, job->list->id_count); id++) {
        const size_t start = start_of(job, id);
        ce_sort_ranked_in(job->items + start, job->spare + start, job->ends[id] - start);
    }
    return CATENC_OK;
}

/* Joins the items of one id and value, from `first` on, and returns where they end. */
static size_t join_equal(const settling *job, uint32_t id, size_t first, accumulator *settled) {
    weighed_entry *entries = (weighed_entry *)settled->kept.values;
    const size_t start = settled->size;
    const uint64_t rank = job->items[first].rank;
    for (; first < job->ends[id] && job->items[first].rank == rank; first++) {
        const uint32_t mark = job->items[first].id;
        const uint32_t fold =
            values_have_weights(job->list) ? entry_at(job->list, mark)->fold : mark;
        size_t at = start;
        while (at < settled->size && entries[at].plain.fold < fold)
            at++;
        if (at == settled->size || entries[at].plain.fold != fold) {
            for (size_t later = settled->size++; later > at; later--)
                entries[later] = entries[later - 1];
            entries[at] = (weighed_entry){{id, fold, number_of_rank(rank)}, 0};
        }
        entries[at].weight += weight_at(job->list, mark);
    }
    return first;
}

static catenc_status sort_and_join(settling *job, int threads, accumulator *settled,
                                   catenc_error *error) {
    const accumulator *list = job->list;
    ALLOCATE(job->ends, list->id_count + 1, error);
    ALLOCATE_UNSET(job->items, list->size, error);
    ALLOCATE_UNSET(job->spare, list->size, error);
    group_by_id(job);
    TRY(ce_parallel_for(ce_threads_for(threads, 8 * list->size),
                        (list->id_count + TASK_IDS - 1) / TASK_IDS, sort_task, job, error));
    ce_release(job->spare);
    job->spare = NULL;
    ALLOCATE_UNSET(settled->kept.values, list->size * weighed_shape.width, error);
    for (uint32_t id = 0; id < list->id_count; id++)
        for (size_t first = start_of(job, id); first < job->ends[id];)
            first = join_equal(job, id, first, settled);
    settled->settled = settled->size;
    return CATENC_OK;
}

static catenc_status settle(const accumulator *own, int threads, accumulator *settled,
                            catenc_error *error) {
    *settled = *own;
    settled->kept = (cells){weighed_shape, NULL};
    settled->size = 0;
    settling job = {.list = own};
    const catenc_status status = sort_and_join(&job, threads, settled, error);
    ce_release(job.ends);
    ce_release(job.items);
    ce_release(job.spare);
    return status;
}

static cell_shape shape_of(const accumulator *own, const demand *asked) {
    const bool has_weights = asked->is_weighted || values_have_weights(own) ||
                             (asked->joining && values_have_weights(asked->joining));
    return has_weights ? weighed_shape : plain_shape;
}

static catenc_status prepare(accumulator *own, const demand *asked, accumulator *next,
                             catenc_error *error) {
    const size_t coming = asked->joining ? asked->joining->size : asked->rows;
    /* Settling is also how a list gets its weights. */
    const bool settles = own->size > 2 * own->settled + FEW_ENTRIES ||
                         shape_of(own, asked).width != own->kept.shape.width;
    if (settles)
        TRY(settle(own, 1, next, error));
    if (next->size + coming > MAX_QUANTILE_VALUES)
        return FAIL(error, CATENC_PAST_LIMIT,
                    "a quantile has more pairs of key and value than the limit of 2^32 - 1; round "
                    "the measure, or fit on a sample");
    accumulator *growing = settles ? next : own;
    RESERVE_UNSET(growing->kept.values, (next->size + coming) * next->kept.shape.width, error);
    return CATENC_OK;
}

static void add(accumulator *own, const cell_rows *rows, uint32_t share, uint32_t shares) {
    (void)share, (void)shares;
    assert(shares == 1);
    accumulator list = *own; /* a copy, so that its size can stay in a register */
    for (size_t row = 0; row < rows->count; row++)
        if (rows->ids[row] != NO_ID)
            append(&list,
                   (plain_entry){rows->ids[row], rows->folds ? rows->folds[row] : 0,
                                 rows->numbers[row] + 0.0},
                   weight_of_row(rows, row));
    own->size = list.size;
}

static void merge(accumulator *own, const accumulator *other, number_maps maps) {
    for (size_t place = 0; place < other->size; place++) {
        const plain_entry entry = *entry_at(other, place);
        append(
            own,
            (plain_entry){mapped(maps.ids, entry.id), mapped(maps.folds, entry.fold), entry.value},
            weight_at(other, place));
    }
}

static bool is_sound(const accumulator *own, const demand *asked) {
    bool sound = own->size <= MAX_QUANTILE_VALUES;
    for (size_t place = 0; sound && place < own->size; place++) {
        const plain_entry entry = *entry_at(own, place);
        sound = entry.id < asked->id_count && entry.fold < asked->folds &&
                fabs(entry.value) <= LARGEST_NUMBER && weight_at(own, place) > 0 &&
                weight_at(own, place) < 1e200;
    }
    return sound;
}

const accumulator_type ce_value_list = {.tag = "AVAL",
                                        .shape = shape_of,
                                        .prepare = prepare,
                                        .add = add,
                                        .merge = merge,
                                        .settle = settle,
                                        .is_sound = is_sound};
