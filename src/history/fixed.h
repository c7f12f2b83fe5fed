/* Sums with no rounding at all, so that taking a label out leaves no trace of it.
 *
 * Nothing here checks for overflow: every number was held to LARGEST_HISTORY_NUMBER as it was read.
 */
#ifndef CATENC_HISTORY_FIXED_H
#define CATENC_HISTORY_FIXED_H

#include "base/hash.h"
#include "base/memory.h"

/* 256 bits of two's complement, of which the last FRACTION_BITS lie after the point. That holds
 * every digit of a label from 1e-18 up, and 10^12 labels of the largest size. */
typedef struct {
    uint128 low;
    uint128 high;
} fixed;

enum { FRACTION_BITS = 112 };

ALWAYS_INLINE fixed fixed_negate(fixed value) {
    return (fixed){-value.low, ~value.high + (value.low == 0)};
}

/* A double is its 53 digits times 2^(exponent - 1075). Digits past the last fraction bit are cut
 * off the size, so the number of -x is exactly the negative of that of x. For 0 they all are. */
ALWAYS_INLINE fixed fixed_of(double number) {
    uint64_t bits = load64(&number);
    uint128 digits = (bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52;
    int shift = (int)(bits >> 52 & 0x7FF) - 1075 + FRACTION_BITS;
    fixed size = {0, 0};
    if (shift >= 128)
        size.high = digits << (shift - 128);
    else if (shift > 0)
        size = (fixed){digits << shift, digits >> (128 - shift)};
    else
        size.low = digits >> MIN(-shift, 64);
    return bits >> 63 ? fixed_negate(size) : size;
}

ALWAYS_INLINE void fixed_add(fixed *sum, fixed value) {
    sum->low += value.low;
    sum->high += value.high + (sum->low < value.low);
}

/* Rounds to the nearest double. The leading 63 bits are converted, which is the only rounding, and
 * then scaled by a signed power of two that is put together from its bits. */
ALWAYS_INLINE double fixed_value(fixed sum) {
    const uint64_t sign = (uint64_t)(sum.high >> 64) & UINT64_C(1) << 63;
    sum = sign ? fixed_negate(sum) : sum;
    int exponent = 192 - FRACTION_BITS; /* of the top 64 bits' last */
    for (int step = 0; step < 3 && sum.high >> 64 == 0; step++, exponent -= 64)
        sum = (fixed){sum.low << 64, sum.high << 64 | sum.low >> 64};
    const int zeros = __builtin_clzll((uint64_t)(sum.high >> 64) | 1);
    sum.high <<= zeros;
    /* The lowest bit stands for all that is cut off, which settles a tie. */
    int64_t top = (int64_t)(sum.high >> 65) | ((sum.high << 63 | sum.low) != 0);
    uint64_t power = (uint64_t)(1023 + exponent + 1 - zeros) << 52 | sign;
    double scale;
    memcpy(&scale, &power, sizeof scale);
    return (double)top * scale;
}

#endif
