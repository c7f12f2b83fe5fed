/* Worked examples of each kind, and of the rules for unseen and missing keys. */
#include "support/fitted.h"

#define POOL "A B A C B A C B A C"

TEST(counts_and_frequencies_of_a_small_pool) {
    const char *features = "count(shop), frequency(shop)";
    fitted single = fit(features, NULL, BATCH("shop: " POOL));
    fitted doubled = fit(features, NULL, BATCH("shop: " POOL " " POOL));
    for (int pass = 0; pass < 2; pass++) {
        assert_values(encode(&single, BATCH("shop: B D B")), 3, 0.3, 0, 0, 3, 0.3);
        assert_values(encode(&doubled, BATCH("shop: B D B")), 6, 0.3, 0, 0, 6, 0.3);
    }
    assert_counters(&single, 0, 6, 2, 0);

    catenc_table *categories = NULL;
    assert_ok(catenc_model_categories(single.model, "shop", &categories, &last_error));
    assert_int_equal(catenc_table_rows(categories), 3);
    assert_string_equal(catenc_table_text(categories, 2, 0).data, "C");
    assert_near(catenc_table_number(categories, 0, 1), 4);
    assert_near(number_at(categories, 0, "shop_frequency"), 0.4);
    catenc_table_free(categories);
    fitted_free(&doubled);
    fitted_free(&single);
}

/* Fits one feature on the column x, and encodes the cells of `fresh`. */
#define assert_encodes(feature, train, fresh, ...)                                                 \
    do {                                                                                           \
        fitted model_ = fit(feature, NULL, train);                                                 \
        assert_values(encode(&model_, BATCH("x: " fresh)), __VA_ARGS__);                           \
        fitted_free(&model_);                                                                      \
    } while (0)

TEST(a_logged_count_is_log1p) {
    assert_encodes("count(x, log=true)", BATCH("x: " POOL), "A B D", log(5), log(4), 0);
}

TEST(sorted_labels_are_numeric_only_when_every_key_is_an_integer) {
    assert_encodes("label(x)", BATCH("x: 10 _ 9 -3 -20 100"), "-20 -3 9 10 100 _ 5", 0, 1, 2, 3, 4,
                   5, -1);
    assert_encodes("label(x)", BATCH("x: 18446744073709551615 18446744073709551614 2"),
                   "2 18446744073709551614 18446744073709551615", 0, 1, 2);
    assert_encodes("label(x)", BATCH("x: -18446744073709551614 -2 -18446744073709551615"),
                   "-18446744073709551615 -18446744073709551614 -2", 0, 1, 2);
    assert_encodes("label(x)", BATCH("x: 10 _ 9 a B \xc3\xa9 ab"), "10 9 B a ab \xc3\xa9 _", 0, 1,
                   2, 3, 4, 5, 6);
}

TEST(labels_by_first_appearance_and_by_count) {
    catenc_batch *train = BATCH("x: d _ c b b a c b");
    assert_encodes("label(x, order=first)", train, "d _ c b a", 0, 1, 2, 3, 4);
    assert_encodes("label(x, order=count)", train, "b c a d _", 0, 1, 2, 3, 4);
    assert_encodes("label(x, start=1, unknown=0)", train, "a d z", 1, 4, 0);
}

TEST(a_list_gives_the_codes_outright) {
    const char *feature = "label(x, order=[low, mid, high])";
    assert_encodes(feature, BATCH("x: high low mid low"), "low mid high top", 0, 1, 2, -1);
    assert_encodes(feature, BATCH("x: high low"), "low high", 0, 2);
    assert_encodes("label(x, order=[3.0, TRUE], start=5)", BATCH("x: true 3"), "3 true", 5, 6);
    assert_fails(try_fit(feature, NULL, BATCH("x: low top")), CATENC_BAD_DATA, "top");
}

TEST(random_labels_are_a_permutation_that_follows_the_seed_alone) {
    enum { KEYS = 12 };
    catenc_batch *forward = BATCH("x: a b c d e f g h i j k l");
    fitted first = fit("label(x, order=random)", NULL, forward);
    fitted other_seed = fit("label(x, order=random)", "seed=1", forward);
    fitted other_rows = fit("label(x, order=random)", NULL, BATCH("x: l k j i h g f e d c b a a"));
    const double *codes = encode(&first, forward);
    unsigned used = 0;
    for (size_t i = 0; i < KEYS; i++)
        used |= 1U << (unsigned)codes[i];
    assert_int_equal(used, (1U << KEYS) - 1);
    assert_memory_equal(codes, encode(&other_rows, forward), KEYS * sizeof *codes);
    assert_memory_not_equal(codes, encode(&other_seed, forward), KEYS * sizeof *codes);
    fitted_free(&other_rows);
    fitted_free(&other_seed);
    fitted_free(&first);
}

TEST(a_label_rule_may_not_take_a_code_in_use) {
    catenc_batch *train = BATCH("x: a b c _");
    assert_fails(try_fit("label(x, unknown=2)", NULL, train), CATENC_BAD_USAGE, "unknown");
    assert_fails(try_fit("label(x, missing=0)", NULL, train), CATENC_BAD_USAGE, "missing");
    assert_encodes("label(x, missing=3, unknown=4)", train, "c _ z", 2, 3, 4);
}

TEST(a_target_is_shrunk_towards_the_prior) {
    catenc_batch *train = BATCH("x: A A A B", "y: 1 1 0 0");
    assert_encodes("target(x, m=2)", train, "A B C", 0.6, 1.0 / 3, 0.5);
    assert_encodes("target(x, m=0, unknown=prior)", train, "A B C", 2.0 / 3, 0, 0.5);
    assert_encodes("target(x, m=0)", BATCH("x: A A B", "y: 10 30 7"), "A B", 20, 7);
    assert_encodes("target(x)", BATCH("x: A A B", "y: 3.5 3.5 3.5"), "A B C", 3.5, 3.5, 3.5);
}

TEST(the_prior_keeps_what_a_large_label_rounds_away) {
    assert_encodes("target(x, m=0)", BATCH("x: A A B", "y: 1e16 1 -1e16", "fold: f f f"), "new",
                   1.0 / 3);
}

static double automatic_m(catenc_batch *train) {
    fitted model = fit("target(x)", NULL, train);
    catenc_table *features = model_report(&model, CATENC_FEATURES);
    double m = number_at(features, 0, "m");
    catenc_table_free(features);
    fitted_free(&model);
    return m;
}

TEST(an_automatic_m_at_its_edges) {
    assert_near(automatic_m(BATCH("x: A B C", "y: 1 0 1")), 10);
    assert_near(automatic_m(BATCH("x: A A B B", "y: 1 0 1 0")), 1e4);
    assert_near(automatic_m(BATCH("x: A A B B", "y: 1 1 0 0")), 0.05);
}

TEST(an_automatic_m_survives_a_large_offset) {
    /* Within is 2 and between is 4 - 2 / 2. */
    assert_near(automatic_m(BATCH("x: A A B B", "y: 0 2 4 6")), 2.0 / 3);
    assert_true(
        is_near(automatic_m(BATCH("x: A A B B", "y: 1700000000 1700000002 1700000004 1700000006")),
                2.0 / 3, 1e-6));
}

TEST(two_text_classes_are_binary) {
    catenc_batch *train = BATCH("x: A A A B", "y: yes yes no no");
    assert_encodes("target(x, m=0)", train, "A B", 2.0 / 3, 0);
    assert_encodes("target(x, m=0)", BATCH("x: A A A B", "y: no no yes yes"), "A B", 1.0 / 3, 1);
    assert_encodes("target(x, m=0)", BATCH("x: A A B", "y: TRUE false True"), "A B", 0.5, 1);
    fitted model = fit("target(x, m=0)", "positive=no", train);
    assert_values(encode(&model, BATCH("x: A B")), 1.0 / 3, 1);
    fitted_free(&model);
    assert_int_not_equal(try_fit("target(x)", "positive=maybe", train), CATENC_OK);
    assert_contains(last_error.message, "maybe");
}

TEST(a_bad_target_names_its_row) {
    static const char *const targets[] = {"y: 1 0 _ 1", "y: 1 0 yes 1", "y: no yes 3 no",
                                          "y: 1 0 1e999 1"};
    for (size_t i = 0; i < COUNT(targets); i++) {
        catenc_batch *train = batch_of(100, (const char *[]){"x: A B A B", targets[i], NULL});
        assert_fails(try_fit("target(x)", NULL, train), CATENC_BAD_DATA, "row 102: ");
        assert_int_equal(last_error.row, 102);
    }
    static const double numbers[][2] = {{1, NAN}, {1, -INFINITY}};
    for (size_t i = 0; i < COUNT(numbers); i++) {
        catenc_batch *train = BATCH("x: A B");
        assert_ok(catenc_batch_add_doubles(train, "y", numbers[i], &last_error));
        assert_ok(catenc_batch_assign(train, CATENC_TARGET, "y", &last_error));
        assert_fails(try_fit("target(x)", NULL, train), CATENC_BAD_DATA, "row 1: ");
    }
}

TEST(missing_is_a_category_and_unseen_if_the_pool_had_none) {
    assert_encodes("frequency(x, unknown=-1)", BATCH("x: A _ _ B"), "_ A", 0.5, 0.25);
    assert_encodes("frequency(x, unknown=-1)", BATCH("x: A B"), "_", -1);
}

TEST(rows_under_a_missing_number_leave_the_pool) {
    catenc_batch *train = BATCH("x: A _ _ B", "y: 1 100 100 0");
    assert_encodes("frequency(x, missing=-5)", train, "A _ C", 0.5, -5, 0);
    assert_encodes("target(x, m=1, missing=nan)", train, "A _ C", 0.75, NAN, 0.5);
}

TEST(error_rules_name_the_first_row_at_fault) {
    fitted model = fit("count(x, unknown=error, missing=error)", NULL, BATCH("x: A B"));
    assert_fails(try_encode(&model, BATCH("x: A B stranger other")), CATENC_BAD_DATA, "stranger");
    assert_int_equal(last_error.row, 2);
    assert_fails(try_encode(&model, batch_of(10, (const char *[]){"x: A _", NULL})),
                 CATENC_BAD_DATA, "row 11: ");
    double value;
    assert_fails(
        catenc_encoder_transform_row(model.encoder, &(catenc_text){"Z", 1}, &value, &last_error),
        CATENC_BAD_DATA, "Z");
    assert_values(encode(&model, BATCH("x: B")), 1);
    fitted_free(&model);
    assert_fails(try_fit("count(x, missing=error)", NULL, BATCH("x: A A _")), CATENC_BAD_DATA,
                 "row 2: ");
}

TEST(a_cross_is_a_tuple_and_not_a_joined_text) {
    catenc_batch *train = BATCH("a: ab a x*y x p _ _ ab", "b: c bc z y*z _ p _ c");
    fitted model = fit("label(a*b, order=first)", NULL, train);
    assert_values(encode(&model, train), 0, 1, 2, 3, 4, 5, 6, 0);
    assert_values(encode(&model, BATCH("b: ab bc", "a: c ab")), -1, -1);
    fitted_free(&model);
}

TEST(an_empty_pool_is_an_error) {
    assert_fails(try_fit("count(x)", NULL, BATCH("x:")), CATENC_BAD_DATA, "");
    assert_fails(try_fit("frequency(x, missing=nan)", NULL, BATCH("x: _ _")), CATENC_BAD_DATA, "x");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_and_frequencies_of_a_small_pool),
        cmocka_unit_test(a_logged_count_is_log1p),
        cmocka_unit_test(sorted_labels_are_numeric_only_when_every_key_is_an_integer),
        cmocka_unit_test(labels_by_first_appearance_and_by_count),
        cmocka_unit_test(a_list_gives_the_codes_outright),
        cmocka_unit_test(random_labels_are_a_permutation_that_follows_the_seed_alone),
        cmocka_unit_test(a_label_rule_may_not_take_a_code_in_use),
        cmocka_unit_test(a_target_is_shrunk_towards_the_prior),
        cmocka_unit_test(the_prior_keeps_what_a_large_label_rounds_away),
        cmocka_unit_test(an_automatic_m_at_its_edges),
        cmocka_unit_test(an_automatic_m_survives_a_large_offset),
        cmocka_unit_test(two_text_classes_are_binary),
        cmocka_unit_test(a_bad_target_names_its_row),
        cmocka_unit_test(missing_is_a_category_and_unseen_if_the_pool_had_none),
        cmocka_unit_test(rows_under_a_missing_number_leave_the_pool),
        cmocka_unit_test(error_rules_name_the_first_row_at_fault),
        cmocka_unit_test(a_cross_is_a_tuple_and_not_a_joined_text),
        cmocka_unit_test(an_empty_pool_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
