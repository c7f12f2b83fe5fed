/* A seeded case for a property: training rows, new rows, features, and a way to run them. */
#ifndef TESTS_SUPPORT_TRIAL_H
#define TESTS_SUPPORT_TRIAL_H

#include "support/oracle.h"

/* So many seeds in a row meet each shape of target with each shape of weights. */
enum { TRIAL_SHAPES = TARGET_TOTAL * WEIGHTS_TOTAL, MOST_TRIAL_FEATURES = 10 };

typedef struct {
    uint64_t seed;
    sample_shape shape;
    sample train, fresh;
    oracle_feature features[MOST_TRIAL_FEATURES];
    size_t feature_count;
    char *text;
    sample_plan plan;
} trial;

trial trial_of(sample_shape shape, const oracle_feature *features, size_t count, sample_plan plan);
/* A few hundred rows, under features of any kind with any options. */
trial trial_draw(uint64_t seed, fold_source folds);
void trial_free(trial *self);

/* The features in the feature language, to be freed with free. */
char *features_text(const oracle_feature *features, size_t count);

/* Fails unless the values are near, or with no tolerance the same bits. Frees `actual`. */
void trial_check(const trial *self, double *actual, const double *expected, size_t count,
                 double tolerance);

#endif
