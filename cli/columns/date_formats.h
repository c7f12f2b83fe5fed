/* One date, perhaps with a time of day, in the spellings that people and spreadsheets use.
 *
 * Every format ends in the core's parser of ISO 8601, so a date that does not exist is refused,
 * and a time with no offset is UTC. */
#ifndef CATENC_CLI_COLUMNS_DATE_FORMATS_H
#define CATENC_CLI_COLUMNS_DATE_FORMATS_H

#include "base/ticks.h"
#include "catenc/catenc.h"

/* How to take a date whose spelling does not show which number is which. */
typedef enum { DAY_FIRST, MONTH_FIRST, YEAR_FIRST, READINGS } date_reading;

/* Tries the usual formats, from number `*format` on, and leaves there the one that worked. */
bool date_read(catenc_text text, date_reading reading, size_t *format, int128 *ticks);
const char *date_format(size_t format);

/* `format` is strptime's, with %f for a fraction of a second. What it leaves over may be a time of
 * day, so a date's format is enough. */
bool date_read_in_format(catenc_text text, const char *format, int128 *ticks);
/* Why a format would misread times without failing, or NULL. */
const char *date_format_fault(const char *format);

#endif
