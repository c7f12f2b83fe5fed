/* hour, weekday, day, month and year, all in UTC. */
#include "base/ticks.h"
#include "terms/coder.h"

/* A time is first made a count of hours from the start of the year 0, a Saturday. Text can spell
 * only the years up to 9999, so no others are taken, and the count fits 32 bits. */
enum { HOURS_BEFORE_1970 = 719528 * 24, ALL_HOURS = 25 * DAYS_IN_400_YEARS * 24, LAST_YEAR = 9999 };

/* Each part's name, its largest key, and its formula of that count. Monday is weekday 1. */
#define PARTS(PART)                                                                                \
    PART(hour, 23, hours % 24)                                                                     \
    PART(weekday, 7, (hours / 24 + 5) % 7 + 1)                                                     \
    PART(day, 31, date_of_hours(hours).day)                                                        \
    PART(month, 12, date_of_hours(hours).month)                                                    \
    PART(year, LAST_YEAR, date_of_hours(hours).year)

#define DECLARE(part, largest, formula) extern const key_function ce_function_##part;
PARTS(DECLARE)

/* `ticks` in an hour is a constant wherever this is used, so the division is a product. Counting
 * from an early hour makes it round down, and whatever wraps around lands out of range. */
ALWAYS_INLINE int32_t hours_of(int64_t time, uint64_t ticks) {
    const uint64_t early = MIN(HOURS_BEFORE_1970, INT64_MAX / ticks);
    const uint64_t shifted = (uint64_t)time + early * ticks;
    if (early < HOURS_BEFORE_1970 && time < -(int64_t)(early * ticks))
        return (int32_t)(HOURS_BEFORE_1970 - early - 1);
    const uint64_t hours = shifted / ticks + (HOURS_BEFORE_1970 - early);
    return hours < ALL_HOURS ? (int32_t)hours : CODE_REFUSED;
}

ALWAYS_INLINE void read_timestamps(column_run run, uint64_t ticks, int32_t *hours) {
    const char *values = run_values(run);
    for (size_t i = 0; i < run.count; i++)
        hours[i] = hours_of((int64_t)load64(values + 8 * i), ticks);
}

static void read_dates(column_run run, int32_t *hours) {
    const char *values = run_values(run);
    for (size_t i = 0; i < run.count; i++)
        hours[i] = hours_of(24 * load_integer(values + 4 * i, 4, true), 1);
}

/* Returns false at a text that only the key rule can judge. */
static bool read_texts(column_run run, int32_t *hours) {
    for (size_t i = 0; i < run.count; i++) {
        const size_t row = run.first + i;
        const catenc_text text = column_is_null(run.chunk, row) ? (catenc_text){NULL, 0}
                                                                : ce_column_text(run.chunk, row);
        int64_t seconds;
        if (!text.data || text.length == 0)
            hours[i] = CODE_MISSING;
        else if (ce_parse_seconds(text.data, text.length, &seconds))
            hours[i] = hours_of(seconds, 3600);
        else
            return false;
    }
    return true;
}

/* The calendar repeats after 400 years, and date_in_era counts from a March. */
ALWAYS_INLINE calendar_date date_of_hours(uint32_t hours) {
    const uint32_t days = hours / 24 + DAYS_IN_400_YEARS - (31 + 29);
    calendar_date date = date_in_era(days % DAYS_IN_400_YEARS);
    date.year += 400 * (int64_t)(days / DAYS_IN_400_YEARS) - 400;
    return date;
}

ALWAYS_INLINE void take_parts(const key_function *function, int32_t *codes, size_t count) {
#define TAKE(part, largest, formula)                                                               \
    if (function == &ce_function_##part)                                                           \
        for (size_t i = 0; i < count; i++) {                                                       \
            const uint32_t hours = (uint32_t)codes[i];                                             \
            const int32_t value = (int32_t)(formula);                                              \
            codes[i] = codes[i] < 0 ? codes[i] : value;                                            \
        }
    PARTS(TAKE)
#undef TAKE
}

static bool code_values(const key_step *step, column_run run, int32_t *codes) {
    const int64_t scale = run.chunk->scale;
    if (run.chunk->type != TYPE_INSTANT) {
        if (!column_is_text(run.chunk) || !read_texts(run, codes))
            return false;
    } else if (scale == NANOSECONDS_PER_DAY)
        read_dates(run, codes);
    else if (scale == NANOSECONDS_PER_SECOND)
        read_timestamps(run, 3600, codes);
    else if (scale == 1000000)
        read_timestamps(run, UINT64_C(3600000), codes);
    else if (scale == 1000)
        read_timestamps(run, UINT64_C(3600000000), codes);
    else
        read_timestamps(run, UINT64_C(3600000000000), codes);
    take_parts(step->function, codes, run.count);
    return true;
}

static int32_t code_key(const key_step *step, key value) {
    char buffer[NUMBER_TEXT];
    const catenc_text text = ce_key_text(value, buffer);
    int64_t seconds;
    if (!ce_parse_seconds(text.data, text.length, &seconds))
        return CODE_REFUSED;
    int32_t code = hours_of(seconds, 3600);
    take_parts(step->function, &code, 1);
    return code;
}

static const char *fault(key value) {
    double number;
    if (ce_key_number(value, &number))
        return "is a plain number and not a time; convert the column to timestamps, dates or ISO "
               "8601 text such as 2024-03-01T09:30:00";
    return "is not a time in ISO 8601 form, in the years 0 to 9999; convert the column to "
           "timestamps, dates or text such as 2024-03-01T09:30:00, and leave a missing time empty";
}

static const coder times = {code_key, code_values, fault};

static catenc_status derive_text(const key_step *step, const char *name, const term_rules *rules,
                                 catenc_text *text, char *room, catenc_error *error) {
    return ce_code_text(&times, step, name, rules, text, room, error);
}

#define DEFINE(part, largest, formula)                                                             \
    static catenc_status derive_##part(const key_step *step, const column *source,                 \
                                       const term_rules *rules, derived_column *result,            \
                                       catenc_error *error) {                                      \
        return ce_code_column(&times, largest, step, source, rules, result, error);                \
    }                                                                                              \
    const key_function ce_function_##part = {.name = #part,                                        \
                                             .reads = READ_TIMES,                                  \
                                             .derive = derive_##part,                              \
                                             .derive_text = derive_text,                           \
                                             .room_bytes = NUMBER_TEXT};
PARTS(DEFINE)
