#include "measures/numbers.h"

#include <math.h>
#include <stdatomic.h>

#include "base/parallel.h"

/* Up to this, whole labels add up exactly over 2^38 rows, which is more than can be met. */
#define LARGEST_PLAIN_LABEL 32768.0

enum { TASK_ROWS = 32 * 1024 };

static bool holds_doubles(const column *source) {
    return source->type == TYPE_FLOAT && source->width == sizeof(double);
}

ALWAYS_INLINE void widen_integers(column_run run, size_t width, bool is_signed, double *numbers) {
    const char *values = run_values(run);
    for (size_t row = 0; row < run.count; row++) {
        const int64_t value = load_integer(values + row * width, width, is_signed);
        numbers[row] = is_signed || width < 8 ? (double)value : (double)(uint64_t)value;
    }
}

static void copy_numbers(column_run run, double *numbers) {
    const column *chunk = run.chunk;
    if (!chunk->levels && holds_doubles(chunk)) {
        memcpy(numbers, run_values(run), run.count * sizeof *numbers);
    } else if (!chunk->levels && column_is_integer(chunk)) {
#define WIDEN(width, is_signed) widen_integers(run, width, is_signed, numbers)
        FOR_INTEGER_TYPE(chunk, WIDEN);
#undef WIDEN
    } else if (!chunk->levels && chunk->type == TYPE_BOOLEAN) {
        for (size_t row = 0, first = chunk->offset + run.first; row < run.count; row++)
            numbers[row] = bit_is_set((const uint8_t *)chunk->values, first + row);
    } else {
        for (size_t row = 0; row < run.count; row++)
            if (ce_column_number(chunk, run.first + row, &numbers[row]) != READING_NUMBER)
                numbers[row] = NAN;
        return;
    }
    FOR_EACH_NULL(run, row)
    numbers[row] = NAN;
}

enum { MAY_ROUND = 1, HAS_NAN = 2, HAS_HUGE = 4 };

/* Adding and taking away 1.5 * 2^52 rounds to a whole number. Every comparison with NaN is false,
 * so only the test that is meant for it finds it. An odd last number is looked at twice. */
static unsigned find_traits(const double *numbers, size_t count) {
    typedef double two __attribute__((vector_size(2 * sizeof(double))));
    typedef int64_t two_masks __attribute__((vector_size(sizeof(two))));
    const double rounder = 0x1.8p52;
    two_masks rounds = {0};
    two_masks is_number = {-1, -1};
    two_masks is_huge = {0};
    for (size_t i = 0; i < count; i += 2) {
        const two_masks bits = (two_masks)(two){numbers[i], numbers[MIN(i + 1, count - 1)]};
        const two size = (two)(bits & INT64_MAX);
        const two fraction = (size + rounder - rounder) - size;
        rounds |= (fraction > 0) | (fraction < 0) | (size > LARGEST_PLAIN_LABEL);
        is_number &= size >= 0;
        is_huge |= size > LARGEST_NUMBER;
    }
    return (rounds[0] | rounds[1] ? MAY_ROUND : 0) | (is_number[0] & is_number[1] ? 0 : HAS_NAN) |
           (is_huge[0] | is_huge[1] ? HAS_HUGE : 0);
}

typedef struct {
    const column *source;
    const number_list *list;
    atomic_uint traits;
} reading;

static catenc_status read_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    reading *job = context;
    const size_t first = task * TASK_ROWS;
    const size_t end = MIN(first + TASK_ROWS, job->source->rows);
    column_run run;
    for (size_t row = first; job->list->owned && row < end; row += run.count) {
        run = column_run_at(job->source, row, end - row);
        copy_numbers(run, job->list->owned + row);
    }
    job->traits |= find_traits(job->list->values + first, end - first);
    return CATENC_OK;
}

catenc_status ce_read_numbers(const column *source, int threads, number_list *list,
                              catenc_error *error) {
    if (!source->chunks && !column_has_nulls(source) && holds_doubles(source) &&
        (uintptr_t)source->values % sizeof(double) == 0) {
        list->values = (const double *)(const void *)source->values + source->offset;
    } else {
        ALLOCATE_UNSET(list->owned, source->rows, error);
        list->values = list->owned;
    }
    reading job = {source, list, 0};
    TRY(ce_parallel_for(ce_threads_for(threads, source->rows / 8),
                        (source->rows + TASK_ROWS - 1) / TASK_ROWS, read_task, &job, error));
    list->may_round = job.traits & MAY_ROUND;
    list->has_nan = job.traits & HAS_NAN;
    list->has_huge = job.traits & HAS_HUGE;
    return CATENC_OK;
}
