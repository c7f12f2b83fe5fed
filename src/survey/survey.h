/* The inside of a catenc_survey: a sample of the rows, as ids.
 *
 * It borrows nothing from a batch. Every array has an element for each of the sample's `rows`,
 * in the table's order. A dictionary keeps the keys of rows that have since left the sample. */
#ifndef CATENC_SURVEY_SURVEY_H
#define CATENC_SURVEY_SURVEY_H

#include "measures/labels.h"
#include "survey/edges.h"
#include "tally/folds.h"

/* What a column's type says of it. */
typedef enum { TYPED_KEYS, TYPED_NUMBERS, TYPED_NOT, TYPED_TIMES, TYPED_UNREADABLE } column_typing;

typedef struct {
    char *name;
    column_typing typing;
    dictionary *keys; /* NULL for a column that is not read */
    uint32_t *ids;    /* of the sample's rows */
} surveyed_column;

/* A row is in the sample if the hash of its position has `halvings` leading zeros. That number
 * grows as rows come, so the sample depends on the table and not on its batches. */
struct catenc_survey {
    fit_plan *plan;     /* of one target feature, for its options */
    edge_survey *edges; /* in a survey of bins, which has none of the rest */
    bool has_named_columns;
    bool has_begun;
    surveyed_column *columns;
    size_t column_count;
    bool has_target;
    label_state target;
    int64_t table_rows;
    int halvings;
    size_t rows;
    uint64_t *hashes;
    double *labels;      /* numbers, or the ids of classes */
    uint64_t *fold_keys; /* given folds, or the hashes that decide a fold */
    dictionary *fold_names;
    fold_source folds; /* none without a target */
};

#endif
