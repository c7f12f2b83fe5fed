/* Random tables and random features, against the naive oracle. */
#include "support/trial.h"

/* Compares the columns from `*first` on, and moves past them. */
static void assert_columns(const double *actual, size_t stride, size_t *first,
                           oracle_result expected, size_t rows, const oracle_feature *feature,
                           uint64_t seed) {
    assert_true(*first + expected.outputs <= stride);
    for (size_t row = 0; row < rows; row++) {
        for (size_t output = 0; output < expected.outputs; output++) {
            double value = actual[row * stride + *first + output];
            double wanted = expected.values[row * expected.outputs + output];
            if (value != wanted && !is_near(value, wanted, 1e-9))
                fail_msg("seed %u, row %zu, output %zu: %.17g, not %.17g, from %s", (unsigned)seed,
                         row, output, value, wanted, features_text(feature, 1));
        }
    }
    *first += expected.outputs;
    free(expected.values);
}

/* Frees the trial. */
static void compare(trial run) {
    size_t fold_count, served_outputs = 0, training_outputs = 0;
    size_t *folds = sample_folds(&run.train, run.plan, &fold_count);
    fitted model = sample_fit(&run.train, run.text, run.plan);
    double *training = sample_encode_training(&run.train, &model, run.plan);
    double *served = sample_encode(&run.fresh, &model, run.plan);

    for (size_t i = 0; i < run.feature_count; i++) {
        const oracle_feature *feature = &run.features[i];
        oracle_result expected = oracle_encode(*feature, &run.train, &run.fresh);
        assert_counters(&model, i, run.fresh.rows, expected.unseen, expected.missing);
        assert_columns(served, model.outputs, &served_outputs, expected, run.fresh.rows, feature,
                       run.seed);
        expected = oracle_encode_training(*feature, &run.train, folds, fold_count);
        assert_columns(training, model.outputs, &training_outputs, expected, run.train.rows,
                       feature, run.seed);
    }
    assert_int_equal(served_outputs, model.outputs);
    free(served);
    free(training);
    fitted_free(&model);
    free(folds);
    trial_free(&run);
}

static void compare_random_cases(fold_source folds) {
    for (uint64_t seed = 0; seed < 8 * TRIAL_SHAPES; seed++)
        compare(trial_draw(seed, folds));
}

TEST(seeded_folds) {
    compare_random_cases(FOLDS_SEEDED);
}

TEST(folds_by_group) {
    compare_random_cases(FOLDS_BY_GROUP);
}

TEST(folds_by_row_id) {
    compare_random_cases(FOLDS_BY_ROW_ID);
}

TEST(given_folds) {
    compare_random_cases(FOLDS_GIVEN);
}

static const oracle_feature plain_kinds[] = {
    {.kind = KIND_TARGET, .column = COLUMN_WORD},
    {.kind = KIND_COUNT, .column = COLUMN_WORD, .log = true},
    {.kind = KIND_LABEL, .column = COLUMN_WORD, .order = ORDER_FIRST},
    {.kind = KIND_FREQUENCY, .column = COLUMN_NUMBER, .missing = {true, NAN}},
    {.kind = KIND_LABEL, .column = COLUMN_NUMBER, .order = ORDER_SORTED},
    {.kind = KIND_TARGET, .column = COLUMN_NUMBER, .crossed = true, .m = {true, 10}},
};

static const sample_shape large = {
    .seed = 1, .rows = 210000, .categories = 30000, .splits = 5, .missing_share = 0.02};

TEST(threads_over_many_columns) {
    compare(trial_of(large, plain_kinds, COUNT(plain_kinds), (sample_plan){.threads = 3}));
}

TEST(threads_over_one_column) {
    sample_shape shape = large;
    shape.target = TARGET_REAL;
    compare(trial_of(shape, plain_kinds, 3, (sample_plan){.threads = 4, .folds = FOLDS_GIVEN}));
}

TEST(threads_over_weights_classes_and_wide_kinds) {
    static const oracle_feature features[] = {
        {.kind = KIND_TARGET, .min_count = 3, .unknown_is_rare = true},
        {.kind = KIND_FREQUENCY, .exclude_self = true},
        {.kind = KIND_COUNT, .has_unit = true, .unit = COLUMN_FEW},
        {.kind = KIND_ONEHOT, .max_categories = 3, .unknown_is_rare = true},
        {.kind = KIND_HASH, .column = COLUMN_NUMBER, .buckets = 3},
    };
    sample_shape shape = large;
    shape.categories = 6000;
    shape.target = TARGET_MANY_TEXTS;
    shape.weights = WEIGHTS_REAL;
    compare(trial_of(shape, features, COUNT(features),
                     (sample_plan){.threads = 4, .options = "folds=3", .writing = WRITE_SPARSE}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeded_folds),
        cmocka_unit_test(folds_by_group),
        cmocka_unit_test(folds_by_row_id),
        cmocka_unit_test(given_folds),
        cmocka_unit_test(threads_over_many_columns),
        cmocka_unit_test(threads_over_one_column),
        cmocka_unit_test(threads_over_weights_classes_and_wide_kinds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
