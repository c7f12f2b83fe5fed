#include "measures/numbers.h"

#include <math.h>
#include <stdatomic.h>

#include "base/parallel.h"

/* Up to this, whole labels add up exactly over any number of rows that can be met. */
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
    const bool is_plain = !chunk->levels && !ce_column_may_have_nulls(chunk, run.first, run.count);
    if (is_plain && holds_doubles(chunk)) {
        memcpy(numbers, run_values(run), run.count * sizeof *numbers);
    } else if (is_plain && column_is_integer(chunk)) {
#define WIDEN(width, is_signed) widen_integers(run, width, is_signed, numbers)
        FOR_INTEGER_TYPE(chunk, WIDEN);
#undef WIDEN
    } else if (is_plain && chunk->type == TYPE_BOOLEAN) {
        for (size_t row = 0, first = chunk->offset + run.first; row < run.count; row++)
            numbers[row] = bit_is_set((const uint8_t *)chunk->values, first + row);
    } else {
        for (size_t row = 0; row < run.count; row++)
            if (ce_column_number(chunk, run.first + row, &numbers[row]) != CELL_NUMBER)
                numbers[row] = NAN;
    }
}

/* Adding and taking away 1.5 * 2^52 rounds to a whole number. Only bits are then tested, and the
 * shift drops the sign of a zero, so that this becomes vector code. NaN makes the answer false. */
static bool are_small_and_whole(const double *numbers, size_t count) {
    const double rounder = 0x1.8p52;
    uint64_t faults = 0;
    for (size_t i = 0; i < count; i++) {
        double fraction = (numbers[i] + rounder - rounder) - numbers[i];
        double room = LARGEST_PLAIN_LABEL - fabs(numbers[i]);
        faults |= load64(&fraction) << 1 | load64(&room) >> 63;
    }
    return faults == 0;
}

typedef struct {
    const column *source;
    const number_list *list;
    atomic_bool has_others; /* than small whole numbers */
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
    if (!job->has_others && !are_small_and_whole(job->list->values + first, end - first))
        job->has_others = true;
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
    reading job = {source, list, false};
    TRY(ce_parallel_for(ce_threads_for(threads, source->rows / 8),
                        (source->rows + TASK_ROWS - 1) / TASK_ROWS, read_task, &job, error));
    list->are_small_and_whole = !job.has_others;
    return CATENC_OK;
}
