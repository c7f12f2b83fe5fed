/* Keys that stand for others: the texts of missing=, and the twins of widened types. */
#include "support/arrow.h"
#include "support/fitted.h"

static const char *const MISSING = "missing=[NA, \"n/a\", -999]";

static double encode_one(fitted *model, const char *text) {
    double value = NAN;
    const catenc_text key = {text, text ? strlen(text) : 0};
    assert_ok(catenc_encoder_transform_row(model->encoder, &key, &value, &last_error));
    return value;
}

static catenc_batch *batch_from(const arrow_column *column) {
    catenc_batch *batch = NULL;
    assert_ok(catenc_batch_create(0, column->array.length, &batch, &last_error));
    assert_ok(catenc_batch_add_arrow(batch, "x", &column->schema, &column->array, &last_error));
    return batch;
}

TEST(missing_texts_are_missing_in_the_fit_and_from_a_file) {
    fitted model = fit("count(x)", MISSING, BATCH("x: a NA n/a _ -999.0 na"));
    fitted loaded = {.outputs = 1};
    void *bytes;
    size_t size;
    assert_ok(catenc_model_to_bytes(model.model, &bytes, &size, &last_error));
    assert_ok(catenc_model_from_bytes(bytes, size, &loaded.model, &last_error));
    assert_ok(catenc_encoder_create(loaded.model, &loaded.encoder, &last_error));
    assert_values(encode(&model, BATCH("x: NA -999 _ a na new")), 4, 4, 4, 1, 1, 0);
    assert_counters(&model, 0, 6, 1, 3);
    assert_near(encode_one(&loaded, " NA "), 4);
    assert_counters(&loaded, 0, 1, 0, 1);
    catenc_bytes_free(bytes);
    fitted_free(&model);
    fitted_free(&loaded);
}

TEST(missing_texts_meet_the_missing_rule_and_a_hash) {
    fitted ruled = fit("count(x, missing=-5)", MISSING, BATCH("x: a b"));
    assert_values(encode(&ruled, BATCH("x: NA new")), -5, 0);
    fitted hashed = fit("hash(x, buckets=8, output=index)", MISSING, BATCH("x: a"));
    assert_values(encode(&hashed, BATCH("x: NA _")), -1, -1);
    assert_near(encode_one(&hashed, "n/a"), -1);
    assert_fails(try_create("count(x)", "missing=NA"), CATENC_BAD_USAGE, "must be a list");
    fitted_free(&ruled);
    fitted_free(&hashed);
}

/* Long enough for tables of integers and of levels. */
TEST(a_missing_number_among_dense_integers_and_many_levels) {
    enum { ROWS = 12000, LEVELS = 9000 };
    static int32_t numbers[ROWS], levels[LEVELS], indices[ROWS];
    for (int32_t row = 0; row < ROWS; row++) {
        numbers[row] = row % 4 == 0 ? -999 : row % 4 - 999;
        levels[row % LEVELS] = row % LEVELS - 999;
        indices[row] = row % 4;
    }
    const arrow_column *columns[] = {
        arrow_fixed("i", numbers, sizeof numbers, ROWS),
        with_dictionary(arrow_fixed("i", indices, sizeof indices, ROWS),
                        arrow_fixed("i", levels, sizeof levels, LEVELS))};
    for (size_t i = 0; i < COUNT(columns); i++) {
        catenc_batch *batch = batch_from(columns[i]);
        fitted model = fit("frequency(x, missing=7)", MISSING, batch);
        assert_values(encode(&model, batch), 7, 1 / 3.0);
        assert_counters(&model, 0, ROWS, 0, ROWS / 4);
        fitted_free(&model);
        catenc_batch_free(batch);
    }
    release_arrays(NULL);
}

TEST(parts_may_differ_in_their_missing_texts) {
    catenc_tally *plain = tally_of("count(x)", NULL, BATCH("x: a _"));
    catenc_tally *listed = tally_of("count(x)", MISSING, BATCH("x: NA"));
    assert_ok(catenc_tally_merge(plain, listed, &last_error));
    catenc_tally_free(listed);
    fitted model = fitted_freeze(plain, 1, false);
    assert_near(encode_one(&model, "NA"), 2);
    fitted_free(&model);
    catenc_tally_free(plain);
}

TEST(a_widened_float_or_boolean_is_its_key) {
    fitted narrow = fit("count(x)", NULL, BATCH("x: 1.6 1.6 2.2 3"));
    assert_values(encode(&narrow, BATCH("x: 1.600000023841858 2.200000047683716 1.60000002 1.7")),
                  2, 1, 0, 0);
    fitted wide = fit("count(x)", NULL, BATCH("x: 1.600000023841858"));
    assert_near(encode_one(&wide, "1.6"), 1);
    fitted words = fit("count(x)", NULL, BATCH("x: true false false _"));
    assert_values(encode(&words, BATCH("x: 1.0 0 2")), 1, 2, 0);
    fitted numbers = fit("count(x)", NULL, BATCH("x: 1 1 0"));
    assert_near(encode_one(&numbers, "True"), 2);
    fitted_free(&narrow);
    fitted_free(&wide);
    fitted_free(&words);
    fitted_free(&numbers);
}

TEST(a_seen_key_keeps_its_value_and_other_columns_have_no_twins) {
    fitted both = fit("count(x)", NULL, BATCH("x: 1.6 1.6 1.600000023841858"));
    assert_values(encode(&both, BATCH("x: 1.6 1.600000023841858")), 2, 1);
    fitted codes = fit("count(x)", NULL, BATCH("x: 0 1 2"));
    assert_near(encode_one(&codes, "true"), 0);
    fitted answers = fit("count(x)", NULL, BATCH("x: true maybe"));
    assert_near(encode_one(&answers, "1"), 0);
    fitted_free(&both);
    fitted_free(&codes);
    fitted_free(&answers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(missing_texts_are_missing_in_the_fit_and_from_a_file),
        cmocka_unit_test(missing_texts_meet_the_missing_rule_and_a_hash),
        cmocka_unit_test(a_missing_number_among_dense_integers_and_many_levels),
        cmocka_unit_test(parts_may_differ_in_their_missing_texts),
        cmocka_unit_test(a_widened_float_or_boolean_is_its_key),
        cmocka_unit_test(a_seen_key_keeps_its_value_and_other_columns_have_no_twins),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
