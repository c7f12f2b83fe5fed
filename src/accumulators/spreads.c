#include "accumulators/spreads.h"

#include <assert.h>

static cell_shape shape_of(const accumulator *own, const demand *asked) {
    (void)own;
    return (cell_shape){.folds = asked->folds, .width = sizeof(fold_spread) / sizeof(double)};
}

static void add(accumulator *own, const cell_rows *rows, uint32_t share, uint32_t shares) {
    assert(shares == 1);
    (void)share, (void)shares;
    fold_spread *spreads = spreads_of(own);
    const size_t folds = own->kept.shape.folds;
    const bool with_sums = !own->is_rough;
    size_t varying = 0;
    for (size_t fold = 0; fold < folds; fold++)
        varying += spreads[fold].varies != 0;
    for (size_t row = 0; row < rows->count && (with_sums || varying < folds); row++) {
        double weight = weight_of_row(rows, row);
        if (weight == 0)
            continue;
        fold_spread *spread = &spreads[rows->folds[row]];
        if (spread->varies == 0) {
            if (spread->count == 0)
                spread->centre = rows->numbers[row];
            spread->varies = rows->numbers[row] != spread->centre;
            varying += spread->varies != 0;
        }
        if (!with_sums) {
            spread->count = 1;
            continue;
        }
        double deviation = rows->numbers[row] - spread->centre;
        spread->count += weight;
        spread->sum += weight * deviation;
        spread->squares += weight * deviation * deviation;
    }
}

/* Moves the other's sums to this one's centre, as moments.c does. */
static void merge_spread(fold_spread *into, const fold_spread *from) {
    if (into->count == 0 || from->count == 0) {
        *into = into->count == 0 ? *from : *into;
        return;
    }
    double shift = from->centre - into->centre;
    into->squares += from->squares + shift * (2 * from->sum + shift * from->count);
    into->sum += from->sum + shift * from->count;
    into->count += from->count;
    into->varies = into->varies != 0 || from->varies != 0 || shift != 0;
}

static void merge(accumulator *own, const accumulator *other, number_maps maps) {
    for (size_t fold = 0; fold < other->kept.shape.folds; fold++)
        merge_spread(&spreads_of(own)[mapped(maps.folds, fold)], &spreads_of(other)[fold]);
}

static bool is_sound(const accumulator *own, const demand *asked) {
    return own->size == asked->id_count;
}

const accumulator_type ce_spreads = {
    .tag = "ASPR", .shape = shape_of, .add = add, .merge = merge, .is_sound = is_sound};

bool ce_spread_is_constant(const fold_spread *spreads, size_t folds, size_t left_out,
                           double *constant) {
    const fold_spread *first = NULL;
    for (size_t fold = 0; fold < folds; fold++) {
        const fold_spread *spread = &spreads[fold];
        if (fold == left_out || spread->count == 0)
            continue;
        first = first ? first : spread;
        if (spread->varies != 0 || spread->centre != first->centre)
            return false;
    }
    if (first)
        *constant = first->centre + 0.0;
    return first != NULL;
}

double ce_spread_squares_about(const fold_spread *spreads, size_t folds, size_t left_out,
                               double mean) {
    double squares = 0;
    for (size_t fold = 0; fold < folds; fold++) {
        const fold_spread *spread = &spreads[fold];
        if (fold == left_out || spread->count == 0)
            continue;
        double own_mean = spread->sum / spread->count;
        double gap = spread->centre - mean + own_mean;
        squares += spread->squares - spread->sum * own_mean + spread->count * gap * gap;
    }
    return squares;
}
