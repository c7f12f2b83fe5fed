/* What the header promises of tallies, batches and output matrices. */
#include "support/fitted.h"

TEST(a_failed_add_counts_no_row) {
    catenc_batch *good = BATCH("x: A B A", "z: p q p", "y: 1 0 0.5");
    catenc_batch *bad[] = {BATCH("x: C A", "z: r p", "y: 7 _"), BATCH("x: C A", "z: r _", "y: 7 1"),
                           BATCH("x: C A", "y: 7 1")};
    const char *features = "target(x), label(x, order=first), count(z, missing=error)";
    catenc_tally *tried = tally_of(features, NULL, good), *clean = tally_of(features, NULL, good);
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_int_not_equal(catenc_tally_add(tried, bad[i], 1, NULL), CATENC_OK);
    catenc_batch *later = BATCH("x: D C A", "z: s s p", "y: 2 3 4");
    assert_ok(catenc_tally_add(tried, later, 1, &last_error));
    assert_ok(catenc_tally_add(clean, later, 1, &last_error));
    fitted left = fitted_freeze(tried, 1, false), right = fitted_freeze(clean, 1, false);
    assert_same_file(left.model, right.model);
    fitted_free(&right);
    fitted_free(&left);
    catenc_tally_free(clean);
    catenc_tally_free(tried);
}

TEST(models_and_copies_are_untouched_by_later_rows) {
    const char *features = "count(x), target(x, m=0)";
    catenc_tally *tally = tally_of(features, NULL, BATCH("x: A B A", "y: 1 0 0")), *copy = NULL;
    fitted early = fitted_freeze(tally, 1, false);
    assert_ok(catenc_tally_copy(tally, &copy, &last_error));
    assert_ok(catenc_tally_add(tally, BATCH("x: A C", "y: 2 5"), 1, &last_error));
    fitted late = fitted_freeze(tally, 1, false);
    catenc_tally_free(tally);
    fitted copied = fitted_freeze(copy, 1, false);
    catenc_tally_free(copy);
    assert_values(encode(&early, BATCH("x: A C")), 2, 0.5, 0, 1.0 / 3);
    assert_values(encode(&late, BATCH("x: A C")), 3, 1, 1, 5);
    assert_same_file(early.model, copied.model);
    fitted_free(&copied);
    fitted_free(&late);
    fitted_free(&early);
}

TEST(look_ups_remembered_for_one_tally_do_not_serve_another) {
    catenc_batch *train = BATCH("x: A B B");
    catenc_batch_remember(train);
    fitted other = fit_with_training("count(x)", NULL, BATCH("x: B B A"));
    fitted own = fit_with_training("count(x)", NULL, train);
    assert_values(encode_training(&other, train), 1, 2, 2);
    assert_values(encode(&own, train), 1, 2, 2);
    fitted_free(&own);
    fitted_free(&other);
}

TEST(look_ups_remembered_after_a_freeze_do_not_serve_its_model) {
    catenc_tally *tally = tally_of("count(x, unknown=-1, missing=-2)", NULL, BATCH("x: A A"));
    fitted early = fitted_freeze(tally, 1, true);
    catenc_batch *later = BATCH("x: B C A");
    catenc_batch_remember(later);
    assert_ok(catenc_tally_add(tally, later, 1, &last_error));
    assert_values(encode_training(&early, later), -1, -1, 2);
    fitted_free(&early);
    catenc_tally_free(tally);
}

/* By columns, a long batch could be encoded a feature at a time. */
TEST(an_error_names_the_first_row_at_fault_in_any_column) {
    enum { ROWS = 5000 };
    fitted model = fit("count(k, unknown=error), count(x, unknown=error)", NULL,
                       counting_batch("k", 0, ROWS - 1));
    catenc_batch *rows;
    double *keys = allocate(ROWS, sizeof *keys);
    for (size_t row = 0; row < ROWS; row++)
        keys[row] = (double)row;
    assert_ok(catenc_batch_create(0, ROWS, &rows, &last_error));
    assert_ok(catenc_batch_add_doubles(rows, "k", keys, &last_error));
    assert_ok(catenc_batch_add_doubles(rows, "x", keys, &last_error));
    const catenc_matrix matrix = {.values = model.values, .row_stride = 1, .column_stride = ROWS};
    assert_fails(catenc_encoder_transform(model.encoder, rows, 1, &matrix, &last_error),
                 CATENC_BAD_DATA, "row 0: column \"x\"");
    catenc_batch_free(rows);
    free(keys);
    fitted_free(&model);
}

TEST(a_dense_matrix_may_be_strided_and_float32) {
    fitted model = fit("count(x), frequency(x)", NULL, BATCH("x: A A B"));
    catenc_batch *fresh = BATCH("x: A Z");
    double doubles[6] = {-1, -1, -1, -1, -1, -1};
    catenc_matrix matrix = {
        .layout = CATENC_FLOAT64, .values = doubles, .row_stride = 1, .column_stride = 3};
    assert_ok(catenc_encoder_transform(model.encoder, fresh, 0, &matrix, &last_error));
    assert_values(doubles, 2, 0, -1, 2.0 / 3, 0, -1);

    float floats[6] = {-1, -1, -1, -1, -1, -1};
    const float expected[6] = {2, (float)(2.0 / 3), -1, 0, 0, -1};
    matrix = (catenc_matrix){
        .layout = CATENC_FLOAT32, .values = floats, .row_stride = 3, .column_stride = 1};
    assert_ok(catenc_encoder_transform(model.encoder, fresh, 0, &matrix, &last_error));
    assert_memory_equal(floats, expected, sizeof floats);
    fitted_free(&model);
}

TEST(sparse_rows_hold_the_dense_values) {
    enum { ROWS = 3, WIDTH = 2 };
    fitted model = fit("count(x), label(x)", NULL, BATCH("x: A A B"));
    assert_int_equal(catenc_model_sparse_width(model.model), WIDTH);
    double values[ROWS * WIDTH], dense[ROWS * WIDTH] = {0};
    int32_t indices[ROWS * WIDTH];
    int64_t starts[ROWS + 1];
    catenc_matrix matrix = {
        .layout = CATENC_SPARSE, .values = values, .indices = indices, .row_starts = starts};
    assert_ok(catenc_encoder_transform(model.encoder, BATCH("x: A Z B"), 1, &matrix, &last_error));
    assert_int_equal(starts[0], 0);
    for (int64_t row = 0; row < ROWS; row++)
        for (int64_t entry = starts[row]; entry < starts[row + 1]; entry++)
            dense[row * WIDTH + indices[entry]] += values[entry];
    assert_values(dense, 2, 0, 0, -1, 1, 1);
    fitted_free(&model);
}

TEST(an_empty_batch_encodes_to_nothing) {
    fitted model = fit("count(x)", NULL, BATCH("x: A"));
    model.values[0] = -1;
    assert_values(encode(&model, BATCH("x:")), -1);
    assert_counters(&model, 0, 0, 0, 0);
    fitted_free(&model);
}

TEST(a_batch_must_have_the_columns_named) {
    catenc_batch *batch = BATCH("other: A");
    assert_fails(catenc_batch_assign(batch, CATENC_TARGET, "label", &last_error), CATENC_NO_COLUMN,
                 "label");
    fitted model = fit("count(shop)", NULL, BATCH("shop: A"));
    assert_fails(try_encode(&model, batch), CATENC_NO_COLUMN, "shop");
    fitted_free(&model);
}

TEST(messages_escape_control_characters) {
    fitted model = fit("count(x, unknown=error)", NULL, BATCH("x: A"));
    assert_fails(try_encode(&model, BATCH("x: red\033[31m")), CATENC_BAD_DATA, "red");
    assert_null(strchr(last_error.message, '\033'));
    fitted_free(&model);
}

TEST(freeing_null_is_harmless_and_the_version_matches) {
    catenc_batch_free(NULL);
    catenc_table_free(NULL);
    catenc_tally_free(NULL);
    catenc_training_free(NULL);
    catenc_model_free(NULL);
    catenc_encoder_free(NULL);
    catenc_bytes_free(NULL);
    assert_string_equal(catenc_version(), CATENC_VERSION);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_add_counts_no_row),
        cmocka_unit_test(models_and_copies_are_untouched_by_later_rows),
        cmocka_unit_test(look_ups_remembered_for_one_tally_do_not_serve_another),
        cmocka_unit_test(look_ups_remembered_after_a_freeze_do_not_serve_its_model),
        cmocka_unit_test(an_error_names_the_first_row_at_fault_in_any_column),
        cmocka_unit_test(a_dense_matrix_may_be_strided_and_float32),
        cmocka_unit_test(sparse_rows_hold_the_dense_values),
        cmocka_unit_test(an_empty_batch_encodes_to_nothing),
        cmocka_unit_test(a_batch_must_have_the_columns_named),
        cmocka_unit_test(messages_escape_control_characters),
        cmocka_unit_test(freeing_null_is_harmless_and_the_version_matches),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
