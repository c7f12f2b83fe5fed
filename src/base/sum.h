/* Sums that keep their rounding error, and so carry about 32 digits.
 *
 * They rely on each operation being rounded as it is written, so the build forbids fused
 * multiply-adds, and must never use -ffast-math. */
#ifndef CATENC_BASE_SUM_H
#define CATENC_BASE_SUM_H

typedef struct {
    double high;
    double low;
} exact_sum;

/* Adds `value` to `*high`, and what that rounded away to `*low` (Knuth's two-sum). */
static inline void add_keeping_error(double *high, double *low, double value) {
    double total = *high + value;
    double taken = total - *high;
    *low += (*high - (total - taken)) + (value - taken);
    *high = total;
}

static inline void sum_add(exact_sum *sum, double value) {
    add_keeping_error(&sum->high, &sum->low, value);
}

static inline void sum_merge(exact_sum *sum, exact_sum other) {
    sum_add(sum, other.high);
    sum->low += other.low;
}

static inline double sum_value(exact_sum sum) {
    return sum.high + sum.low;
}

/* ---- Arithmetic at the same precision. It needs no fused multiply-add, so that every processor
 * gives the same bits. ---- */

static inline exact_sum exact_of(double value) {
    return (exact_sum){value, 0};
}

static inline exact_sum exact_difference(double one, double other) {
    exact_sum result = {one, 0};
    sum_add(&result, -other);
    return result;
}

/* Its low part is below the last digit of its high part, as the next two need. */
static inline exact_sum exact_plus(exact_sum one, exact_sum other) {
    sum_merge(&one, other);
    return exact_difference(one.high, -one.low);
}

/* The first 26 bits, so that a product of two such halves is exact (Dekker). */
static inline double upper_half(double value) {
    const double scaled = value * (0x1p27 + 1);
    return scaled - (scaled - value);
}

static inline exact_sum exact_times(exact_sum one, exact_sum other) {
    const double product = one.high * other.high;
    const exact_sum a = {upper_half(one.high), one.high - upper_half(one.high)};
    const exact_sum b = {upper_half(other.high), other.high - upper_half(other.high)};
    const double lost = a.high * b.high - product + a.high * b.low + a.low * b.high + a.low * b.low;
    return (exact_sum){product, lost + (one.high * other.low + one.low * other.high)};
}

static inline exact_sum exact_over(exact_sum one, double divisor) {
    const double first = sum_value(one) / divisor;
    const exact_sum rest = exact_plus(one, exact_times(exact_of(-first), exact_of(divisor)));
    return exact_difference(first, -rest.high / divisor);
}

#endif
