/* Dates that pass for plain numbers: 20240301, 24030109, or a spreadsheet's 45352.
 *
 * A *disguise* is one such way of writing a date. A lone number fits many by chance, so a caller
 * narrows its candidates over a whole column. */
#ifndef CATENC_BASE_DISGUISED_DATES_H
#define CATENC_BASE_DISGUISED_DATES_H

#include "base/ticks.h"

enum {
    DISGUISE_DAY = 1 << 0,         /* 20240301 */
    DISGUISE_HOUR = 1 << 1,        /* 2024030109 */
    DISGUISE_MINUTE = 1 << 2,      /* 202403010930 */
    DISGUISE_SECOND = 1 << 3,      /* 20240301093000 */
    DISGUISE_MONTH = 1 << 4,       /* 202403 */
    DISGUISE_SHORT_DAY = 1 << 5,   /* 240301 */
    DISGUISE_SHORT_HOUR = 1 << 6,  /* 24030109 */
    DISGUISE_DAY_FIRST = 1 << 7,   /* 31032024 */
    DISGUISE_MONTH_FIRST = 1 << 8, /* 3312024 */
    DISGUISE_SERIAL = 1 << 9,      /* 45352.5: days since 1899 */
    DISGUISED_DIGITS = DISGUISE_SERIAL - 1
};

/* Those of the `candidates` that a number fits. */
unsigned ce_disguises_of(int128 ticks, unsigned candidates);

/* The strptime format of the first of some DISGUISED_DIGITS. */
const char *ce_disguise_format(unsigned disguises);

#endif
