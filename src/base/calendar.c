#include "base/calendar.h"

#include <stdlib.h>

#include "base/number.h"

/* From 1 March of the year 0, as date_in_era counts. */
enum { DAYS_BEFORE_1970 = 719468 };

static calendar_date date_of(int64_t days) {
    days += DAYS_BEFORE_1970;
    int64_t era = days / DAYS_IN_400_YEARS - (days % DAYS_IN_400_YEARS < 0);
    calendar_date date = date_in_era((uint32_t)(days - era * DAYS_IN_400_YEARS));
    date.year += era * 400;
    return date;
}

bool ce_days_of_date(int year, int month, int day, int64_t *days) {
    if (month < 1 || month > 12 || day < 1)
        return false;
    int64_t years = year + 400 - (month < 3); /* an era more, to keep the divisions positive */
    *days = 365 * years + years / 4 - years / 100 + years / 400 +
            (153 * ((month + 9) % 12) + 2) / 5 + day - 1 - DAYS_IN_400_YEARS - DAYS_BEFORE_1970;
    return day <= 28 || date_of(*days).month == month;
}

static char *put_digits(char *text, char before, int64_t value, int width) {
    if (before)
        *text++ = before;
    for (int i = width; i-- > 0; value /= 10)
        text[i] = (char)('0' + value % 10);
    return text + width;
}

size_t ce_format_instant(int128 nanoseconds, char *text) {
    int64_t days = (int64_t)(nanoseconds / NANOSECONDS_PER_DAY);
    int64_t clock = (int64_t)(nanoseconds - (int128)days * NANOSECONDS_PER_DAY);
    if (clock < 0) {
        days--;
        clock += NANOSECONDS_PER_DAY;
    }
    calendar_date day = date_of(days);
    char *end = llabs(day.year) > 9999
                    ? text + ce_format_integer(day.year, text)
                    : put_digits(text, day.year < 0 ? '-' : 0, llabs(day.year), 4);
    end = put_digits(put_digits(end, '-', day.month, 2), '-', day.day, 2);
    if (clock != 0) {
        int64_t seconds = clock / NANOSECONDS_PER_SECOND;
        end = put_digits(end, 'T', seconds / 3600, 2);
        end = put_digits(put_digits(end, ':', seconds / 60 % 60, 2), ':', seconds % 60, 2);
    }
    if (clock % NANOSECONDS_PER_SECOND != 0) {
        end = put_digits(end, '.', clock % NANOSECONDS_PER_SECOND, 9);
        while (end[-1] == '0')
            end--;
    }
    *end = '\0';
    return (size_t)(end - text);
}
