/* Worked examples of units, pooling, one-hot, hashing, woe, classes and weights, and their limits.
 */
#include "base/platform.h"
#include "support/fitted.h"

/* Frees the model. */
#define assert_encodes(model, batch, ...)                                                          \
    do {                                                                                           \
        fitted made = model;                                                                       \
        assert_values(encode(&made, batch), __VA_ARGS__);                                          \
        fitted_free(&made);                                                                        \
    } while (0)

TEST(units_are_counted_once_and_not_kept) {
    fitted model = fit("count(x, unit=u), frequency(x, unit=u)", NULL,
                       BATCH("x: A A A B B C", "u: customer-one customer-one q q _ _"));
    assert_values(encode(&model, BATCH("x: A B C")), 2, 1, 1, 0.5, 0, 0);
    assert_int_equal(catenc_model_input_count(model.model), 1);
    void *bytes = NULL;
    size_t size;
    assert_ok(catenc_model_to_bytes(model.model, &bytes, &size, &last_error));
    assert_null(memmem(bytes, size, "customer", 8));
    catenc_bytes_free(bytes);
    fitted_free(&model);
    assert_fails(try_fit("count(x, unit=u)", NULL, BATCH("x: A", "u: _")), CATENC_BAD_DATA, "unit");
    assert_fails(try_fit("count(x, unit=u)", NULL, BATCH("x: A")), CATENC_NO_COLUMN, "\"u\"");
}

TEST(exclude_self_is_for_training_rows_and_0_over_0_is_0) {
    const char *features = "count(x, exclude_self=true), frequency(x, exclude_self=true)";
    catenc_batch *rows = BATCH("x: A A B");
    fitted model = fit_with_training(features, NULL, rows);
    assert_values(encode_training(&model, rows), 1, 0.5, 1, 0.5, 0, 0);
    assert_values(encode(&model, rows), 2, 2.0 / 3, 2, 2.0 / 3, 1, 1.0 / 3);
    fitted_free(&model);
    catenc_batch *alone[] = {BATCH("x: A"), BATCH("x: A", "weight: 0.3")};
    for (size_t i = 0; i < COUNT(alone); i++) {
        model = fit_with_training(features, NULL, alone[i]);
        assert_values(encode_training(&model, alone[i]), 0, 0);
        fitted_free(&model);
    }
}

TEST(a_row_that_outweighs_its_key_gets_no_negative_count) {
    fitted model =
        fit_with_training("count(x, exclude_self=true)", NULL, BATCH("x: A A B", "weight: 1 2 4"));
    assert_values(encode_training(&model, BATCH("x: A A B", "weight: 1 5 4")), 2, 0, 0);
    fitted_free(&model);
}

TEST(the_rare_group_sums_its_members_and_comes_last) {
    catenc_batch *pool = BATCH("x: D D D B B C C A _"), *rows = BATCH("x: A B C D _ new");
    assert_encodes(fit("count(x, min_count=3)", NULL, pool), rows, 5, 5, 5, 3, 1, 0);
    assert_encodes(fit("label(x, min_frequency=0.2, unknown=rare)", NULL, pool), rows, 4, 0, 1, 2,
                   3, 4);
    assert_encodes(fit("label(x, max_categories=3)", NULL, pool), rows, 3, 0, 3, 1, 2, -1);
    assert_encodes(fit("label(x, max_categories=4, unknown=rare)", NULL, pool), rows, 0, 1, 2, 3, 4,
                   -1);
    assert_fails(try_fit("label(x, max_categories=3, unknown=3)", NULL, pool), CATENC_BAD_USAGE,
                 "unknown=3");
}

TEST(a_new_key_is_worth_what_those_seen_once_are) {
    assert_encodes(fit("target(x, unknown=rare)", NULL, BATCH("x: A A B C", "y: 0 0 1 1")),
                   BATCH("x: new"), (2 + 10 * 0.5) / (2 + 10));
    assert_encodes(fit("target(x, unknown=rare)", NULL, BATCH("x: A A", "y: 0 3")), BATCH("x: new"),
                   1.5);
}

TEST(onehot_has_a_column_for_each_category) {
    catenc_batch *pool = BATCH("x: 10 9 _");
    assert_encodes(fit("onehot(x)", NULL, pool), BATCH("x: 9 10 _ 8"), 1, 0, 0, 0, 1, 0, 0, 0, 1, 0,
                   0, 0);
    assert_encodes(fit("onehot(x, drop=first, missing=0, unknown=nan)", NULL, pool),
                   BATCH("x: 9 10 _ 8"), 0, 1, 0, NAN);
    fitted strict = fit("onehot(x, unknown=error, min_count=2)", NULL, pool);
    assert_fails(try_encode(&strict, BATCH("x: 9 8")), CATENC_BAD_DATA, "row 1");
    fitted_free(&strict);
}

TEST(woe_is_finite_even_with_one_class) {
    assert_encodes(fit("woe(x, m=2)", NULL, BATCH("x: A A B B", "y: 1 1 0 0")), BATCH("x: A B new"),
                   log(3), -log(3), 0);
    assert_encodes(fit("woe(x, m=2)", "positive=cat", BATCH("x: A A B B", "y: cat cat dog dog")),
                   BATCH("x: A B"), log(3), -log(3));
    static const char *const constants[] = {"y: 0 0 0", "y: 1 1 1", "y: no no no", "y: a a a"};
    for (size_t i = 0; i < COUNT(constants); i++)
        assert_encodes(fit("woe(x)", NULL, BATCH("x: A A B", "weight: 0.1 0.7 3", constants[i])),
                       BATCH("x: A B"), 0, 0);
    fitted model = fit("woe(x, m=1e-300)", NULL, BATCH("x: A B", "y: 1 0"));
    const double *values = encode(&model, BATCH("x: A B"));
    assert_true(isfinite(values[0]) && values[0] > 0 && isfinite(values[1]) && values[1] < 0);
    fitted_free(&model);
}

TEST(woe_needs_a_binary_target) {
    assert_fails(try_fit("woe(x)", NULL, BATCH("x: A A", "y: 1 2")), CATENC_BAD_DATA, "row 1");
    assert_fails(try_fit("woe(x)", NULL, BATCH("x: A A A", "y: a b c")), CATENC_BAD_DATA, "row 2");
    assert_fails(try_create("woe(x)", "target_type=multiclass"), CATENC_BAD_USAGE, "binary");
}

TEST(classes_are_columns_in_sorted_order) {
    assert_encodes(fit("target(x, m=0)", NULL, BATCH("x: A A B B", "y: c a b b")),
                   BATCH("x: A B new"), 0.5, 0, 0.5, 0, 1, 0, 0.25, 0.5, 0.25);
    assert_encodes(fit("target(x, m=0)", "target_type=multiclass", BATCH("x: A B", "y: 10 9.0")),
                   BATCH("x: A B"), 0, 1, 1, 0);
}

TEST(there_may_be_1000_classes_and_no_more) {
    fitted model = fit("target(x)", "target_type=multiclass", counting_batch("y", 0, 1000));
    assert_int_equal(model.outputs, 1000);
    fitted_free(&model);
    assert_fails(try_fit("target(x)", "target_type=multiclass", counting_batch("y", 0, 1001)),
                 CATENC_PAST_LIMIT, "1,000");
    assert_int_equal(last_error.row, 1000);
}

TEST(a_row_of_weight_0_adds_no_category_or_class) {
    fitted model = fit("target(x, m=0), onehot(x, missing=error), count(x, unit=u)", NULL,
                       BATCH("x: A A B _", "u: 1 2 3 4", "y: a b c d", "weight: 1 3 0 0"));
    assert_int_equal(model.outputs, 3);
    assert_values(encode(&model, BATCH("x: A B")), 0.75, 1, 2, 0.75, 0, 0);
    assert_counters(&model, 0, 2, 1, 0);
    fitted_free(&model);
    assert_fails(try_fit("count(x)", NULL, BATCH("x: A B", "weight: 0 0")), CATENC_BAD_DATA,
                 "every weight is zero");
}

TEST(a_bad_weight_names_its_row) {
    static const char *const weights[] = {"weight: 1 -1", "weight: 1 nan",   "weight: 1 inf",
                                          "weight: 1 _",  "weight: 1 heavy", "weight: 1 1e91"};
    for (size_t i = 0; i < COUNT(weights); i++) {
        assert_fails(try_fit("count(x)", NULL, BATCH("x: A B", weights[i])), CATENC_BAD_DATA,
                     "weight");
        assert_int_equal(last_error.row, 1);
    }
}

TEST(an_option_that_makes_no_sense_is_refused) {
    static const char *const cases[][2] = {
        {"count(x, exclude_self=true, unit=u)", "unit"},
        {"count(x, exclude_self=true, min_count=2)", "min_count"},
        {"frequency(x, exclude_self=true, min_frequency=0.1)", "min_frequency"},
        {"frequency(x, max_categories=2, exclude_self=true)", "max_categories"},
        {"frequency(x, log=true)", "no option \"log\""},
        {"target(x, unit=u)", "no option \"unit\""},
        {"label(x, exclude_self=true)", "no option \"exclude_self\""},
        {"label(x, order=[a, b], min_count=2)", "pooled"},
        {"count(x, min_count=-1)", "min_count"},
        {"count(x, min_count=nan)", "min_count"},
        {"count(x, min_frequency=5)", "min_frequency"},
        {"count(x, max_categories=0)", "max_categories"},
        {"count(x, max_categories=2.5)", "max_categories"},
        {"count(x, missing=rare)", "missing"},
        {"woe(x, m=0)", "above 0"},
        {"woe(x, unknown=prior)", "prior"},
        {"onehot(x, drop=last)", "first"},
        {"onehot(x, buckets=4)", "no option \"buckets\""},
        {"hash(x)", "buckets"},
        {"hash(x, buckets=0)", "buckets"},
        {"hash(x, buckets=4, output=dense)", "index"},
        {"hash(x, buckets=4, unknown=0)", "no option \"unknown\""},
        {"hash(x, buckets=4, min_count=2)", "no option \"min_count\""},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(try_create(cases[i][0], NULL), CATENC_BAD_USAGE, cases[i][1]);
}

TEST(too_many_buckets_are_refused_before_any_row) {
    assert_fails(try_create("hash(x, buckets=1073741825)", NULL), CATENC_PAST_LIMIT, "1073741824");
    assert_ok(try_create("hash(x, buckets=1073741824), hash(z, buckets=1073741823)", NULL));
    assert_fails(try_create("hash(x, buckets=1073741824), hash(z, buckets=1073741824)", NULL),
                 CATENC_PAST_LIMIT, "2^31 - 1");
}

TEST(a_tally_knows_its_least_outputs) {
    catenc_tally *tally = tally_of("hash(x, buckets=100), hash(z, buckets=50, output=index), "
                                   "onehot(x, drop=first), onehot(z), target(x)",
                                   NULL, BATCH("x: A", "z: p", "y: 1"));
    fitted model = fitted_freeze(tally, 1, false);
    assert_int_equal(catenc_tally_least_output_count(tally), 103);
    assert_int_equal(model.outputs, 103);
    fitted_free(&model);
    catenc_tally_free(tally);
}

TEST(past_the_dense_limit_only_sparse_rows_are_written) {
    catenc_batch *row = BATCH("shop: A");
    double *values = allocate(CATENC_MAX_DENSE_OUTPUTS, sizeof *values);
    fitted widest = fit("hash(shop, buckets=100000)", NULL, row);
    fitted wider = fit("hash(shop, buckets=100000), count(shop)", NULL, row);
    const catenc_text key = {"A", 1};
    assert_ok(catenc_encoder_transform_row(widest.encoder, &key, values, &last_error));
    assert_values(values + 71463, 0, -1, 0);

    values[0] = 7;
    assert_fails(catenc_encoder_transform_row(wider.encoder, &key, values, &last_error),
                 CATENC_PAST_LIMIT, "sparse");
    int32_t indices[2];
    int64_t starts[2];
    catenc_matrix matrix = {CATENC_FLOAT64, values, 1, 1, indices, starts};
    for (; matrix.layout != CATENC_SPARSE; matrix.layout++)
        assert_fails(catenc_encoder_transform(wider.encoder, row, 1, &matrix, &last_error),
                     CATENC_PAST_LIMIT, "sparse");
    assert_values(values, 7);
    assert_int_equal(catenc_model_sparse_width(wider.model), 2);
    assert_ok(catenc_encoder_transform(wider.encoder, row, 1, &matrix, &last_error));
    assert_values(values, -1, 1);
    assert_true(starts[1] == 2 && indices[0] == 71464 && indices[1] == 100000);
    fitted_free(&wider);
    fitted_free(&widest);
    free(values);
}

/* `expected` has a space after each name. Frees the model. */
static void assert_names(fitted model, const char *expected) {
    catenc_table *outputs = model_report(&model, CATENC_OUTPUTS);
    assert_int_equal(catenc_table_rows(outputs), model.outputs);
    char names[500] = "";
    for (size_t row = 0, used = 0; row < model.outputs && used < sizeof names; row++)
        used += (size_t)snprintf(names + used, sizeof names - used, "%s ",
                                 text_at(outputs, row, "name"));
    assert_string_equal(names, expected);
    catenc_table_free(outputs);
    fitted_free(&model);
}

TEST(each_column_of_a_wide_kind_has_a_name) {
    catenc_batch *rows = BATCH("x: B B A A C _", "z: p p p p p p", "y: c b a a a a");
    assert_names(fit("onehot(x, min_count=2), target(x)", NULL, rows),
                 "x_onehot_A x_onehot_B x_onehot_missing x_onehot_rare x_target_a x_target_b "
                 "x_target_c ");
    assert_names(fit("onehot(x*z, drop=first, name=o), hash(x, buckets=2), "
                     "hash(z, buckets=9, output=index)",
                     NULL, rows),
                 "o_B_x_p o_C_x_p o_missing_x_p x_hash_0 x_hash_1 z_hash ");
}

TEST(made_up_names_are_clean_and_unique) {
    assert_names(fit("onehot(x, name=o)", NULL, BATCH("x: a[ a] a_ a__2 a\x1b a\xff é,\"")),
                 "o_a_ o_a__2 o_a__3 o_a__4 o_a__2_2 o_a__5 o_é__ ");
    assert_names(
        fit("onehot(x, name=o, min_count=2)", NULL, BATCH("x: missing missing rare rare _ once")),
        "o_missing o_rare o_missing_2 o_rare_2 ");
    assert_names(fit("hash(x, buckets=2, name=h), onehot(x, name=h_0), count(x, name=h_1), "
                     "target(x, name=h_0_a)",
                     NULL, BATCH("x: a_< a_< a_<", "y: < > {")),
                 "h_0 h_1_2 h_0_a__ h_1 h_0_a___2 h_0_a___3 h_0_a___4 ");
    assert_names(fit("onehot(\"=x\")", NULL, BATCH("=x: +1")), "_x_onehot_+1 ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(units_are_counted_once_and_not_kept),
        cmocka_unit_test(exclude_self_is_for_training_rows_and_0_over_0_is_0),
        cmocka_unit_test(a_row_that_outweighs_its_key_gets_no_negative_count),
        cmocka_unit_test(the_rare_group_sums_its_members_and_comes_last),
        cmocka_unit_test(a_new_key_is_worth_what_those_seen_once_are),
        cmocka_unit_test(onehot_has_a_column_for_each_category),
        cmocka_unit_test(woe_is_finite_even_with_one_class),
        cmocka_unit_test(woe_needs_a_binary_target),
        cmocka_unit_test(classes_are_columns_in_sorted_order),
        cmocka_unit_test(there_may_be_1000_classes_and_no_more),
        cmocka_unit_test(a_row_of_weight_0_adds_no_category_or_class),
        cmocka_unit_test(a_bad_weight_names_its_row),
        cmocka_unit_test(an_option_that_makes_no_sense_is_refused),
        cmocka_unit_test(too_many_buckets_are_refused_before_any_row),
        cmocka_unit_test(a_tally_knows_its_least_outputs),
        cmocka_unit_test(past_the_dense_limit_only_sparse_rows_are_written),
        cmocka_unit_test(each_column_of_a_wide_kind_has_a_name),
        cmocka_unit_test(made_up_names_are_clean_and_unique),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
