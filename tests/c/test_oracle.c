/* Random tables and random features, against the naive oracle. */
#include "support/oracle.h"
#include "support/random.h"

static void assert_column(const double *actual, size_t stride, oracle_result expected, size_t rows,
                          const oracle_feature *feature, uint64_t seed) {
    for (size_t row = 0; row < rows; row++)
        if (!is_near(actual[row * stride], expected.values[row], 1e-9))
            fail_msg("seed %u, row %zu: %.17g, not %.17g, from %s", (unsigned)seed, row,
                     actual[row * stride], expected.values[row], oracle_text(feature, 1));
    free(expected.values);
}

static void compare(sample_shape shape, const oracle_feature *features, size_t count,
                    sample_plan plan) {
    sample train = sample_create(shape);
    sample fresh = sample_create((sample_shape){.seed = ~shape.seed,
                                                .rows = shape.rows,
                                                .categories = shape.categories * 2,
                                                .splits = 2,
                                                .missing_share = 0.1});
    char *text = oracle_text(features, count);
    size_t fold_count;
    size_t *folds = sample_folds(&train, plan, &fold_count);
    fitted model = sample_fit(&train, text, plan);
    double *training = sample_encode_training(&train, &model, plan);
    double *served = sample_encode(&fresh, &model, plan);

    for (size_t i = 0; i < count; i++) {
        oracle_result expected = oracle_encode(features[i], &train, &fresh);
        assert_column(served + i, count, expected, fresh.rows, &features[i], shape.seed);
        assert_counters(&model, i, fresh.rows, expected.unseen, expected.missing);
        expected = oracle_encode_training(features[i], &train, folds, fold_count);
        assert_column(training + i, count, expected, train.rows, &features[i], shape.seed);
    }
    free(served);
    free(training);
    fitted_free(&model);
    free(folds);
    free(text);
    sample_free(&fresh);
    sample_free(&train);
}

static void compare_random_cases(fold_source folds, size_t splits) {
    static const char *const options[] = {NULL, "folds=3, seed=7", "folds=10, seed=123456"};
    for (uint64_t seed = 0; seed < 40; seed++) {
        uint64_t random = seed * 4 + folds;
        sample_shape shape = {.seed = random, .splits = splits, .target = seed % 2};
        shape.rows = 40 + random_below(&random, 700);
        shape.categories = 1 + random_below(&random, seed % 4 < 2 ? 12 : 400);
        shape.missing_share = seed % 3 ? 0.1 : 0;
        oracle_feature features[10];
        size_t count = 1 + random_below(&random, COUNT(features));
        for (size_t i = 0; i < count; i++)
            features[i] = oracle_random_feature(&random);
        sample_plan plan = {.threads = 1, .folds = folds};
        plan.batch_rows = random_below(&random, 300);
        plan.options = folds == FOLDS_GIVEN ? NULL : options[random_below(&random, COUNT(options))];
        compare(shape, features, count, plan);
    }
}

TEST(seeded_folds) {
    compare_random_cases(FOLDS_SEEDED, 0);
}

TEST(folds_by_group) {
    compare_random_cases(FOLDS_BY_GROUP, 30);
}

TEST(folds_by_row_id) {
    compare_random_cases(FOLDS_BY_ROW_ID, 0);
}

TEST(given_folds) {
    compare_random_cases(FOLDS_GIVEN, 2);
    compare_random_cases(FOLDS_GIVEN, 7);
}

static const oracle_feature every_kind[] = {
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
    compare(large, every_kind, COUNT(every_kind), (sample_plan){.threads = 3});
}

TEST(threads_over_one_column) {
    sample_shape shape = large;
    shape.target = TARGET_REAL;
    compare(shape, every_kind, 3, (sample_plan){.threads = 4, .folds = FOLDS_GIVEN});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeded_folds),
        cmocka_unit_test(folds_by_group),
        cmocka_unit_test(folds_by_row_id),
        cmocka_unit_test(given_folds),
        cmocka_unit_test(threads_over_many_columns),
        cmocka_unit_test(threads_over_one_column),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
