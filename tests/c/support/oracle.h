/* The encodings, computed the slow and obvious way: each pool is counted afresh, in long double.
 *
 * There are three steps, and a new option belongs to one of them: which rows count and for how
 * much (`row_weight`), a pool's statistics (`count_pool`), and a kind's formula (`seen_value`). */
#ifndef TESTS_SUPPORT_ORACLE_H
#define TESTS_SUPPORT_ORACLE_H

#include "support/sample.h"

typedef enum { KIND_COUNT, KIND_FREQUENCY, KIND_LABEL, KIND_TARGET, KIND_TOTAL } oracle_kind;
typedef enum { ORDER_SORTED, ORDER_FIRST, ORDER_COUNT, ORDER_TOTAL } oracle_order;

/* A number that an option may leave at its default. */
typedef struct {
    bool given;
    double value;
} oracle_option;

typedef struct {
    oracle_kind kind;
    sample_column column;
    bool crossed; /* with COLUMN_FEW */
    bool log;
    oracle_order order;
    int start;
    oracle_option m, unknown, missing;
} oracle_feature;

oracle_feature oracle_random_feature(uint64_t *state);
/* The features in the feature language, to be freed with free. */
char *oracle_text(const oracle_feature *features, size_t count);

typedef struct {
    double *values; /* one a row, to be freed with free */
    size_t unseen, missing;
} oracle_result;

oracle_result oracle_encode(oracle_feature feature, const sample *train, const sample *rows);
oracle_result oracle_encode_training(oracle_feature feature, const sample *train,
                                     const size_t *folds, size_t fold_count);

#endif
