/* The feature language, the options and the names of outputs. */
#include "support/fitted.h"

TEST(outputs_are_named_by_column_and_kind) {
    static const char *const names[] = {"shop_count", "shop_x_city_target", "share", "city_label"};
    fitted model = fit("count(shop), target( shop * city , m = 10 ) # a comment, count(no)\n\n"
                       "frequency(shop, name=share)\r\nlabel(city)\n",
                       NULL, BATCH("city: P L", "shop: A B", "y: 0 1"));
    catenc_table *outputs = model_report(&model, CATENC_OUTPUTS);
    assert_int_equal(catenc_table_rows(outputs), COUNT(names));
    for (size_t i = 0; i < COUNT(names); i++)
        assert_string_equal(text_at(outputs, i, "name"), names[i]);
    assert_int_equal(catenc_model_input_count(model.model), 2);
    assert_string_equal(catenc_model_input_name(model.model, 0), "shop");
    assert_string_equal(catenc_model_input_name(model.model, 1), "city");
    catenc_table_free(outputs);
    fitted_free(&model);
}

TEST(quoted_names_may_hold_anything) {
    catenc_tally *tally = NULL;
    assert_ok(catenc_tally_create("count(\"a \"\"b\"\", (#)\" * \"c*d\")", NULL, &tally, NULL));
    assert_int_equal(catenc_tally_input_count(tally), 2);
    assert_string_equal(catenc_tally_input_name(tally, 0), "a \"b\", (#)");
    assert_string_equal(catenc_tally_input_name(tally, 1), "c*d");
    assert_false(catenc_tally_needs_target(tally));
    catenc_tally_free(tally);
}

TEST(made_up_names_suit_boosting_libraries) {
    fitted model = fit("count(\"a[0]<{,}\"\"\")", NULL, BATCH("a[0]<{,}\": A"));
    catenc_table *outputs = model_report(&model, CATENC_OUTPUTS);
    assert_null(strpbrk(text_at(outputs, 0, "name"), "[]<{},\":"));
    catenc_table_free(outputs);
    fitted_free(&model);
}

TEST(a_reported_feature_fits_the_same_model) {
    catenc_batch *train = BATCH("the shop: A B A", "y: 0 1 1");
    fitted model = fit("target(\"the shop\")", NULL, train);
    catenc_table *features = model_report(&model, CATENC_FEATURES);
    const char *text = text_at(features, 0, "feature");
    fitted again = fit(text, NULL, train);
    assert_same_file(model.model, again.model);
    fitted_free(&again);
    catenc_table_free(features);
    fitted_free(&model);
}

TEST(a_bad_feature_is_refused_with_the_part_at_fault) {
    static const char *const cases[][2] = {
        {"", "feature"},
        {"cuont(shop)", "count"},
        {"count", "("},
        {"count(shop", ")"},
        {"count()", "column"},
        {"count(shop*)", "column"},
        {"count(\"shop)", "quote"},
        {"count(shop) city", "city"},
        {"count(shop, lgo=true)", "lgo"},
        {"count(shop, log)", "="},
        {"count(shop, log=maybe)", "maybe"},
        {"count(shop, log=true, log=false)", "log"},
        {"count(shop, m=10)", "m"},
        {"count(shop, unknown=prior)", "prior"},
        {"count(shop, missing=sometimes)", "sometimes"},
        {"target(shop, m=-1)", "-1"},
        {"target(shop, m=nan)", "nan"},
        {"label(shop, order=best)", "best"},
        {"label(shop, order=[a, b)", "]"},
        {"label(shop, order=[low, low])", "low"},
        {"label(shop, start=1.5)", "1.5"},
        {"count(shop), count(city), count(shop, log=false)", "1 and 3 are the same"},
        {"count(shop), count(shop, log=true, name=shop_count)", "name="},
        {"onehot(shop, order=count)", "list"},
        {"onehot(shop*city, order=[a])", "cross"},
        {"onehot(shop, order=[a], min_count=2)", "pooled"},
        {"count(shop, name=n), count(city, name=n)", "name="},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        catenc_status status = try_create(cases[i][0], NULL);
        if (status != CATENC_BAD_USAGE)
            fail_msg("<%s> gave status %d", cases[i][0], status);
        assert_contains(last_error.message, cases[i][1]);
        assert_int_equal(last_error.row, -1);
    }
}

TEST(every_cut_of_a_feature_is_refused) {
    static const char whole[] = "label(\"a\"\"b\"*c, unknown=-1e3, name=\"n\", order=first)";
    assert_ok(try_create(whole, NULL));
    for (size_t length = 0; length < strlen(whole); length++) {
        char *cut = memcpy(allocate(length + 1, 1), whole, length);
        assert_fails(try_create(cut, NULL), CATENC_BAD_USAGE, "");
        free(cut);
    }
}

TEST(a_bad_option_is_refused) {
    static const char *const cases[][2] = {{"fold=5", "folds"},
                                           {"folds=1", "folds"},
                                           {"seed=abc", "abc"},
                                           {"keys=loose", "loose"},
                                           {"target_type=odd", "odd"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(try_create("target(x)", cases[i][0]), CATENC_BAD_USAGE, cases[i][1]);
    assert_fails(try_create("target(x)", "folds=101"), CATENC_PAST_LIMIT, "100");
}

TEST(there_may_be_10000_features_and_no_more) {
    enum { LIMIT = 10000, LINE = sizeof "count(c00000)\n" - 1 };
    char *text = allocate((LIMIT + 1) * LINE + 1, 1);
    for (size_t i = 0; i <= LIMIT; i++)
        snprintf(text + i * LINE, LINE + 1, "count(c%05zu)\n", i);
    assert_fails(try_create(text, NULL), CATENC_PAST_LIMIT, "features");
    assert_ok(try_create(text + LINE, NULL));
    free(text);
}

TEST(a_misspelt_column_gets_a_suggestion) {
    assert_fails(try_fit("count(shpo)", NULL, BATCH("city: P", "shop: A")), CATENC_NO_COLUMN,
                 "shpo");
    assert_contains(last_error.message, "shop");
}

TEST(a_target_feature_needs_a_target) {
    assert_fails(try_fit("target(x)", NULL, BATCH("x: A B")), CATENC_BAD_USAGE, "target");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_are_named_by_column_and_kind),
        cmocka_unit_test(quoted_names_may_hold_anything),
        cmocka_unit_test(made_up_names_suit_boosting_libraries),
        cmocka_unit_test(a_reported_feature_fits_the_same_model),
        cmocka_unit_test(a_bad_feature_is_refused_with_the_part_at_fault),
        cmocka_unit_test(every_cut_of_a_feature_is_refused),
        cmocka_unit_test(a_bad_option_is_refused),
        cmocka_unit_test(there_may_be_10000_features_and_no_more),
        cmocka_unit_test(a_misspelt_column_gets_a_suggestion),
        cmocka_unit_test(a_target_feature_needs_a_target),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
