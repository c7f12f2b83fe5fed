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

TEST(rows_of_weight_0_are_not_among_a_models_rows) {
    fitted model = fit("count(x)", NULL, BATCH("x: A B C", "weight: 2 0 3"));
    catenc_table *facts = model_report(&model, CATENC_FACTS);
    assert_string_equal(text_at(facts, 0, "name"), "rows");
    assert_near(number_at(facts, 0, "value"), 2);
    catenc_table_free(facts);
    fitted_free(&model);
}

TEST(keys_seen_once_are_counted_over_a_large_vocabulary) {
    catenc_tally *tally = tally_of("count(k)", NULL, counting_batch("k", 0, 5000));
    assert_ok(catenc_tally_add(tally, counting_batch("k", 0, 1000), 1, &last_error));
    fitted model = fitted_freeze(tally, 1, false);
    catenc_table *features = model_report(&model, CATENC_FEATURES);
    assert_near(number_at(features, 0, "seen_once"), 0.8);
    catenc_table_free(features);
    fitted_free(&model);
    catenc_tally_free(tally);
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
    } cases[] = {{0, 50, NULL},          {0, ROWS, "once"},
                 {0x1p53, 50, "round"},  {0x1p53 - 200, 50, NULL},
                 {-0x1p53, 50, "round"}, {-0x1p53 + 2, 50, NULL}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        fitted model = fit_ids(cases[i].first, cases[i].distinct);
        assert_warning(model_report(&model, CATENC_WARNINGS), cases[i].warning);
        fitted_free(&model);
    }
}

/* Frees both tallies. */
static fitted merge_and_freeze(catenc_tally *first, catenc_tally *second) {
    assert_ok(catenc_tally_merge(first, second, &last_error));
    fitted model = fitted_freeze(first, 1, false);
    catenc_tally_free(second);
    catenc_tally_free(first);
    return model;
}

static catenc_tally *loaded_ids(double first) {
    catenc_batch *batch = ids(ROWS, first, 50);
    catenc_tally *tally = tally_of("count(x)", NULL, batch);
    catenc_batch_free(batch);
    void *bytes;
    size_t size;
    assert_ok(catenc_tally_to_bytes(tally, &bytes, &size, &last_error));
    catenc_tally_free(tally);
    assert_ok(catenc_tally_from_bytes(bytes, size, &tally, &last_error));
    catenc_bytes_free(bytes);
    return tally;
}

TEST(rounded_floats_in_either_part_warn_even_from_a_file) {
    for (int part = 0; part < 2; part++) {
        fitted model =
            merge_and_freeze(loaded_ids(part ? 0 : 0x1p53), loaded_ids(part ? 0x1p53 : 0));
        assert_warning(model_report(&model, CATENC_WARNINGS), "round");
        fitted loaded = {0};
        void *bytes;
        size_t size;
        assert_ok(catenc_model_to_bytes(model.model, &bytes, &size, &last_error));
        assert_ok(catenc_model_from_bytes(bytes, size, &loaded.model, &last_error));
        assert_warning(model_report(&loaded, CATENC_WARNINGS), "round");
        catenc_bytes_free(bytes);
        fitted_free(&loaded);
        fitted_free(&model);
    }
}

TEST(a_measure_is_the_target_only_if_it_is_so_in_every_part_or_batch) {
    const char *features = "target(x), mean(x, of=v)";
    catenc_batch *parts[] = {BATCH("x: A A", "y: 1 2", "v: 1 2"),
                             BATCH("x: A A", "y: 1 2", "v: 1 3")};
    for (size_t first = 0; first < 2; first++) {
        for (size_t second = 0; second < 2; second++) {
            fitted model = merge_and_freeze(tally_of(features, NULL, parts[first]),
                                            tally_of(features, NULL, parts[second]));
            const char *warning = first + second == 0 ? "equals the target" : NULL;
            assert_warning(model_report(&model, CATENC_WARNINGS), warning);
            fitted_free(&model);
            catenc_tally *tally = tally_of(features, NULL, parts[first]);
            assert_ok(catenc_tally_add(tally, parts[second], 1, &last_error));
            model = fitted_freeze(tally, 1, false);
            assert_warning(model_report(&model, CATENC_WARNINGS), warning);
            fitted_free(&model);
            catenc_tally_free(tally);
        }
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

/* Twelve rows leave a standard error of 7.7%, and a warning takes four of those. */
TEST(a_small_pool_may_well_have_missed_a_key) {
    for (size_t distinct = 5; distinct <= 8; distinct += 3) {
        fitted model = fit("count(x)", NULL, BATCH("x: 0 2 4 6 0 2 4 6 0 2 4 6"));
        serve_ids(&model, ROWS, 0, distinct);
        assert_warning(encoder_report(&model, CATENC_WARNINGS), distinct == 8 ? "50%" : NULL);
        fitted_free(&model);
    }
}

TEST(the_example_of_a_seen_key_is_the_commonest_that_is_not_missing) {
    fitted model = fit("count(x)", NULL, BATCH("x: A A B B B _ _ _ _"));
    serve_ids(&model, ROWS, 0, 1);
    assert_warning(encoder_report(&model, CATENC_WARNINGS), "seen: \"B\"");
    fitted_free(&model);
}

TEST(the_rows_that_had_weight_are_known_as_the_training_rows) {
    fitted model = fit("target(x)", NULL,
                       BATCH("x: A B A B A B A B A B A B A B A B A B A B C",
                             "y: 0 0 1 1 0 0 1 1 0 0 1 1 0 0 1 1 0 0 1 1 0",
                             "weight: 1 2 1 2 1 2 1 2 1 2 1 2 1 2 1 2 1 2 1 2 0"));
    encode(&model, BATCH("x: A B A B A B A B A B A B A B A B A B A B"));
    assert_warning(encoder_report(&model, CATENC_WARNINGS), "fitted on");
    fitted_free(&model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_describes_each_feature),
        cmocka_unit_test(rows_of_weight_0_are_not_among_a_models_rows),
        cmocka_unit_test(keys_seen_once_are_counted_over_a_large_vocabulary),
        cmocka_unit_test(categories_of_a_cross_have_a_cell_a_part),
        cmocka_unit_test(a_fit_warns_of_ids_and_of_rounded_floats),
        cmocka_unit_test(rounded_floats_in_either_part_warn_even_from_a_file),
        cmocka_unit_test(a_measure_is_the_target_only_if_it_is_so_in_every_part_or_batch),
        cmocka_unit_test(a_fit_warns_of_over_20_folds),
        cmocka_unit_test(a_transform_warns_once_a_column_with_both_kinds_of_key),
        cmocka_unit_test(an_unseen_share_that_the_pool_predicts_is_no_warning),
        cmocka_unit_test(a_small_pool_may_well_have_missed_a_key),
        cmocka_unit_test(the_example_of_a_seen_key_is_the_commonest_that_is_not_missing),
        cmocka_unit_test(the_rows_that_had_weight_are_known_as_the_training_rows),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
