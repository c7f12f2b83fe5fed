/* A model's summary, and the warnings of a fit and of a transform. */
#include "support/fitted.h"

TEST(the_summary_describes_each_feature) {
    fitted model = fit("target(x, m=2), count(x)", NULL, BATCH("x: A A B C", "y: 1 1 1 0"));
    catenc_table *features = model_report(&model, CATENC_FEATURES);
    assert_int_equal(catenc_table_rows(features), 2);
    assert_string_equal(text_at(features, 0, "name"), "x_target");
    assert_near(number_at(features, 0, "categories"), 3);
    assert_near(number_at(features, 0, "m"), 2);
    assert_near(number_at(features, 0, "prior"), 0.75);
    assert_near(number_at(features, 1, "m"), NAN);
    catenc_table_free(features);
    fitted_free(&model);
}

TEST(categories_of_a_cross_have_a_cell_a_part) {
    fitted model = fit("count(a*b)", NULL, BATCH("a: B A B A", "b: x _ x y"));
    catenc_table *table = NULL;
    assert_fails(catenc_model_categories(model.model, "c", &table, &last_error), CATENC_NO_COLUMN,
                 "c");
    assert_ok(catenc_model_categories(model.model, "a*b", &table, &last_error));
    assert_int_equal(catenc_table_rows(table), 3);
    assert_string_equal(text_at(table, 0, "b"), "y");
    assert_string_equal(text_at(table, 1, "a"), "A");
    assert_null(text_at(table, 1, "b"));
    assert_near(number_at(table, 2, "a_x_b_count"), 2);
    catenc_table_free(table);
    fitted_free(&model);
}

enum { ROWS = 2000 };

/* A column x of the ids first, first + 2, ..., repeating after `distinct` of them. Each call
 * overwrites the values of the last. */
static catenc_batch *ids(size_t rows, double first, size_t distinct) {
    static double values[ROWS];
    for (size_t row = 0; row < rows; row++)
        values[row] = first + (double)(row % distinct * 2);
    catenc_batch *batch = NULL;
    assert_ok(catenc_batch_create(0, (int64_t)rows, &batch, &last_error));
    assert_ok(catenc_batch_add_doubles(batch, "x", values, &last_error));
    return batch;
}

static fitted fit_ids(double first, size_t distinct) {
    catenc_batch *batch = ids(ROWS, first, distinct);
    fitted model = fit("count(x), label(x)", NULL, batch);
    catenc_batch_free(batch);
    return model;
}

static void serve_ids(fitted *model, size_t rows, double first, size_t distinct) {
    catenc_batch *batch = ids(rows, first, distinct);
    encode(model, batch);
    catenc_batch_free(batch);
}

/* There is one warning, which holds `part`; or none, for NULL. */
static void assert_warning(catenc_table *warnings, const char *part) {
    assert_int_equal(catenc_table_rows(warnings), part != NULL);
    if (part)
        assert_contains(text_at(warnings, 0, "warning"), part);
    catenc_table_free(warnings);
}

TEST(a_fit_warns_of_ids_and_of_rounded_floats) {
    static const struct {
        double first;
        size_t distinct;
        const char *warning;
    } cases[] = {{0, 50, NULL}, {0, ROWS, "once"}, {0x1p53, 50, "round"}, {0x1p53 - 200, 50, NULL}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        fitted model = fit_ids(cases[i].first, cases[i].distinct);
        assert_warning(model_report(&model, CATENC_WARNINGS), cases[i].warning);
        fitted_free(&model);
    }
}

TEST(a_fit_warns_of_over_20_folds) {
    catenc_batch *train = BATCH("x: A A B B", "y: 0 1 0 1");
    fitted twenty = fit("target(x)", "folds=20", train), more = fit("target(x)", "folds=21", train);
    assert_warning(model_report(&twenty, CATENC_WARNINGS), NULL);
    assert_warning(model_report(&more, CATENC_WARNINGS), "folds");
    fitted_free(&more);
    fitted_free(&twenty);
}

TEST(a_transform_warns_once_a_column_with_both_kinds_of_key) {
    fitted model = fit_ids(7000, 1);
    serve_ids(&model, 3, 9999, 1);
    assert_warning(encoder_report(&model, CATENC_WARNINGS), NULL);
    serve_ids(&model, 500, 9999, 1);
    assert_warning(encoder_report(&model, CATENC_WARNINGS), "9999");
    assert_warning(encoder_report(&model, CATENC_WARNINGS), "7000");
    fitted_free(&model);
}

TEST(an_unseen_share_that_the_pool_predicts_is_no_warning) {
    /* 1,000 keys occur once, so half of the new rows are expected to be unseen. */
    fitted model = fit_ids(0, 1500);
    serve_ids(&model, ROWS, 1000, ROWS);
    assert_counters(&model, 0, ROWS, ROWS / 2, 0);
    assert_warning(encoder_report(&model, CATENC_WARNINGS), NULL);
    fitted_free(&model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_describes_each_feature),
        cmocka_unit_test(categories_of_a_cross_have_a_cell_a_part),
        cmocka_unit_test(a_fit_warns_of_ids_and_of_rounded_floats),
        cmocka_unit_test(a_fit_warns_of_over_20_folds),
        cmocka_unit_test(a_transform_warns_once_a_column_with_both_kinds_of_key),
        cmocka_unit_test(an_unseen_share_that_the_pool_predicts_is_no_warning),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
