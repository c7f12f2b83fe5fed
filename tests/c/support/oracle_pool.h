/* The oracle's statistics: one feature's pool, counted afresh from the rows. */
#ifndef TESTS_SUPPORT_ORACLE_POOL_H
#define TESTS_SUPPORT_ORACLE_POOL_H

#include "support/oracle.h"

typedef struct {
    long double n, rows, sums[MOST_CLASSES];
    bool is_seen, is_rare, is_missing_key;
    size_t first_row;
    size_t code;
} category;

typedef struct {
    oracle_feature feature;
    const sample *rows;
    const size_t *folds; /* NULL for the whole pool */
    size_t held_fold;
    size_t size;
    category *categories; /* `size` of them, and then the rare group */
    category once_seen;   /* those with one row, together */
    size_t code_count;
    size_t target_count;          /* numbers that a label is read as */
    size_t classes[MOST_CLASSES]; /* the class that each of them marks */
    long double n, priors[MOST_CLASSES], m;
    long double row_count; /* whole weights count as so many rows, and any other as one */
} pool;

/* Without `whole`, counts every row. With it, leaves a fold out and keeps its rare group. Free the
 * categories with free. */
pool count_pool(oracle_feature feature, const sample *rows, const pool *whole, const size_t *folds,
                size_t held_fold);

static inline size_t category_of(oracle_feature feature, const sample *rows, size_t row) {
    size_t second = feature.crossed ? rows->levels[COLUMN_FEW][row] : 0;
    return rows->levels[feature.column][row] * rows->level_count[COLUMN_FEW] + second;
}

static inline category *rare_group(const pool *self) {
    return &self->categories[self->size];
}

/* The statistics that a category is encoded with. */
static inline const category *group_of(const pool *self, size_t index) {
    return self->categories[index].is_rare ? rare_group(self) : &self->categories[index];
}

static inline bool is_missing(oracle_feature feature, const sample *rows, size_t row) {
    return rows->levels[feature.column][row] == MISSING_LEVEL ||
           (feature.crossed && rows->levels[COLUMN_FEW][row] == MISSING_LEVEL);
}

static inline long double given_weight(const sample *rows, size_t row) {
    return rows->weights ? rows->weights[row] : 1;
}

#endif
