/* Numbers as people and spreadsheets write them: 1,234.5, 1.234,5, 1 234,5, $12, EUR 12, (3.5),
 * 3.5-, and $ - for 0.
 *
 * A number is rewritten as text and never converted, so no digit is lost. */
#ifndef CATENC_BASE_AMOUNT_H
#define CATENC_BASE_AMOUNT_H

#include <stdbool.h>

#include "catenc/catenc.h"

enum { AMOUNT_TEXT = 96 };

typedef struct {
    char text[AMOUNT_TEXT]; /* in plain form, such as -1234.5, and terminated */
    size_t length;
    catenc_text letters; /* the currency within the text read, unless that is a lone sign */
} amount;

/* Reads trimmed text whose decimal mark is `decimal`, '.' or ','. The other mark, a space or an
 * apostrophe may group the digits. False if the text is no such number. */
bool ce_amount_read(catenc_text text, char decimal, amount *result);

/* The unit after a number, as in "12 kg", "2.5kg" or "40%". NULL data for any other text. */
catenc_text ce_amount_unit(catenc_text text);

#endif
