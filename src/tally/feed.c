#include "tally/feed.h"

#include "base/parallel.h"

/* Each number is fed in row order by one thread, so that no bit depends on the thread count:
 * threads take whole accumulators or, where those are too few, shares of one's ids. Where order
 * cannot matter, a share may instead be a range of rows, added up apart. */
typedef struct {
    catenc_tally *tally;
    const ready_rows *rows;
    accumulator **fed; /* those that have work to do */
    size_t fed_count;
    uint32_t shares; /* a power of two */
    double **apart;  /* by place in `fed`: cells for each share but the first, or NULL */
} feeding;

static cell_rows slice_rows(cell_rows rows, size_t first, size_t count) {
    return (cell_rows){count,
                       rows.ids ? rows.ids + first : NULL,
                       rows.folds ? rows.folds + first : NULL,
                       rows.weights ? rows.weights + first : NULL,
                       rows.numbers ? rows.numbers + first : NULL,
                       rows.classes ? rows.classes + first : NULL,
                       rows.is_large};
}

enum { BLOCK = 2048 };

/* Rows that were chosen from a batch, each with its id. */
typedef struct {
    size_t count;
    size_t rows[BLOCK];
    uint32_t ids[BLOCK];
} choice;

static void add_choice(accumulator *own, const cell_rows *all, choice *chosen, uint32_t share,
                       uint32_t shares) {
    uint8_t folds[BLOCK];
    double weights[BLOCK];
    double numbers[BLOCK];
    uint32_t classes[BLOCK];
#define GATHER(field)                                                                              \
    for (size_t i = 0, count = all->field ? chosen->count : 0; i < count; i++)                     \
        (field)[i] = all->field[chosen->rows[i]];                                                  \
    rows.field = all->field ? (field) : NULL
    cell_rows rows = {.count = chosen->count, .ids = chosen->ids, .is_large = all->is_large};
    GATHER(folds);
    GATHER(weights);
    GATHER(numbers);
    GATHER(classes);
#undef GATHER
    own->plan.type->add(own, &rows, share, shares);
    chosen->count = 0;
}

/* For an accumulator that does not take each row just once, under its own id. */
static void add_chosen(const feeding *job, accumulator *own, const cell_rows *all, size_t first,
                       size_t end, uint32_t share, uint32_t shares) {
    const accumulator_plan planned = own->plan;
    const batch_ids *found = job->rows->found;
    const size_t *starts =
        planned.vocabulary != NO_INDEX ? list_starts(found, planned.vocabulary) : NULL;
    const bool is_plain = all->ids && all->numbers && !starts && !all->weights;
    enum { STEP = 8 };
    choice chosen;
    size_t count = 0;
    for (size_t row = first; is_plain && row < end;) { /* only gaps to skip, with no branch */
        for (const size_t stop = MIN(row + BLOCK, end); row < stop; row++) {
            chosen.rows[count] = row;
            chosen.ids[count] = all->ids[row];
            count += !isnan(all->numbers[row]);
        }
        chosen.count = count;
        count = 0;
        add_choice(own, all, &chosen, share, shares);
    }
    for (size_t row = first; !is_plain && row < end; row++) {
        const size_t start = starts ? starts[row] : row;
        if ((all->weights && all->weights[row] == 0) ||
            (all->numbers && isnan(all->numbers[row])) ||
            (planned.excuses_missing && place_is_missing(job->tally->plan, job->tally->dictionaries,
                                                         found->ids, planned.vocabulary, start)))
            continue;
        const bool by_member = starts && planned.by_member;
        const size_t stop = by_member ? starts[row + 1] : start + 1;
        for (size_t place = start; place < stop;) {
            size_t taken = 1;
            chosen.rows[count] = row;
            chosen.ids[count] = all->ids ? all->ids[place] : 0;
            if (by_member && place + STEP <= starts[end]) {
                /* A whole step is written however few the members, so no branch counts them. A
                 * block is passed on while it still has room for one. */
                static const uint32_t zeros[STEP];
                for (size_t i = 1; i < STEP; i++)
                    chosen.rows[count + i] = row;
                memcpy(chosen.ids + count, all->ids ? all->ids + place : zeros, sizeof zeros);
                taken = MIN(stop - place, STEP);
            }
            place += taken;
            count += taken;
            if (count + STEP > BLOCK) {
                chosen.count = count;
                count = 0;
                add_choice(own, all, &chosen, share, shares);
            }
        }
    }
    chosen.count = count;
    add_choice(own, all, &chosen, share, shares);
}

static void add_range(const feeding *job, accumulator *own, size_t first, size_t end,
                      uint32_t share, uint32_t shares) {
    const accumulator_plan *planned = &own->plan;
    const measure_values none = {0};
    const measure_values *measure =
        planned->measure == NO_INDEX ? &none : &job->rows->measures[planned->measure];
    const cell_rows all = {
        .count = job->rows->count,
        .ids = planned->by_key ? job->rows->found->ids[planned->vocabulary] : NULL,
        .folds = planned->by_fold ? job->rows->found->folds : NULL,
        .weights = job->rows->weights,
        .numbers = measure->numbers.values,
        .classes = measure->classes,
        .is_large = own->id_count * category_width(own->kept.shape) > 8 * CACHED_KEYS};
    const bool has_own_ids = planned->by_key || planned->type == &ce_spreads; /* or needs none */
    if (has_own_ids && !planned->by_member && !planned->excuses_missing && !measure->has_gaps) {
        const cell_rows range = slice_rows(all, first, end - first);
        planned->type->add(own, &range, share, shares);
    } else {
        add_chosen(job, own, &all, first, end, share, shares);
    }
}

/* The accumulator with the cells of a later share in place of its own. */
static accumulator share_apart(const feeding *job, size_t place, size_t share) {
    accumulator apart = *job->fed[place];
    apart.kept.values =
        job->apart[place] + (share - 1) * apart.size * category_width(apart.kept.shape);
    return apart;
}

static catenc_status feed_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const feeding *job = context;
    const size_t place = task / job->shares;
    const uint32_t share = (uint32_t)(task % job->shares);
    const size_t count = job->rows->count;
    accumulator *own = job->fed[place];
    if (job->apart[place]) {
        accumulator apart = share > 0 ? share_apart(job, place, share) : *own;
        add_range(job, &apart, count * share / job->shares, count * (share + 1) / job->shares, 0,
                  1);
    } else if (own->plan.by_key && !accumulator_is_list(own)) {
        add_range(job, own, 0, count, share, job->shares);
    } else if (share == 0) {
        add_range(job, own, 0, count, 0, 1);
    }
    return CATENC_OK;
}

/* The last ones tend to be the most work, so they go first. Returns how many of the widest would be
 * as much work as all. */
static size_t choose_fed(feeding *job, const transaction *change) {
    size_t widths = 0;
    size_t widest = 1;
    for (size_t i = job->tally->accumulator_count; i-- > 0;) {
        accumulator *own = &job->tally->accumulators[i];
        const size_t width = own->plan.type->shape(own, &change->demands[i]).width;
        if (width == 0 || (own->plan.type == &ce_spreads &&
                           !job->rows->measures[own->plan.measure].numbers.values))
            continue;
        job->fed[job->fed_count++] = own;
        if (!own->plan.by_key) { /* one thread must take all its rows, so it starts sooner still */
            job->fed[job->fed_count - 1] = job->fed[0];
            job->fed[0] = own;
        }
        widths += own->plan.by_key ? width : 0;
        widest = MAX(widest, own->plan.by_key ? width : 0);
    }
    return widths / widest;
}

/* Adding up apart pays while the extra cells are few beside the rows. */
static catenc_status allocate_apart(feeding *job, const transaction *change, catenc_error *error) {
    for (size_t place = 0; place < job->fed_count; place++) {
        const accumulator *own = job->fed[place];
        const accumulator_type *type = own->plan.type;
        const demand *asked = &change->demands[own - job->tally->accumulators];
        const cell_shape shape = type->shape(own, asked);
        const size_t extra = asked->id_count * category_width(shape) * (job->shares - 1);
        if (type->is_order_free && type->is_order_free(shape, asked->is_weighted) && extra > 0 &&
            extra <= job->rows->count / 2)
            ALLOCATE(job->apart[place], extra, error);
    }
    return CATENC_OK;
}

static void note_demands(const feeding *job, const transaction *change) {
    const ready_rows *rows = job->rows;
    for (size_t i = 0; i < job->tally->accumulator_count; i++) {
        const accumulator_plan *planned = &job->tally->accumulators[i].plan;
        demand *asked = &change->demands[i];
        asked->rows = planned->by_member
                          ? list_length(rows->found, planned->vocabulary, rows->count)
                          : rows->count;
        if (planned->measure != NO_INDEX)
            asked->may_round |= rows->measures[planned->measure].numbers.may_round;
    }
}

static catenc_status feed(feeding *job, transaction *change, int threads, catenc_error *error) {
    ALLOCATE(job->fed, job->tally->accumulator_count, error);
    ALLOCATE(job->apart, job->tally->accumulator_count, error);
    TRY(ce_transaction_list_demands(change, error));
    note_demands(job, change);
    const size_t parts = choose_fed(job, change);
    threads = ce_threads_for(threads, job->rows->count * job->fed_count / 4);
    while (2 * job->shares * MAX(parts, 1) <= (size_t)threads)
        job->shares *= 2;
    TRY(allocate_apart(job, change, error));
    TRY(ce_transaction_make_room(change, job->rows->found, error));
    TRY(ce_parallel_for(threads, job->fed_count * job->shares, feed_task, job, error));
    for (size_t place = 0; place < job->fed_count; place++)
        for (size_t share = 1; job->apart[place] && share < job->shares; share++) {
            const accumulator apart = share_apart(job, place, share);
            apart.plan.type->merge(job->fed[place], &apart, (number_maps){0});
        }
    return CATENC_OK;
}

catenc_status ce_feed(transaction *change, const ready_rows *rows, int threads,
                      catenc_error *error) {
    feeding job = {.tally = change->tally, .rows = rows, .shares = 1};
    const catenc_status status = feed(&job, change, threads, error);
    for (size_t place = 0; place < job.fed_count; place++)
        ce_release(job.apart[place]);
    ce_release((void *)job.apart);
    ce_release((void *)job.fed);
    return status;
}
