/* The Gregorian calendar, extended backwards, with days counted from 1970-01-01.
 *
 * There are no time zones and no leap seconds: every day has 86,400 seconds. */
#ifndef CATENC_BASE_CALENDAR_H
#define CATENC_BASE_CALENDAR_H

#include <stdbool.h>

#include "base/hash.h"

#define NANOSECONDS_PER_SECOND INT64_C(1000000000)
#define NANOSECONDS_PER_DAY (86400 * NANOSECONDS_PER_SECOND)

enum { INSTANT_TEXT = 64, DAYS_IN_400_YEARS = 146097 };

typedef struct {
    int64_t year;
    int month;
    int day;
} calendar_date;

/* So many days, short of 400 years, from 1 March of the year 0. Years are taken to start in
 * March, which puts the leap day last. A century then has 36,524 days, four years have 1,461,
 * and the months' lengths repeat every five, in 153 days. */
static inline calendar_date date_in_era(uint32_t days) {
    const uint32_t century = (4 * days + 3) / DAYS_IN_400_YEARS;
    days -= century * 36524;
    const uint32_t year = (4 * days + 3) / 1461;
    days -= year * 1461 / 4;
    const uint32_t month = (5 * days + 2) / 153;
    return (calendar_date){century * 100 + year + (month >= 10), (int)((month + 2) % 12 + 1),
                           (int)(days - (153 * month + 2) / 5 + 1)};
}

/* False if there is no such date. The year is from 0 on. */
bool ce_days_of_date(int year, int month, int day, int64_t *days);

/* Nanoseconds since 1970 as UTC ISO 8601, with no trailing zeros in the fraction, and midnight as
 * the date alone. Writes fewer than INSTANT_TEXT bytes and a terminator. */
size_t ce_format_instant(int128 nanoseconds, char *text);

#endif
