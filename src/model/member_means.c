#include "model/member_means.h"

#include <assert.h>

/* Each value is cut in two at places fixed by the largest and by their number, so that the pieces
 * add up with no rounding, in any order (Demmel and Nguyen). About 90 bits are kept. */
typedef struct {
    double high_cut;
    double low_cut;
    double high;
    double low;
} orderless_sum;

/* 1.5 times the power of two that has this biased exponent. Adding it and taking it away rounds
 * a smaller number to a multiple of its last bit. */
ALWAYS_INLINE double rounder(int64_t exponent) {
    const uint64_t bits = (uint64_t)MIN(MAX(exponent, 1), 2046) << 52 | UINT64_C(1) << 51;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Each cut lies so far above what it rounds that `count` pieces cannot carry past 53 bits. */
ALWAYS_INLINE orderless_sum start_sum(double largest, size_t count) {
    const int64_t spare = 65 - __builtin_clzll(count);
    const int64_t exponent = (int64_t)(load64(&largest) >> 52) + spare;
    return (orderless_sum){rounder(exponent), rounder(exponent - 52 + spare), 0, 0};
}

ALWAYS_INLINE void add_to_sum(orderless_sum *sum, double value) {
    const double high = (value + sum->high_cut) - sum->high_cut;
    sum->high += high;
    sum->low += ((value - high) + sum->low_cut) - sum->low_cut;
}

typedef struct {
    const feature *asked;
    member_sight sight;
    const double *values; /* of this fold and output, for id 0 */
    size_t stride;
    uint8_t fold;
    double weight;
} row_view;

typedef enum { SIGHT_NEW, SIGHT_BY_FOLD, SIGHT_EXCLUDING } sight_kind;

ALWAYS_INLINE bool is_seen(const row_view *row, sight_kind kind, uint32_t id) {
    if (kind == SIGHT_BY_FOLD)
        return (id < row->sight.size) & (row->sight.sole_folds[id] != row->fold);
    return id < row->sight.size &&
           (kind == SIGHT_NEW || row->sight.excluding->counts[id] > row->weight);
}

/* Under weights, exclude_self takes away the row's own weight, which no table can hold. */
ALWAYS_INLINE double value_of(const row_view *row, sight_kind kind, uint32_t id) {
    if (kind != SIGHT_EXCLUDING || !row->sight.weights || id >= row->sight.size)
        return row->values[id * row->stride];
    return model_kind_of(row->asked)
        ->of_count(row->asked, MAX(row->sight.excluding->counts[id] - row->weight, 0),
                   row->sight.total - row->weight);
}

typedef struct {
    size_t count;
    double least;
    double most;
    double plain; /* the ordinary sum, which tells of a NaN or an infinity */
} value_range;

ALWAYS_INLINE value_range range_of(const row_view *row, sight_kind kind, bool takes_all,
                                   const uint32_t *ids, size_t count) {
    value_range range = {0, INFINITY, -INFINITY, 0};
    for (size_t i = 0; i < count; i++) {
        if (!takes_all && __builtin_expect(!is_seen(row, kind, ids[i]), 0))
            continue;
        const double value = value_of(row, kind, ids[i]);
        range = (value_range){range.count + 1, MIN(range.least, value), MAX(range.most, value),
                              range.plain + value};
    }
    return range;
}

ALWAYS_INLINE double row_mean(const row_view *row, sight_kind kind, const uint32_t *ids,
                              size_t count) {
    value_range range = range_of(row, kind, false, ids, count);
    if (range.count == 0)
        range = range_of(row, kind, true, ids, count);
    orderless_sum sum = start_sum(MAX(fabs(range.least), fabs(range.most)), range.count);
    if (range.count == count)
        for (size_t i = 0; i < count; i++)
            add_to_sum(&sum, value_of(row, kind, ids[i]));
    else
        for (size_t i = 0; i < count; i++)
            add_to_sum(&sum, is_seen(row, kind, ids[i]) ? value_of(row, kind, ids[i]) : 0);
    if (!isfinite(range.plain))
        return isnan(range.plain) ? NAN : range.plain;
    /* No mean lies outside its values, so equal ones are their own mean, to the bit. */
    const double mean = (sum.high + sum.low) / (double)(int64_t)range.count;
    return MAX(MIN(mean, range.most), range.least);
}

enum { PREFETCH_GROUP = 16 }; /* rows */

ALWAYS_INLINE void find_means(const feature_tile *tile, const member_sight *sight, sight_kind kind,
                              size_t output, double *means) {
    const value_table *table = tile->table;
    const size_t *starts = tile->starts;
    row_view row = {tile->asked, *sight, .stride = table->folds * table->width};
    const bool excuses_missing = tile->asked->missing.kind != RULE_CATEGORY;
    for (size_t i = 0; i < tile->count; i++) {
        const uint32_t *ids = tile->ids + (starts[i] - starts[0]);
        const size_t count = starts[i + 1] - starts[i];
        if (tile->is_large && i % PREFETCH_GROUP == 0) {
            const size_t from = starts[MIN(i + PREFETCH_GROUP, tile->count)] - starts[0];
            const size_t to = starts[MIN(i + 2 * (size_t)PREFETCH_GROUP, tile->count)] - starts[0];
            for (size_t later = from; later < to; later++)
                prefetch(table->values + tile->ids[later] * row.stride);
        }
        row.fold = table->folds > 1 ? tile->folds[i] : 0;
        row.values = table->values + row.fold * table->width + output;
        row.weight = sight->weights ? sight->weights[i] : 1;
        means[i] = kind == SIGHT_EXCLUDING && excuses_missing && *ids == sight->missing_id
                       ? row.values[*ids * row.stride]
                       : row_mean(&row, kind, ids, count);
    }
}

void ce_emit_means(const feature_tile *tile, const member_sight *sight, const catenc_matrix *matrix,
                   sparse_rows places) {
    assert(tile->starts && tile->count <= LONGEST_TILE);
    double means[LONGEST_TILE];
    /* The means are of one output at a time, so each is written as a feature of that width. */
    const value_table one_output = {.width = 1, .outputs = 1};
    feature_tile one = *tile;
    one.table = &one_output;
    one.ready = means;
    for (size_t output = 0; output < tile->table->width; output++, one.first_output++) {
        if (sight->excluding)
            find_means(tile, sight, SIGHT_EXCLUDING, output, means);
        else if (sight->sole_folds)
            find_means(tile, sight, SIGHT_BY_FOLD, output, means);
        else
            find_means(tile, sight, SIGHT_NEW, output, means);
        ce_emit(&one, matrix, places);
    }
}

catenc_status ce_find_sole_folds(const cells *sums, size_t size, uint8_t **sole_folds,
                                 catenc_error *error) {
    ALLOCATE_UNSET(*sole_folds, size + EXTRA_IDS, error);
    memset(*sole_folds, MAX_FOLDS, size + EXTRA_IDS);
    for (size_t id = 0; id < size; id++) {
        size_t count = 0;
        size_t last = 0;
        for (size_t fold = 0; fold < sums->shape.folds; fold++) {
            const bool has_rows = cells_of(sums, id)[fold * sums->shape.width + CELL_COUNT] > 0;
            count += has_rows;
            last = has_rows ? fold : last;
        }
        (*sole_folds)[id] = count == 1 ? (uint8_t)last : MAX_FOLDS;
    }
    return CATENC_OK;
}

void ce_count_members(const dictionary *index, const uint32_t *ids, const size_t *starts,
                      size_t count, list_counters *counters) {
    const uint32_t unseen = unseen_id(index);
    for (size_t row = 0; row < count; row++) {
        const uint32_t *own = ids + (starts[row] - starts[0]);
        size_t left = starts[row + 1] - starts[row];
        while (left > 0 && own[left - 1] == unseen)
            left--;
        counters->unseen_rows += left == 0;
    }
    counters->members += (int64_t)(starts[count] - starts[0]);
}
