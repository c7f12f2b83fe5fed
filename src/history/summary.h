/* What some events of one key come to. Its sums are exact, so it is the same however it was put
 * together, and an event that is taken out leaves no trace. Zeros stand for no events.
 *
 * Only the parts that `needs` names are read or written. They lie in order of cost, so that a
 * summary that is kept many times over can be cut short. */
#ifndef CATENC_HISTORY_SUMMARY_H
#define CATENC_HISTORY_SUMMARY_H

#include "history/clock.h"
#include "history/fixed.h"

/* Beyond a count, which every kind gets. */
enum {
    NEEDS_SUMS = 1 << 0, /* of its measure; an event then counts only while its value is known */
    NEEDS_LEAST = 1 << 1,
    NEEDS_GREATEST = 1 << 2,
    NEEDS_SQUARES = 1 << 3, /* goes with NEEDS_SUMS */
    NEEDS_NEWEST = 1 << 4,
    NEEDS_POOL = 1 << 5 /* the same over every key, so that keys cannot be replayed apart */
};

/* 512 bits, with twice FRACTION_BITS after the point: room for n times a sum of squares. */
enum { WIDE_LIMBS = 8 };
typedef struct {
    uint64_t limbs[WIDE_LIMBS];
} wide;

typedef struct {
    int64_t count;
    double least;
    double greatest;
    double last; /* the newest event's number */
    fixed sum;
    wide squares;
    moment newest;
} summary;

/* A *base*, the summary of a key's dropped events, has every part, so that features can share it.
 */
static inline unsigned base_needs(size_t measure) {
    return NEEDS_NEWEST |
           (measure == NO_INDEX ? 0 : NEEDS_SUMS | NEEDS_SQUARES | NEEDS_LEAST | NEEDS_GREATEST);
}

/* The square of fixed_of(number). */
wide ce_wide_square(double number);

ALWAYS_INLINE void wide_add(wide *sum, const wide *other, int sign) {
    const uint64_t flip = sign < 0 ? UINT64_MAX : 0;
    uint128 carry = sign < 0;
    for (size_t i = 0; i < WIDE_LIMBS; i++, carry >>= 64)
        sum->limbs[i] = (uint64_t)(carry += (uint128)sum->limbs[i] + (other->limbs[i] ^ flip));
}

/* One event. Its `number` must not be -0, so that it cannot matter which zero came first. */
ALWAYS_INLINE void summary_of_event(summary *own, unsigned needs, moment time, double number) {
    own->count = 1;
    own->least = own->greatest = own->last = number;
    own->newest = time;
    own->sum = needs & NEEDS_SUMS ? fixed_of(number) : (fixed){0, 0};
    if (needs & NEEDS_SQUARES)
        own->squares = ce_wide_square(number);
}

/* For NEEDS_NEWEST, `other` must hold the later events. */
ALWAYS_INLINE void summary_add(summary *own, const summary *other, unsigned needs) {
    if (needs & (NEEDS_LEAST | NEEDS_GREATEST) && other->count != 0) {
        own->least = own->count == 0 ? other->least : MIN(own->least, other->least);
        own->greatest = own->count == 0 ? other->greatest : MAX(own->greatest, other->greatest);
    }
    if (needs & NEEDS_NEWEST && other->count != 0) {
        own->last = other->last;
        own->newest = other->newest;
    }
    own->count += other->count;
    if (needs & NEEDS_SUMS)
        fixed_add(&own->sum, other->sum);
    if (needs & NEEDS_SQUARES)
        wide_add(&own->squares, &other->squares, 1);
}

/* Only the count and the sums can be taken away. */
ALWAYS_INLINE void summary_subtract(summary *own, const summary *other, unsigned needs) {
    own->count -= other->count;
    if (needs & NEEDS_SUMS)
        fixed_add(&own->sum, fixed_negate(other->sum));
    if (needs & NEEDS_SQUARES)
        wide_add(&own->squares, &other->squares, -1);
}

/* With n - 1 as the divisor, so NaN for one event. */
double ce_summary_deviation(const summary *own);

#endif
