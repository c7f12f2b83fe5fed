/* Where folds come from, and what a training row gets. */
#include "support/arrow.h"
#include "support/sample.h"

static size_t *folds_of(sample_shape shape, sample_plan plan, size_t expected_count) {
    sample rows = sample_create(shape);
    size_t count;
    size_t *folds = sample_folds(&rows, plan, &count);
    assert_int_equal(count, expected_count);
    sample_free(&rows);
    return folds;
}

TEST(each_run_of_rows_holds_every_fold_once) {
    static const struct {
        const char *options;
        size_t folds;
    } cases[] = {{NULL, 5}, {"folds=2", 2}, {"folds=7, seed=3", 7}, {"folds=100", 100}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        size_t count = cases[i].folds, rows = 50 * count, off_cycle = 0;
        size_t *folds =
            folds_of((sample_shape){.rows = rows, .categories = 3},
                     (sample_plan){.batch_rows = 33, .options = cases[i].options}, count);
        for (size_t row = 0; row < rows; row++) {
            for (size_t earlier = row - row % count; earlier < row; earlier++)
                assert_int_not_equal(folds[earlier], folds[row]);
            off_cycle += folds[row] != row % count;
        }
        assert_true(off_cycle > rows / 4);
        free(folds);
    }
}

TEST(the_seed_chooses_the_folds_and_is_0_by_default) {
    sample_shape shape = {.rows = 200, .categories = 3};
    for (fold_source source = FOLDS_SEEDED; source < FOLDS_GIVEN; source++) {
        size_t *unstated = folds_of(shape, (sample_plan){.folds = source}, 5);
        size_t *zero = folds_of(shape, (sample_plan){.folds = source, .options = "seed=0"}, 5);
        size_t *one = folds_of(shape, (sample_plan){.folds = source, .options = "seed=1"}, 5);
        assert_memory_equal(unstated, zero, shape.rows * sizeof *zero);
        assert_memory_not_equal(zero, one, shape.rows * sizeof *zero);
        free(unstated);
        free(zero);
        free(one);
    }
}

TEST(a_group_stays_in_one_fold_and_each_given_key_is_a_fold) {
    sample rows = sample_create((sample_shape){.rows = 400, .categories = 3, .splits = 60});
    const size_t *splits = rows.levels[COLUMN_SPLIT];
    size_t by_group, given;
    size_t *group_folds = sample_folds(&rows, (sample_plan){.folds = FOLDS_BY_GROUP}, &by_group);
    size_t *given_folds = sample_folds(&rows, (sample_plan){.folds = FOLDS_GIVEN}, &given);
    assert_int_equal(by_group, 5);
    assert_int_equal(given, 60);
    for (size_t row = 0; row < rows.rows; row++) {
        size_t first_of_split = splits[row] - 1;
        assert_int_equal(group_folds[row], group_folds[first_of_split]);
        assert_int_equal(given_folds[row], first_of_split);
    }
    free(given_folds);
    free(group_folds);
    sample_free(&rows);
}

TEST(a_row_id_keeps_its_value_wherever_the_row_stands) {
    sample rows = sample_create((sample_shape){.rows = 500, .categories = 20});
    sample_plan plan = {.folds = FOLDS_BY_ROW_ID};
    double *forward = sample_fit_and_encode(&rows, "target(word, m=4)", plan);
    sample_reverse(&rows);
    double *backward = sample_fit_and_encode(&rows, "target(word, m=4)", plan);
    for (size_t row = 0; row < rows.rows; row++)
        assert_near(forward[row], backward[rows.rows - 1 - row]);
    free(backward);
    free(forward);
    sample_free(&rows);
}

TEST(a_category_absent_from_the_other_folds_gets_their_prior) {
    catenc_batch *train = BATCH("x: A A B A C", "y: 1 0 1 4 2", "fold: 0 0 0 1 1");
    fitted model = fit_with_training("target(x, m=1, unknown=error), count(x)", NULL, train);
    assert_values(encode_training(&model, train), 3.5, 3, 3.5, 3, 3, 1, 5.0 / 9, 3, 2.0 / 3, 1);
    assert_counters(&model, 0, 0, 0, 0);
    fitted_free(&model);
}

TEST(the_model_is_the_same_with_or_without_training_values) {
    catenc_batch *train = BATCH("x: A A B A C B A", "y: 0.1 0.7 1.3 4 2 9.9 0.3");
    fitted plain = fit("target(x)", NULL, train),
           both = fit_with_training("target(x)", NULL, train);
    assert_same_file(plain.model, both.model);
    fitted_free(&both);
    fitted_free(&plain);
}

TEST(one_fold_is_an_error_only_for_training_values) {
    catenc_batch *batches[] = {BATCH("x: A B A", "y: 1 0 0", "fold: 3 3 3"),
                               BATCH("x: A B A", "y: 1 0 0", "group: g g g")};
    for (size_t i = 0; i < COUNT(batches); i++) {
        assert_fails(try_fit("target(x)", NULL, batches[i]), CATENC_BAD_DATA, "fold");
        fitted model = fit("target(x, m=0)", NULL, batches[i]);
        assert_values(encode(&model, batches[i]), 0.5, 0, 0.5);
        fitted_free(&model);
    }
}

TEST(more_than_100_given_folds_are_refused) {
    char column[1024] = "fold:";
    for (int fold = 0; fold < 101; fold++)
        snprintf(column + strlen(column), 16, " %d", fold);
    catenc_batch *train = BATCH(column);
    assert_ok(catenc_batch_assign(train, CATENC_TARGET, "fold", &last_error));
    assert_fails(try_fit("target(fold)", NULL, train), CATENC_PAST_LIMIT, "100");
}

/* Under the null lies a fold that earlier rows have met. */
TEST(a_missing_integer_fold_is_refused_however_late_it_comes) {
    enum { ROWS = 1000 };
    static const int8_t zeros[ROWS];
    char pattern[ROWS + 1] = {0};
    memset(pattern, '.', ROWS);
    pattern[ROWS - 1] = '_';
    const arrow_column *folds = with_nulls(arrow_fixed("c", zeros, ROWS, ROWS), pattern);
    catenc_batch *rows = counting_batch("k", 0, ROWS);
    assert_ok(catenc_batch_add_arrow(rows, "f", &folds->schema, &folds->array, &last_error));
    assert_ok(catenc_batch_assign(rows, CATENC_FOLD, "f", &last_error));
    assert_fails(try_fit("target(x)", NULL, rows), CATENC_BAD_DATA,
                 "row 999: column \"f\" is missing a fold");
    release_arrays(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_run_of_rows_holds_every_fold_once),
        cmocka_unit_test(the_seed_chooses_the_folds_and_is_0_by_default),
        cmocka_unit_test(a_group_stays_in_one_fold_and_each_given_key_is_a_fold),
        cmocka_unit_test(a_row_id_keeps_its_value_wherever_the_row_stands),
        cmocka_unit_test(a_category_absent_from_the_other_folds_gets_their_prior),
        cmocka_unit_test(the_model_is_the_same_with_or_without_training_values),
        cmocka_unit_test(one_fold_is_an_error_only_for_training_values),
        cmocka_unit_test(more_than_100_given_folds_are_refused),
        cmocka_unit_test(a_missing_integer_fold_is_refused_however_late_it_comes),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
