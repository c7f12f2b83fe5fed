/* Times and durations as whole ticks, of which a second or a plain 1 has 10^18.
 *
 * In 128 bits, any int64 of seconds or of plain units fits with 18 decimals, so times compare
 * and subtract exactly. */
#ifndef CATENC_BASE_TICKS_H
#define CATENC_BASE_TICKS_H

#include <stdbool.h>

#include "base/calendar.h"

#define TICKS_PER_UNIT INT64_C(1000000000000000000)
#define TICKS_PER_NANOSECOND INT64_C(1000000000)

/* A decimal number below 10^20, with any exponent. Digits past the last tick are dropped. */
bool ce_parse_ticks(const char *text, size_t length, int128 *ticks);

/* ISO 8601, as ticks since 1970: a date, and perhaps a time of day and an offset. With no offset it
 * is UTC. */
bool ce_parse_instant(const char *text, size_t length, int128 *ticks);
/* The same as whole seconds, rounded down. */
bool ce_parse_seconds(const char *text, size_t length, int64_t *seconds);

/* As a decimal number. Writes fewer than INSTANT_TEXT bytes and a terminator. */
size_t ce_format_ticks(int128 ticks, char *text);

#endif
