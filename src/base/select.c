#include "base/select.h"

#include <assert.h>
#include <math.h>

#include "base/hash.h"
#include "base/memory.h"

enum { FEW = 8, SAMPLED_FROM = 256, LARGEST_SAMPLE = 512 };

static double pick(const double *numbers, size_t count, uint64_t *seed) {
    *seed = (*seed + 1) * GOLDEN_RATIO;
    return numbers[scale_hash(*seed, count)];
}

/* Of many numbers, one that most likely lies just to the longer side of the place, so that this
 * side is cut off whole (Floyd and Rivest). Of few, the middle of three. */
static double choose_pivot(const double *numbers, size_t count, size_t place, uint64_t *seed) {
    if (count < SAMPLED_FROM) {
        const double one = pick(numbers, count, seed);
        const double other = pick(numbers, count, seed);
        const double third = pick(numbers, count, seed);
        const double lower = MIN(one, other);
        const double higher = MAX(one, other);
        const double capped = MIN(higher, third);
        return MAX(lower, capped);
    }
    double sample[LARGEST_SAMPLE];
    const size_t size = MIN(count / 16, LARGEST_SAMPLE);
    for (size_t i = 0; i < size; i++)
        sample[i] = pick(numbers, count, seed);
    const size_t margin = (size_t)sqrt((double)size) / 2;
    const size_t even = place * size / count;
    return ce_select(sample, size, 2 * place < count ? even + margin : even - margin, seed).at;
}

/* Moves the numbers below the pivot, or up to it, to the front, and counts them. It swaps every
 * number, since a branch on each would be mispredicted half of the time. */
ALWAYS_INLINE size_t partition(double *numbers, size_t count, double pivot, bool takes_equal) {
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        const double number = numbers[i];
        numbers[i] = numbers[front];
        numbers[front] = number;
        front += takes_equal ? number <= pivot : number < pivot;
    }
    return front;
}

/* An insertion sort with no branch on the numbers. */
static void sort_few(double *numbers, size_t count) {
    for (size_t i = 1; i < count; i++) {
        double sinking = numbers[i];
        for (size_t at = i; at > 0; at--) {
            numbers[at] = MAX(numbers[at - 1], sinking);
            sinking = MIN(sinking, numbers[at - 1]);
        }
        numbers[0] = sinking;
    }
}

neighbours ce_select(double *numbers, size_t count, size_t place, uint64_t *seed) {
    assert(place < count);
    double beyond = INFINITY; /* the least of those cut off above, which is a pivot */
    while (count > FEW) {
        const double pivot = choose_pivot(numbers, count, place, seed);
        size_t front = partition(numbers, count, pivot, false);
        if (place < front) {
            count = front;
            beyond = pivot;
            continue;
        }
        const bool is_least = front == 0;
        if (is_least)
            front = partition(numbers, count, pivot, true);
        if (place + 1 < front)
            return (neighbours){pivot, pivot};
        if (place < front) {
            for (size_t i = front; i < count; i++)
                beyond = MIN(beyond, numbers[i]);
            return (neighbours){pivot, beyond};
        }
        numbers += front;
        count -= front;
        place -= front;
    }
    sort_few(numbers, count);
    return (neighbours){numbers[place], place + 1 < count ? numbers[place + 1] : beyond};
}
