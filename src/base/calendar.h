/* The Gregorian calendar, extended backwards, with days counted from 1970-01-01. */
#ifndef CATENC_BASE_CALENDAR_H
#define CATENC_BASE_CALENDAR_H

#include <stdbool.h>

#include "base/hash.h"

#define NANOSECONDS_PER_SECOND INT64_C(1000000000)
#define NANOSECONDS_PER_DAY (86400 * NANOSECONDS_PER_SECOND)

enum { INSTANT_TEXT = 64 };

/* False if there is no such date. The year is from 0 on. */
bool ce_days_of_date(int year, int month, int day, int64_t *days);

/* Nanoseconds since 1970 as UTC ISO 8601, with no trailing zeros in the fraction, and midnight as
 * the date alone. Writes fewer than INSTANT_TEXT bytes and a terminator. */
size_t ce_format_instant(int128 nanoseconds, char *text);

#endif
