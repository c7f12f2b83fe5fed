#include "columns/date_formats.h"

#include <stdio.h>
#include <strings.h>
#include <time.h>

#include "base/memory.h"

enum { LONGEST_DATE = 120, ANY_READING = READINGS };

static const struct {
    const char *format;
    int reading;
} formats[] = {
    {"%d/%m/%Y", DAY_FIRST},       {"%m/%d/%Y", MONTH_FIRST},    {"%d.%m.%Y", DAY_FIRST},
    {"%m.%d.%Y", MONTH_FIRST},     {"%d-%m-%Y", DAY_FIRST},      {"%m-%d-%Y", MONTH_FIRST},
    {"%d/%m/%y", DAY_FIRST},       {"%m/%d/%y", MONTH_FIRST},    {"%d.%m.%y", DAY_FIRST},
    {"%m.%d.%y", MONTH_FIRST},     {"%d-%m-%y", DAY_FIRST},      {"%m-%d-%y", MONTH_FIRST},
    {"%y-%m-%d", YEAR_FIRST},      {"%Y-%m-%d", ANY_READING},    {"%Y/%m/%d", ANY_READING},
    {"%Y.%m.%d", ANY_READING},     {"%d %b %Y", ANY_READING},    {"%d-%b-%Y", ANY_READING},
    {"%d/%b/%Y", ANY_READING},     {"%d-%b-%y", ANY_READING},    {"%d %b %y", ANY_READING},
    {"%d. %b %Y", ANY_READING},    {"%d %b, %Y", ANY_READING},   {"%b %d, %Y", ANY_READING},
    {"%b %d %Y", ANY_READING},     {"%b. %d, %Y", ANY_READING},  {"%Y-%b-%d", ANY_READING},
    {"%a, %d %b %Y", ANY_READING}, {"%a %d %b %Y", ANY_READING}, {"%a, %b %d, %Y", ANY_READING},
    {"%a %b %d %Y", ANY_READING},
};

const char *date_format(size_t format) {
    return formats[format].format;
}

static bool has_code(const char *format, const char *codes) {
    while ((format = strchr(format, '%'))) {
        format += 1 + strspn(format + 1, "-_0^#EO");
        if (*format && strchr(codes, *format++))
            return true;
    }
    return false;
}

const char *date_format_fault(const char *format) {
    if (has_code(format, "Z"))
        return "has %Z, but a zone's name does not fix its offset; write UTC or GMT in its "
               "place, or give the times offsets such as -0500";
    if (has_code(format, "p") && !has_code(format, "Il"))
        return "has %p, which needs the 12-hour %I; write that for the hour";
    if (has_code(format, "de") && has_code(format, "Yy") && !has_code(format, "mbBh"))
        return "has a day and a year but no month; write %m for it, since %M is the minute";
    if (has_code(format, "GgV"))
        return "has an ISO week or its year, which cannot be read; write the times as dates";
    return NULL;
}

/* Copies the digits of a fraction of a second, and returns what follows them. */
static const char *take_fraction(const char *text, char fraction[LONGEST_DATE]) {
    size_t length = strspn(text, "0123456789");
    snprintf(fraction, LONGEST_DATE, ".%.*s", (int)length, text);
    return length > 0 ? text + length : NULL;
}

static const char *take_clock(const char *text, struct tm *fields, char fraction[LONGEST_DATE]) {
    const char *rest = strptime(text, "%H:%M:%S", fields);
    if (rest && (*rest == '.' || *rest == ','))
        rest = take_fraction(rest + 1, fraction);
    else if (!rest)
        rest = strptime(text, "%H:%M", fields);
    if (!rest)
        return NULL;
    rest += strspn(rest, " ");
    bool is_afternoon = strncasecmp(rest, "PM", 2) == 0;
    if (!is_afternoon && strncasecmp(rest, "AM", 2) != 0)
        return rest;
    bool fits = fields->tm_hour <= 12;
    fields->tm_hour = fields->tm_hour % 12 + (is_afternoon ? 12 : 0);
    return fits ? rest + 2 : NULL;
}

/* Writes the parts out as ISO 8601, so that one parser checks the date and reads the offset. */
static bool read_terminated(const char *text, const char *format, int128 *ticks) {
    struct tm fields = {.tm_year = 70, .tm_mday = 1};
    char fraction[LONGEST_DATE] = "";
    char iso[3 * LONGEST_DATE];
    const char *split = strstr(format, "%f");
    snprintf(iso, sizeof iso, "%.*s", (int)(split ? (size_t)(split - format) : strlen(format)),
             format);
    const char *rest = strptime(text, iso, &fields);
    if (rest && split && (rest = take_fraction(rest, fraction)))
        rest = strptime(rest, split + 2, &fields);
    if (rest && *rest && strchr(" T,:", *rest) && !has_code(format, "HIRTcklrsX"))
        rest = take_clock(rest + strspn(rest, " T,:"), &fields, fraction);
    /* strptime takes 24 for the year 24. */
    if (!rest || fields.tm_year + 1900 < 1000 || (*rest && !strchr(" +-ZUG", *rest)))
        return false;
    int length = snprintf(iso, sizeof iso, "%04d-%02d-%02dT%02d:%02d:%02d%s%s",
                          fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday, fields.tm_hour,
                          fields.tm_min, fields.tm_sec, fraction, rest);
    if (!ce_parse_instant(iso, (size_t)length, ticks))
        return false;
    *ticks -= (int128)fields.tm_gmtoff * TICKS_PER_UNIT;
    return true;
}

bool date_read_in_format(catenc_text text, const char *format, int128 *ticks) {
    char terminated[LONGEST_DATE] = "";
    if (text.length >= LONGEST_DATE || memchr(text.data, '\0', text.length))
        return false;
    memcpy(terminated, text.data, text.length);
    return read_terminated(terminated, format, ticks);
}

bool date_read(catenc_text text, date_reading reading, size_t *format, int128 *ticks) {
    for (size_t tried = 0; tried < COUNT_OF(formats); tried++) {
        size_t next = (*format + tried) % COUNT_OF(formats);
        if ((formats[next].reading == ANY_READING || formats[next].reading == (int)reading) &&
            date_read_in_format(text, formats[next].format, ticks)) {
            *format = next;
            return true;
        }
    }
    return false;
}
