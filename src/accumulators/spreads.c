#include "accumulators/spreads.h"

void ce_spread_add(fold_spread *spreads, size_t folds, const cell_rows *rows,
                   const uint8_t *excused, bool with_sums) {
    size_t varying = 0;
    for (size_t fold = 0; fold < folds; fold++)
        varying += spreads[fold].varies;
    for (size_t row = 0; row < rows->count && (with_sums || varying < folds); row++) {
        double weight = rows->weights ? rows->weights[row] : 1;
        if (weight == 0 || (excused && excused[row]))
            continue;
        fold_spread *spread = &spreads[rows->folds[row]];
        if (!spread->varies) {
            if (spread->count == 0)
                spread->centre = rows->numbers[row];
            spread->varies = rows->numbers[row] != spread->centre;
            varying += spread->varies;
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

void ce_spread_merge(fold_spread *into, const fold_spread *from) {
    if (into->count == 0 || from->count == 0) {
        *into = into->count == 0 ? *from : *into;
        return;
    }
    double shift = from->centre - into->centre;
    into->squares += from->squares + shift * (2 * from->sum + shift * from->count);
    into->sum += from->sum + shift * from->count;
    into->count += from->count;
    into->varies |= from->varies || shift != 0;
}

bool ce_spread_is_constant(const fold_spread *spreads, size_t folds, size_t left_out,
                           double *constant) {
    const fold_spread *first = NULL;
    for (size_t fold = 0; fold < folds; fold++) {
        const fold_spread *spread = &spreads[fold];
        if (fold == left_out || spread->count == 0)
            continue;
        first = first ? first : spread;
        if (spread->varies || spread->centre != first->centre)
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
