/* Numbers to and from text: shortest, exact and free of the locale.
 *
 * What is written reads back as the same number. Nothing here allocates. */
#ifndef CATENC_BASE_NUMBER_H
#define CATENC_BASE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { NUMBER_TEXT = 32 };

/* Each writes fewer than NUMBER_TEXT bytes and a terminator, and returns the length. Floats take
 * the shortest digits that read back exactly: 4, 0.3, 1e-05, 1e+16, inf, nan. */
size_t ce_format_double(double value, char *text);
size_t ce_format_float(float value, char *text);
size_t ce_format_integer(int64_t value, char *text);
size_t ce_format_unsigned(uint64_t value, char *text);
/* The value rounded to `digits` significant digits. */
double ce_round_digits(double value, int digits);

/* Each reads the whole text or returns false. A leading + is allowed. */
bool ce_parse_double(const char *text, size_t length, double *value);
bool ce_parse_integer(const char *text, size_t length, int64_t *value);

/* For messages: ce_number(x).text. */
typedef struct {
    char text[NUMBER_TEXT];
} number_text;

number_text ce_number(double value);

#ifdef __cplusplus
}
#endif

#endif
