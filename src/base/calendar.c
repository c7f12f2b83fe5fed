#include "base/calendar.h"

#include <stdlib.h>

#include "base/number.h"

/* Years are taken to start in March, which puts the leap day last. */
enum { DAYS_BEFORE_1970 = 719468, DAYS_IN_400_YEARS = 146097 };

typedef struct {
    int64_t year;
    int month;
    int day;
} date;

static date date_of(int64_t days) {
    days += DAYS_BEFORE_1970;
    int64_t era = days / DAYS_IN_400_YEARS - (days % DAYS_IN_400_YEARS < 0);
    int rest = (int)(days - era * DAYS_IN_400_YEARS);
    int century = (4 * rest + 3) / DAYS_IN_400_YEARS;
    rest -= century * 36524;
    int year = (4 * rest + 3) / 1461;
    rest -= year * 1461 / 4;
    int month = (5 * rest + 2) / 153;
    return (date){era * 400 + (int64_t)century * 100 + year + (month >= 10), (month + 2) % 12 + 1,
                  rest - (153 * month + 2) / 5 + 1};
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
    date day = date_of(days);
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
