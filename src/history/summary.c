#include "history/summary.h"

/* What passes the last limb is lost. */
static wide multiply(const uint64_t *one, size_t one_length, const uint64_t *other,
                     size_t other_length) {
    wide product = {{0}};
    for (size_t i = 0; i < one_length; i++) {
        uint128 carry = 0;
        size_t at = i;
        for (; one[i] != 0 && at < MIN(i + other_length, WIDE_LIMBS); at++, carry >>= 64)
            product.limbs[at] =
                (uint64_t)(carry += (uint128)one[i] * other[at - i] + product.limbs[at]);
        if (one[i] != 0 && at < WIDE_LIMBS)
            product.limbs[at] = (uint64_t)carry;
    }
    return product;
}

static wide square(fixed number) {
    number = number.high >> 127 ? fixed_negate(number) : number;
    const uint64_t limbs[] = {(uint64_t)number.low, (uint64_t)(number.low >> 64),
                              (uint64_t)number.high, (uint64_t)(number.high >> 64)};
    return multiply(limbs, COUNT_OF(limbs), limbs, COUNT_OF(limbs));
}

wide ce_wide_square(double number) {
    return square(fixed_of(number));
}

/* n times the squares, less the square of the sum, is exact. So nothing cancels after rounding. */
double ce_summary_deviation(const summary *own) {
    if (own->count < 2)
        return NAN;
    const uint64_t count = (uint64_t)own->count;
    wide spread = multiply(&count, 1, own->squares.limbs, WIDE_LIMBS);
    const wide of_sum = square(own->sum);
    wide_add(&spread, &of_sum, -1);
    int top = WIDE_LIMBS - 1;
    while (top > 1 && spread.limbs[top] == 0)
        top--;
    const double size = ldexp((double)((uint128)spread.limbs[top] << 64 | spread.limbs[top - 1]),
                              64 * (top - 1) - 2 * FRACTION_BITS);
    return sqrt(size / ((double)count * (double)(count - 1)));
}
