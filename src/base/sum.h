/* Sums that keep their rounding error, and so carry about 32 digits. */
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

#endif
