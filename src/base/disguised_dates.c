#include "base/disguised_dates.h"

#include "base/memory.h"

/* The years 1954 to 2091, as a spreadsheet numbers their days. */
enum { FIRST_SERIAL_DATE = 20000, LAST_SERIAL_DATE = 70000 };

/* In the order of the bits. */
static const char *const formats[] = {"%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m",
                                      "%y%m%d", "%y%m%d%H", "%d%m%Y",     "%m%d%Y"};

/* Fields are taken from the right, since a number has lost its leading zero. A short year must
 * have both digits, or most numbers of five would be candidates. */
static bool fits_format(int64_t digits, const char *format) {
    int year = 0, month = 0, day = 1;
    for (size_t end = strlen(format); end > 0; end -= 2) {
        const char code = format[end - 1];
        const int64_t base = code == 'Y' ? 10000 : 100;
        const int field = (int)(digits % base);
        digits /= base;
        if (code == 'Y' || code == 'y')
            year = code == 'Y' ? field : field >= 10 ? 2000 + field : 0;
        else if (code == 'm')
            month = field;
        else if (code == 'd')
            day = field;
        else if (field > (code == 'H' ? 24 : code == 'M' ? 59 : 60))
            return false;
    }
    int64_t days;
    return digits == 0 && year >= 1900 && year < 2200 && ce_days_of_date(year, month, day, &days);
}

unsigned ce_disguises_of(int128 ticks, unsigned candidates) {
    if (candidates == 0 || ticks < 0)
        return 0;
    const int128 whole = ticks / TICKS_PER_UNIT;
    unsigned fitting = whole >= FIRST_SERIAL_DATE && whole < LAST_SERIAL_DATE ? DISGUISE_SERIAL : 0;
    if (whole * TICKS_PER_UNIT == ticks && whole <= INT64_MAX)
        for (size_t i = 0; i < COUNT_OF(formats); i++)
            if (candidates >> i & 1 && fits_format((int64_t)whole, formats[i]))
                fitting |= 1U << i;
    return fitting & candidates;
}

const char *ce_disguise_format(unsigned disguises) {
    return formats[__builtin_ctz(disguises)];
}
