/* The encodings, computed the slow and obvious way: each pool is counted afresh, in long double.
 *
 * There are three steps, and a new option belongs to one of them: which rows count and for how
 * much (`row_weight`), a pool's statistics (`count_pool`), and a kind's formula (`seen_value`). */
#ifndef TESTS_SUPPORT_ORACLE_H
#define TESTS_SUPPORT_ORACLE_H

#include "support/sample.h"

typedef enum {
    KIND_COUNT,
    KIND_FREQUENCY,
    KIND_LABEL,
    KIND_TARGET,
    KIND_WOE,
    KIND_ONEHOT,
    KIND_HASH,
    KIND_TOTAL
} oracle_kind;
typedef enum { ORDER_SORTED, ORDER_FIRST, ORDER_COUNT, ORDER_TOTAL } oracle_order;

/* A number that an option may leave at its default. */
typedef struct {
    bool given;
    double value;
} oracle_option;

typedef struct {
    oracle_kind kind;
    sample_column column;
    sample_column unit;
    oracle_order order;
    int start;
    bool crossed; /* with COLUMN_FEW */
    bool log, has_unit, exclude_self, unknown_is_rare, drop_first, no_sign, gives_index;
    oracle_option m, unknown, missing;
    double min_count, min_frequency;
    size_t max_categories, buckets;
} oracle_feature;

static inline bool oracle_needs_target(oracle_feature feature) {
    return feature.kind == KIND_TARGET || feature.kind == KIND_WOE;
}

static inline bool oracle_pools(oracle_feature feature) {
    return feature.min_count > 0 || feature.min_frequency > 0 || feature.max_categories > 0;
}

typedef struct {
    double *values; /* row by row, to be freed with free */
    size_t outputs;
    size_t unseen, missing;
} oracle_result;

oracle_result oracle_encode(oracle_feature feature, const sample *train, const sample *rows);
oracle_result oracle_encode_training(oracle_feature feature, const sample *train,
                                     const size_t *folds, size_t fold_count);

#endif
