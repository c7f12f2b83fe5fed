#include "survey/signal.h"

#include <assert.h>
#include <math.h>
#include <string.h>

enum { SUM, SQUARES, FOURTHS, MOMENTS };
enum { SMALL_CATEGORIES = 64 };

static const double tried_m[] = {1, 3, 10, 30, 100, 300};

catenc_status ce_signal_room_create(size_t rows, signal_room *room, catenc_error *error) {
    ALLOCATE(room->moments, MOMENTS * rows, error);
    ALLOCATE(room->sizes, rows + 1, error);
    ALLOCATE(room->order, rows, error);
    ALLOCATE(room->marks, rows, error);
    return CATENC_OK;
}

void ce_signal_room_clear(signal_room *room) {
    ce_release(room->moments);
    ce_release(room->sizes);
    ce_release(room->order);
    ce_release(room->marks);
}

/* Goes through the first's categories in turn. A mark is the latest category that a key of the
 * second is in, plus one, so it is stale unless that category was made in this turn. */
void ce_cross(partition first, partition second, size_t rows, const signal_room *room,
              partition *crossed) {
    uint32_t *starts = room->sizes;
    memset(starts, 0, (first.count + (size_t)1) * sizeof *starts);
    memset(room->marks, 0, second.count * sizeof *room->marks);
    for (size_t row = 0; row < rows; row++)
        starts[first.ids[row] + 1]++;
    for (size_t id = 0; id < first.count; id++)
        starts[id + 1] += starts[id];
    for (uint32_t row = 0; row < rows; row++)
        room->order[starts[first.ids[row]]++] = row;
    uint32_t count = 0;
    for (uint32_t i = 0, turn = UINT32_MAX, turn_start = 0; i < rows; i++) {
        const uint32_t row = room->order[i];
        uint32_t *mark = &room->marks[second.ids[row]];
        turn_start = first.ids[row] == turn ? turn_start : count;
        turn = first.ids[row];
        const bool is_new = *mark <= turn_start;
        count += is_new;
        *mark = is_new ? count : *mark;
        crossed->ids[row] = *mark - 1;
    }
    crossed->count = count;
}

double ce_count_categories(partition categories, size_t rows, const signal_room *room) {
    uint64_t pairs = 0;
    memset(room->sizes, 0, categories.count * sizeof *room->sizes);
    for (size_t row = 0; row < rows; row++)
        pairs += room->sizes[categories.ids[row]]++;
    return (double)pairs;
}

static void add_moments(partition categories, const double *values, size_t width, size_t rows,
                        double *moments) {
    memset(moments, 0, (size_t)categories.count * MOMENTS * sizeof *moments);
    for (size_t row = 0; row < rows; row++) {
        double *category = moments + (size_t)categories.ids[row] * MOMENTS;
        double value = values[row * width];
        category[SUM] += value;
        category[SQUARES] += value * value;
        category[FOURTHS] += value * value * value * value;
    }
}

/* Sums over categories, before their weights: of each row times the rest of its category, of that
 * rest squared, and of the first's variance if the labels were shuffled. */
typedef struct {
    double agreement;
    double size;
    double variance;
} signal_sums;

static void add_weighted(signal_sums *totals, double n, signal_sums sums) {
    for (size_t i = 0; i < COUNT_OF(tried_m); i++) {
        double weight = 1 / (n - 1 + tried_m[i]);
        totals[i].agreement += weight * sums.agreement;
        totals[i].size += weight * weight * sums.size;
        totals[i].variance += weight * weight * sums.variance;
    }
}

signal_strength ce_measure_signal(partition categories, residuals left, size_t rows,
                                  const signal_room *room) {
    assert(left.width <= MOST_WIDTH);
    signal_sums small[SMALL_CATEGORIES] = {{0}}; /* by n: categories of one size have one weight */
    signal_sums totals[COUNT_OF(tried_m)] = {{0}};
    ce_count_categories(categories, rows, room);
    for (size_t output = 0; output < left.width; output++) {
        add_moments(categories, left.values + output, left.width, rows, room->moments);
        for (size_t id = 0; id < categories.count; id++) {
            const double *category = room->moments + id * MOMENTS;
            const uint32_t n = room->sizes[id];
            const double square = category[SUM] * category[SUM];
            signal_sums sums = {square - category[SQUARES], (n - 2.0) * square + category[SQUARES],
                                2 * (category[SQUARES] * category[SQUARES] - category[FOURTHS])};
            if (n >= SMALL_CATEGORIES) {
                add_weighted(totals, n, sums);
                continue;
            }
            small[n].agreement += sums.agreement;
            small[n].size += sums.size;
            small[n].variance += sums.variance;
        }
    }
    for (int n = 2; n < SMALL_CATEGORIES; n++)
        add_weighted(totals, n, small[n]);
    signal_strength best = {-INFINITY, 0, 0};
    for (size_t i = 0; i < COUNT_OF(tried_m); i++) {
        double gain = 2 * totals[i].agreement - totals[i].size;
        if (gain > best.gain)
            best = (signal_strength){
                gain,
                totals[i].variance > 1e-12 ? totals[i].agreement / sqrt(totals[i].variance) : 0,
                tried_m[i]};
    }
    return best;
}

void ce_explain(partition categories, double m, double rate, residuals left, size_t rows,
                const signal_room *room) {
    ce_count_categories(categories, rows, room);
    for (double *values = left.values; values < left.values + left.width; values++) {
        add_moments(categories, values, left.width, rows, room->moments);
        for (size_t row = 0; row < rows; row++) {
            size_t id = categories.ids[row];
            double others = room->moments[id * MOMENTS + SUM] - values[row * left.width];
            values[row * left.width] -= rate * others / (room->sizes[id] - 1 + m);
        }
    }
}
