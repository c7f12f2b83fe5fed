/* The key rule, for every Arrow type and layout. */
#include "support/arrow.h"
#include "support/fitted.h"

static catenc_batch *batch_from(const arrow_column *column) {
    catenc_batch *batch = NULL;
    const char *name = strcmp(column->schema.format, "+s") == 0 ? NULL : "x";
    assert_ok(catenc_batch_create(0, column->array.length, &batch, &last_error));
    assert_ok(catenc_batch_add_arrow(batch, name, &column->schema, &column->array, &last_error));
    return batch;
}

/* Each row's code leads back to the expected key, and no other key is in the model. */
static void assert_stored_keys(fitted *model, catenc_batch *batch, const char *const *expected,
                               size_t rows) {
    const double *codes = encode(model, batch);
    catenc_table *categories = NULL;
    assert_ok(catenc_model_categories(model->model, "x", &categories, &last_error));
    size_t matched = 0;
    for (size_t category = 0; category < catenc_table_rows(categories); category++) {
        const char *key = catenc_table_text(categories, category, 0).data;
        size_t uses = 0;
        for (size_t row = 0; row < rows; row++) {
            if (codes[row] != number_at(categories, category, "x_label"))
                continue;
            assert_string_equal(key ? key : "<missing>",
                                expected[row] ? expected[row] : "<missing>");
            uses++;
        }
        assert_true(uses > 0);
        assert_near(catenc_table_number(categories, category, 1), (double)uses);
        matched += uses;
    }
    assert_int_equal(matched, rows);
    catenc_table_free(categories);
}

/* Trains on the column and on its keys as text, and serves each model both ways. */
static void check_keys(const arrow_column *column, const char *options, const char *const *expected,
                       size_t rows) {
    assert_int_equal(column->array.length, rows);
    catenc_batch *batches[2] = {batch_from(column)};
    assert_ok(catenc_batch_create(0, (int64_t)rows, &batches[1], &last_error));
    assert_ok(catenc_batch_add_strings(batches[1], "x", expected, &last_error));
    for (size_t trained = 0; trained < 2; trained++) {
        fitted model = fit("label(x)", options, batches[trained]);
        assert_stored_keys(&model, batches[0], expected, rows);
        assert_stored_keys(&model, batches[1], expected, rows);
        fitted_free(&model);
    }
    catenc_batch_free(batches[0]);
    catenc_batch_free(batches[1]);
}

#define assert_keys_with(options, column, ...)                                                     \
    check_keys(column, options, (const char *const[]){__VA_ARGS__},                                \
               COUNT(((const char *const[]){__VA_ARGS__})))
#define assert_keys(column, ...) assert_keys_with(NULL, column, __VA_ARGS__)

static const char *const text_formats[] = {"u", "U", "vu", "z", "Z", "vz"};

TEST(integers_of_every_width_are_their_exact_digits) {
    assert_keys(FIXED("c", int8_t, -128, 0, 127), "-128", "0", "127");
    assert_keys(FIXED("C", uint8_t, 255, 7), "255", "7");
    assert_keys(FIXED("s", int16_t, -32768, 7), "-32768", "7");
    assert_keys(FIXED("S", uint16_t, 65535, 7), "65535", "7");
    assert_keys(FIXED("i", int32_t, INT32_MIN, 7, 7), "-2147483648", "7", "7");
    assert_keys(FIXED("I", uint32_t, UINT32_MAX, 7), "4294967295", "7");
    assert_keys(FIXED("l", int64_t, INT64_MIN, INT64_MAX, 9007199254740993, 9007199254740992, -1),
                "-9223372036854775808", "9223372036854775807", "9007199254740993",
                "9007199254740992", "-1");
    assert_keys(FIXED("L", uint64_t, UINT64_MAX, (uint64_t)1 << 63, 7), "18446744073709551615",
                "9223372036854775808", "7");
}

TEST(floats_are_shortest_at_their_own_width) {
    assert_keys(FIXED("g", double, 7, -0.0, 0, 0.1, -1.5, NAN, 0.1 + 0.2, 1e15, 1e-4, 1e-5, 1e300),
                "7", "0", "0", "0.1", "-1.5", NULL, "0.30000000000000004", "1000000000000000",
                "0.0001", "1e-05", "1e+300");
    assert_keys(FIXED("g", double, INFINITY, -INFINITY, 5e-324), "inf", "-inf", "5e-324");
    assert_keys(FIXED("f", float, 7, -0.0F, 0.1F, NAN, 16777216.0F), "7", "0", "0.1", NULL,
                "16777216");
    assert_keys(FIXED("e", uint16_t, 0x4700, 0x8000, 0x2e66, 0x7e00, 0xbe00, 0x3555, 0x0001), "7",
                "0", "0.1", NULL, "-1.5", "0.3333", "6e-08");
}

TEST(decimals_lose_their_trailing_zeros) {
    static const struct {
        const char *format;
        size_t width;
    } types[] = {{"d:5,2", 16},   {"d:38,2", 16},  {"d:5,2,128", 16},
                 {"d:5,2,32", 4}, {"d:5,2,64", 8}, {"d:50,2,256", 32}};
    static const int64_t cents[] = {700, 110, -5, 0, -70000, 12345};
    for (size_t i = 0; i < COUNT(types); i++)
        assert_keys(arrow_decimals(types[i].format, types[i].width, cents, COUNT(cents)), "7",
                    "1.1", "-0.05", "0", "-700", "123.45");
    assert_keys(arrow_decimals("d:5,-2", 16, cents + 2, 2), "-500", "0");
    assert_keys(arrow_fixed("d:38,0", (const uint64_t[]){0, 1}, 16, 1), "18446744073709551616");
}

TEST(booleans_are_words) {
    assert_keys(arrow_fixed("b", "\x05", 1, 3), "true", "false", "true");
    assert_keys(sliced(with_nulls(arrow_fixed("b", "\x80\x04", 2, 11), "xxxxxxxxx_x"), 7, 4),
                "true", "false", NULL, "true");
}

TEST(dates_and_timestamps_are_iso_8601_in_utc) {
    const int64_t midnight = 1709251200, later = midnight + 45296;
    assert_keys(FIXED("tdD", int32_t, 19783, 19782, 0, -1, -719162), "2024-03-01", "2024-02-29",
                "1970-01-01", "1969-12-31", "0001-01-01");
    assert_keys(FIXED("tdm", int64_t, midnight * 1000), "2024-03-01");
    assert_keys(FIXED("tss:", int64_t, midnight, later, -1), "2024-03-01", "2024-03-01T12:34:56",
                "1969-12-31T23:59:59");
    assert_keys(FIXED("tsm:UTC", int64_t, later * 1000, later * 1000 + 500, -1),
                "2024-03-01T12:34:56", "2024-03-01T12:34:56.5", "1969-12-31T23:59:59.999");
    assert_keys(FIXED("tsu:Asia/Tokyo", int64_t, midnight * 1000000, later * 1000000 + 500000),
                "2024-03-01", "2024-03-01T12:34:56.5");
    assert_keys(FIXED("tsn:", int64_t, midnight * 1000000000 + 1), "2024-03-01T00:00:00.000000001");
}

TEST(text_is_made_canonical) {
    for (size_t i = 0; i < COUNT(text_formats); i++) {
        const char *format = text_formats[i];
        assert_keys(TEXTS(format, "7", "7.0", "7.00", " 7 ", "-7.0", "0.0", "-0.0"), "7", "7", "7",
                    "7", "-7", "0", "0");
        assert_keys(TEXTS(format, "007", "1.10", "+7", "NA", "None", "1e3", "7.01", "a.0"), "007",
                    "1.10", "+7", "NA", "None", "1e3", "7.01", "a.0");
        assert_keys(TEXTS(format, "7.", ".0", "-.0", "7"), "7.", ".0", "-.0", "7");
        assert_keys(TEXTS(format, "True", "TRUE", "true", "False", "FALSE", "1", "Paris", "paris"),
                    "true", "true", "true", "false", "false", "1", "Paris", "paris");
        assert_keys(TEXTS(format, NULL, "", " \t\r\n", "\ta b ", "\xc2\xa0z"), NULL, NULL, NULL,
                    "a b", "\xc2\xa0z");
        assert_keys(TEXTS(format, "123456789012345678901234567890.00", "  a padded long text  "),
                    "123456789012345678901234567890", "a padded long text");
    }
}

TEST(exact_keys_leave_text_untouched) {
    for (size_t i = 0; i < COUNT(text_formats); i++)
        assert_keys_with("keys=exact", TEXTS(text_formats[i], "7.0", "7", " a", "", NULL, "TRUE"),
                         "7.0", "7", " a", "", NULL, "TRUE");
    assert_keys_with("keys=exact", TEXTS("u", "-0", "0"), "-0", "0");
    assert_keys_with("keys=exact", FIXED("g", double, 7, NAN), "7", NULL);
}

TEST(texts_of_every_length_end_their_buffer_safely) {
    static const char alphabet[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN";
    const char *texts[COUNT(alphabet) - 1];
    for (size_t i = 0; i < COUNT(texts); i++)
        texts[i] = alphabet + i;
    for (size_t i = 0; i < 3; i++)
        for (size_t rows = 1; rows <= COUNT(texts); rows++)
            check_keys(arrow_texts(text_formats[i], texts, rows), NULL, texts, rows);
}

TEST(nulls_are_missing_whatever_lies_under_them) {
    assert_keys(with_nulls(FIXED("l", int64_t, 1, 1, 2), "x__"), "1", NULL, NULL);
    for (int64_t buffers = 0; buffers < 2; buffers++) {
        arrow_column *nothing = arrow_fixed("n", "", 0, 2);
        nothing->array.n_buffers = buffers;
        assert_keys(nothing, NULL, NULL);
    }
}

TEST(slices_carry_offsets) {
    assert_keys(
        sliced(with_nulls(FIXED("s", int16_t, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9), "_xxxxxxx_x"), 7, 3),
        "7", NULL, "9");
    for (size_t i = 0; i < 3; i++)
        assert_keys(sliced(TEXTS(text_formats[i], "a", NULL, "more than twelve bytes", "d"), 1, 2),
                    NULL, "more than twelve bytes");
}

TEST(a_sliced_measure_of_booleans_starts_at_its_offset) {
    const arrow_column *bits = sliced(arrow_fixed("b", (const uint8_t[]){0x28}, 1, 8), 3, 3);
    catenc_batch *batch = batch_from(bits);
    assert_ok(catenc_batch_add_doubles(batch, "k", (const double[]){1, 2, 3}, &last_error));
    fitted model = fit("sum(k, of=x)", NULL, batch);
    assert_values(encode(&model, batch), 1, 0, 1);
    fitted_free(&model);
    catenc_batch_free(batch);
}

TEST(an_array_must_be_just_as_long_as_its_batch) {
    const arrow_column *two = FIXED("l", int64_t, 1, 2);
    for (int64_t rows = 1; rows <= 3; rows += 2) {
        catenc_batch *batch = NULL;
        assert_ok(catenc_batch_create(0, rows, &batch, &last_error));
        assert_fails(catenc_batch_add_arrow(batch, "x", &two->schema, &two->array, &last_error),
                     CATENC_BAD_USAGE, "column \"x\" has 2 rows");
        catenc_batch_free(batch);
    }
}

TEST(a_record_batch_adds_its_offset_and_ignores_unread_columns) {
    arrow_column *unreadable = FIXED("+l", int32_t, 0, 0, 0, 0, 0);
    arrow_column *texts = TEXTS("u", "a", "b", NULL, "d", "e");
    assert_keys(sliced(arrow_struct(texts, unreadable), 1, 3), "b", NULL, "d");
    assert_keys(sliced(arrow_struct(sliced(texts, 1, 4), unreadable), 1, 3), NULL, "d", "e");
}

TEST(a_dictionary_gives_the_keys_of_its_values) {
    arrow_column *values =
        TEXTS("vu", "skipped", "unused", " 7.0", NULL, "7", "a rather long level");
    sliced(values, 1, 5);
    arrow_column *indices[] = {
        FIXED("c", int8_t, 4, 1, 2, 99, 3),  FIXED("C", uint8_t, 4, 1, 2, 99, 3),
        FIXED("s", int16_t, 4, 1, 2, -9, 3), FIXED("S", uint16_t, 4, 1, 2, 99, 3),
        FIXED("i", int32_t, 4, 1, 2, 99, 3), FIXED("I", uint32_t, 4, 1, 2, 99, 3),
        FIXED("l", int64_t, 4, 1, 2, 99, 3), FIXED("L", uint64_t, 4, 1, 2, 99, 3)};
    for (size_t i = 0; i < COUNT(indices); i++) {
        arrow_column *column = with_dictionary(with_nulls(indices[i], "xxx_x"), values);
        assert_keys(column, "a rather long level", "7", NULL, NULL, "7");
        assert_keys(sliced(column, 3, 2), NULL, "7");
    }
    assert_keys(with_dictionary(FIXED("c", int8_t, 1, 0, 1, 1, 0), FIXED("g", double, 2.5, 7)), "7",
                "2.5", "7", "7", "2.5");
}

TEST(dictionaries_may_change_between_batches) {
    catenc_batch *batches[] = {
        batch_from(with_dictionary(FIXED("c", int8_t, 1, 1, 0), TEXTS("u", "A", "B"))),
        batch_from(with_dictionary(FIXED("c", int8_t, 0, 2, 0), TEXTS("u", "B", "D", "C")))};
    catenc_tally *tally = NULL;
    assert_ok(catenc_tally_create("count(x), label(x, order=first)", NULL, &tally, &last_error));
    assert_ok(catenc_tally_add(tally, batches[0], 1, &last_error));
    assert_ok(catenc_tally_add(tally, batches[1], 1, &last_error));
    fitted model = fitted_freeze(tally, 1, false);
    assert_values(encode(&model, batches[0]), 4, 0, 4, 0, 1, 1);
    assert_values(encode(&model, batches[1]), 4, 0, 1, 2, 4, 0);
    assert_counters(&model, 0, 6, 0, 0);
    fitted_free(&model);
    catenc_tally_free(tally);
    catenc_batch_free(batches[0]);
    catenc_batch_free(batches[1]);
}

static void assert_refused(const arrow_column *column, catenc_status status, const char *part) {
    catenc_batch *batch = NULL;
    assert_ok(catenc_batch_create(0, column->array.length, &batch, &last_error));
    assert_ok(catenc_batch_add_arrow(batch, "shop", &column->schema, &column->array, &last_error));
    assert_fails(try_fit("count(shop)", NULL, batch), status, part);
    assert_contains(last_error.message, "shop");
    catenc_batch_free(batch);
}

TEST(other_types_are_refused_by_name) {
    assert_refused(FIXED("+l", int32_t, 0, 0), CATENC_BAD_TYPE, "list");
    assert_refused(arrow_struct(FIXED("i", int32_t, 1), FIXED("i", int32_t, 2)), CATENC_BAD_TYPE,
                   "struct");
    assert_refused(FIXED("?!", int32_t, 0), CATENC_BAD_TYPE, "?!");
    assert_refused(with_extension(FIXED("l", int64_t, 650), "pandas.period"), CATENC_BAD_TYPE,
                   "pandas.period");
}

TEST(an_index_outside_its_dictionary_is_missing) {
    assert_keys(with_dictionary(FIXED("c", int8_t, 0, 1, -1), TEXTS("u", "A")), "A", NULL, NULL);
}

TEST(a_key_may_take_one_mebibyte_and_no_more) {
    enum { LIMIT = 1 << 20 };
    char *key = memset(allocate(LIMIT + 2, 1), 'k', LIMIT + 1);
    assert_refused(TEXTS("u", "a", key), CATENC_PAST_LIMIT, "MiB");
    assert_keys(TEXTS("u", "a", key + 1), "a", key + 1);
    free(key);
}

TEST(one_typed_value_formats_like_a_column) {
    char buffer[CATENC_KEY_BUFFER];
    catenc_text key;
    assert_ok(catenc_key_format("g", &(double){7}, buffer, &key, &last_error));
    assert_int_equal(key.length, 1);
    assert_memory_equal(key.data, "7", 1);
    assert_ok(catenc_key_format("tdD", &(int32_t){19783}, buffer, &key, &last_error));
    assert_int_equal(key.length, 10);
    assert_memory_equal(key.data, "2024-03-01", 10);
    assert_ok(catenc_key_format("f", &(float){NAN}, buffer, &key, &last_error));
    assert_null(key.data);
    assert_fails(catenc_key_format("+l", "", buffer, &key, &last_error), CATENC_BAD_TYPE, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_of_every_width_are_their_exact_digits),
        cmocka_unit_test(floats_are_shortest_at_their_own_width),
        cmocka_unit_test(decimals_lose_their_trailing_zeros),
        cmocka_unit_test(booleans_are_words),
        cmocka_unit_test(dates_and_timestamps_are_iso_8601_in_utc),
        cmocka_unit_test(text_is_made_canonical),
        cmocka_unit_test(exact_keys_leave_text_untouched),
        cmocka_unit_test(texts_of_every_length_end_their_buffer_safely),
        cmocka_unit_test(nulls_are_missing_whatever_lies_under_them),
        cmocka_unit_test(slices_carry_offsets),
        cmocka_unit_test(a_sliced_measure_of_booleans_starts_at_its_offset),
        cmocka_unit_test(an_array_must_be_just_as_long_as_its_batch),
        cmocka_unit_test(a_record_batch_adds_its_offset_and_ignores_unread_columns),
        cmocka_unit_test(a_dictionary_gives_the_keys_of_its_values),
        cmocka_unit_test(dictionaries_may_change_between_batches),
        cmocka_unit_test(other_types_are_refused_by_name),
        cmocka_unit_test(an_index_outside_its_dictionary_is_missing),
        cmocka_unit_test(a_key_may_take_one_mebibyte_and_no_more),
        cmocka_unit_test(one_typed_value_formats_like_a_column),
    };
    return cmocka_run_group_tests(tests, NULL, release_arrays);
}
