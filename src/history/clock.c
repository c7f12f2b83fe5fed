#include "history/clock.h"

#include "base/disguised_dates.h"

/* As seconds this is the year 5138, and as milliseconds 1973. */
#define DOUBTFUL_SECONDS INT64_C(100000000000)

/* In a plain number's unit, which counts as a second where it is not stated. */
static int64_t number_nanoseconds(const fit_plan *plan) {
    static const int64_t units[] = {NANOSECONDS_PER_SECOND, NANOSECONDS_PER_SECOND, 1000000, 1000,
                                    1};
    return units[plan->options.time_unit];
}

static moment moment_of(const time_scale *scale, int128 ticks) {
    int128 whole = ticks / scale->step;
    int64_t rest = (int64_t)(ticks - whole * scale->step);
    whole -= rest < 0;
    return whole <= INT64_MIN   ? EARLIEST
           : whole >= INT64_MAX ? LATEST
                                : (moment){(int64_t)whole, rest + (rest < 0 ? scale->step : 0)};
}

static catenc_status fail_time(const time_reader *times, size_t row, const char *problem,
                               catenc_error *error) {
    return FAIL_AT(error, row_in_table(times->first_row, row), CATENC_BAD_DATA,
                   "the time %s in column %s %s", ce_quote_row(times->source, row).text,
                   ce_quote_name(times->source->name).text, problem);
}

/* `kind` stays undecided for a missing time. */
static catenc_status read_ticks(const time_reader *times, size_t row, clock_kind *kind,
                                int128 *ticks, catenc_error *error) {
    size_t place = row;
    const column *values = column_resolve(times->source, &place);
    char printed[CATENC_KEY_BUFFER];
    char digits[NUMBER_TEXT];
    if (values && values->type == TYPE_INSTANT) {
        *kind = CLOCK_INSTANTS;
        *ticks = (int128)column_integer(values, place) * values->scale * TICKS_PER_NANOSECOND;
        return CATENC_OK;
    }
    const int64_t unit = number_nanoseconds(times->plan);
    const key value = ce_column_key(times->source, row, false, printed);
    *kind = key_is_missing(value) ? CLOCK_UNDECIDED : CLOCK_NUMBERS;
    *ticks = (int128)(int64_t)value.word * unit * TICKS_PER_NANOSECOND;
    if (value.tail == TAIL_INTEGER || key_is_missing(value))
        return CATENC_OK;
    catenc_text text = ce_key_text(value, digits);
    if (ce_parse_instant(text.data, text.length, ticks))
        *kind = CLOCK_INSTANTS;
    else if (ce_parse_ticks(text.data, text.length, ticks))
        *ticks /= NANOSECONDS_PER_SECOND / unit;
    else
        return fail_time(times, row,
                         "cannot be read; give a timestamp, a date, a number, or ISO 8601 text "
                         "such as 2024-03-01T09:30:00",
                         error);
    return CATENC_OK;
}

static catenc_status fail_missing_time(const time_reader *times, size_t row, catenc_error *error) {
    return FAIL_AT(error, row_in_table(times->first_row, row), CATENC_BAD_DATA,
                   "the time in column %s is missing; fill it in, or drop the row",
                   ce_quote_name(times->source->name).text);
}

catenc_status ce_choose_scale(const time_reader *times, time_scale *scale, catenc_error *error) {
    const fit_plan *plan = times->plan;
    const column *values = column_values(times->source);
    clock_kind kind;
    int128 ticks;
    TRY(read_ticks(times, 0, &kind, &ticks, error));
    if (kind == CLOCK_UNDECIDED)
        return fail_missing_time(times, 0, error);
    int64_t stored = values->type == TYPE_INSTANT ? values->scale
                     : kind == CLOCK_NUMBERS      ? number_nanoseconds(plan)
                                                  : 0;
    int64_t own = plan->options.time_unit ? number_nanoseconds(plan) : stored;
    for (const feature *asked = plan->features;
         own == 0 && asked < plan->features + plan->feature_count; asked++)
        if ((asked->window.ticks > 0 && !asked->window.has_suffix) ||
            (asked->delay.ticks > 0 && !asked->delay.has_suffix))
            return FAIL(error, CATENC_BAD_USAGE,
                        "column %s holds dates with no unit of their own, so %s needs one; write "
                        "its window and delay as in 7d or 90s, or set time_unit=s",
                        ce_quote_name(times->source->name).text, feature_quote(asked).text);
    const duration limits[] = {plan->options.lateness, plan->options.max_jump};
    for (size_t i = 0; own == 0 && i < COUNT_OF(limits); i++)
        if (limits[i].ticks > 0 && !limits[i].has_suffix)
            return FAIL(error, CATENC_BAD_USAGE,
                        "column %s holds dates with no unit of their own, so %s needs one; write "
                        "it as in 2h or 90s, or set time_unit=s",
                        ce_quote_name(times->source->name).text, i == 0 ? "lateness" : "max_jump");
    int64_t step = stored > 0 ? MIN(stored, NANOSECONDS_PER_SECOND) : NANOSECONDS_PER_SECOND;
    *scale = (time_scale){kind, step * TICKS_PER_NANOSECOND, own};
    return CATENC_OK;
}

catenc_status ce_read_moment(const time_reader *times, size_t row, moment *time, bool *is_missing,
                             catenc_error *error) {
    clock_kind kind;
    int128 ticks;
    TRY(read_ticks(times, row, &kind, &ticks, error));
    if (is_missing)
        *is_missing = kind == CLOCK_UNDECIDED;
    if (kind == CLOCK_UNDECIDED)
        return is_missing ? CATENC_OK : fail_missing_time(times, row, error);
    if (kind != times->scale->kind && !times->plan->options.time_unit)
        return fail_time(times, row,
                         kind == CLOCK_NUMBERS
                             ? "is a plain number, but the other times are dates; correct it, or "
                               "set time_unit= if it counts from 1970"
                             : "is a date, but the other times are plain numbers; correct it, or "
                               "set time_unit= if they count from 1970",
                         error);
    if (kind == CLOCK_NUMBERS && times->assumes_seconds &&
        (ticks < 0 ? -ticks : ticks) >= (int128)DOUBTFUL_SECONDS * TICKS_PER_UNIT)
        return fail_time(
            times, row,
            ce_disguises_of(ticks, DISGUISED_DIGITS)
                ? "is too large to be seconds; convert it to a timestamp if it is a "
                  "date's digits, or else give its unit, as time_unit=ms, us or ns"
                : "is too large to be seconds; give its unit, as time_unit=ms, us or ns",
            error);
    *time = moment_of(times->scale, ticks);
    if (!is_missing && (time->whole == INT64_MIN || time->whole == INT64_MAX))
        return fail_time(
            times, row,
            "does not fit 64 bits in the unit of this history's first times; correct it", error);
    return CATENC_OK;
}

bool ce_copy_whole_steps(const time_reader *times, size_t first, size_t count, int64_t *steps) {
    const column *source = times->source;
    const bool is_instant = source->type == TYPE_INSTANT;
    const int64_t unit = is_instant ? source->scale : number_nanoseconds(times->plan);
    if ((!is_instant && source->type != TYPE_SIGNED) || source->levels ||
        (int128)unit * TICKS_PER_NANOSECOND != times->scale->step ||
        is_instant != (times->scale->kind == CLOCK_INSTANTS))
        return false;
    const uint64_t most =
        !is_instant && times->assumes_seconds ? DOUBTFUL_SECONDS - 1 : UINT64_C(1) << 62;
    column_run run;
    for (size_t done = 0; done < count; done += run.count) {
        run = column_run_at(source, first + done, count - done);
        if (ce_column_may_have_nulls(run.chunk, run.first, run.count))
            return false;
        if (source->width == sizeof *steps)
            memcpy(steps + done, run_values(run), run.count * sizeof *steps);
        else
            for (size_t row = 0; row < run.count; row++)
                steps[done + row] = column_integer(run.chunk, run.first + row);
    }
    /* One of the two is negative just where a time is further from 0 than `most`, and the slow way
     * then judges it. With no branch, this becomes vector code. */
    uint64_t signs = 0;
    for (size_t row = 0; row < count; row++)
        signs |= (most - (uint64_t)steps[row]) | (most + (uint64_t)steps[row]);
    return signs >> 63 == 0;
}

moment ce_duration_length(const time_scale *scale, duration length) {
    const int64_t own = scale->own_nanoseconds;
    int128 ticks = length.ticks;
    if (!length.has_suffix && own > 0 && own < NANOSECONDS_PER_SECOND)
        ticks /= NANOSECONDS_PER_SECOND / own;
    else if (!length.has_suffix &&
             __builtin_mul_overflow(ticks, own / NANOSECONDS_PER_SECOND, &ticks))
        return LATEST;
    return moment_of(scale, ticks);
}

double ce_age(const fit_plan *plan, const time_scale *scale, moment then, moment now) {
    const int64_t nanoseconds =
        scale->kind == CLOCK_NUMBERS ? number_nanoseconds(plan) : NANOSECONDS_PER_SECOND;
    const int64_t unit = nanoseconds * TICKS_PER_NANOSECOND;
    const uint64_t steps = (uint64_t)now.whole - (uint64_t)then.whole;
    /* A quotient of two exact doubles is rounded once, so these shortcuts give the same bits. */
    if (now.rest == then.rest && scale->step == unit)
        return (double)steps;
    uint64_t gap;
    if (now.rest == then.rest &&
        !__builtin_mul_overflow(steps, (uint64_t)(scale->step / TICKS_PER_NANOSECOND), &gap) &&
        gap < UINT64_C(1) << 53)
        return (double)gap / (double)nanoseconds;
    const int128 ticks = (int128)steps * scale->step + (now.rest - then.rest);
    const int128 units = ticks / unit;
    const int128 whole_nanoseconds = ticks / TICKS_PER_NANOSECOND;
    return units * unit == ticks               ? (double)units
           : ticks % TICKS_PER_NANOSECOND == 0 ? (double)whole_nanoseconds / (double)nanoseconds
                                               : (double)ticks / (double)unit;
}

moment_text ce_moment_text(const fit_plan *plan, const time_scale *scale, moment time) {
    moment_text result;
    int128 ticks = (int128)time.whole * scale->step + time.rest;
    int128 in_unit;
    if (scale->kind == CLOCK_INSTANTS ||
        __builtin_mul_overflow(ticks, NANOSECONDS_PER_SECOND / number_nanoseconds(plan), &in_unit))
        ce_format_instant(ticks / TICKS_PER_NANOSECOND, result.text);
    else
        ce_format_ticks(in_unit, result.text);
    return result;
}
