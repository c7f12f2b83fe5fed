/* A history's times: exact, and cheap to compare.
 *
 * A moment means something only with its history's scale, and its `rest` is from 0 to below the
 * step. No event or question is at EARLIEST or LATEST, so those two can stand for "never" and "for
 * ever". Nothing here rounds, but for ce_age. */
#ifndef CATENC_HISTORY_CLOCK_H
#define CATENC_HISTORY_CLOCK_H

#include "base/ticks.h"
#include "plan/plan.h"

/* So many whole steps, and then `rest` ticks of the next. The step is the unit of the first time
 * column met, but at most a second, so nearly all times are whole and compare as one integer. */
typedef struct {
    int64_t whole;
    int64_t rest;
} moment;

#define EARLIEST ((moment){INT64_MIN, 0})
#define LATEST ((moment){INT64_MAX, 0})

typedef enum { CLOCK_UNDECIDED, CLOCK_NUMBERS, CLOCK_INSTANTS } clock_kind;

typedef struct {
    clock_kind kind;
    int64_t step;
    int64_t own_nanoseconds; /* in the unit of a duration with no suffix; 0 if there is none */
} time_scale;

static inline bool is_before(moment first, moment second) {
    return first.whole < second.whole || (first.whole == second.whole && first.rest < second.rest);
}

static inline moment later_of(moment one, moment other) {
    return is_before(one, other) ? other : one;
}

static inline moment earlier_of(moment one, moment other) {
    return is_before(one, other) ? one : other;
}

/* Each stops at the ends of time. The duration is not negative. */
static inline moment moment_plus(const time_scale *scale, moment time, moment length) {
    bool carry = time.rest + length.rest >= scale->step;
    moment sum = {0, time.rest + length.rest - (carry ? scale->step : 0)};
    return __builtin_add_overflow(time.whole, length.whole, &sum.whole) ||
                   __builtin_add_overflow(sum.whole, carry, &sum.whole)
               ? LATEST
               : sum;
}

static inline moment moment_minus(const time_scale *scale, moment time, moment length) {
    bool borrow = time.rest < length.rest;
    moment gap = {0, time.rest - length.rest + (borrow ? scale->step : 0)};
    return __builtin_sub_overflow(time.whole, length.whole, &gap.whole) ||
                   __builtin_sub_overflow(gap.whole, borrow, &gap.whole)
               ? EARLIEST
               : gap;
}

typedef struct {
    const fit_plan *plan;
    const time_scale *scale;
    bool assumes_seconds; /* a suffix meets plain numbers of no stated unit */
    const column *source;
    int64_t first_row; /* for messages; -1 for a lone row */
} time_reader;

/* Settles the scale from the first row of a time column. */
catenc_status ce_choose_scale(const time_reader *times, time_scale *scale, catenc_error *error);

/* A missing time is an error, unless `is_missing` is there to report it. Only then may a time be
 * past the ends of the scale. */
catenc_status ce_read_moment(const time_reader *times, size_t row, moment *time, bool *is_missing,
                             catenc_error *error);
/* Copies rows whose values are already whole steps, or returns false. */
bool ce_copy_whole_steps(const time_reader *times, size_t first, size_t count, int64_t *steps);

moment ce_duration_length(const time_scale *scale, duration length);

/* From one time to a later one: in seconds, or in the column's unit for plain numbers. It does not
 * depend on the step. */
double ce_age(const fit_plan *plan, const time_scale *scale, moment then, moment now);

/* For messages: ce_moment_text(...).text. */
typedef struct {
    char text[INSTANT_TEXT];
} moment_text;

moment_text ce_moment_text(const fit_plan *plan, const time_scale *scale, moment time);

#endif
