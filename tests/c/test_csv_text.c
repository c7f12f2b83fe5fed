/* The text of single fields: quoting, UTF-8, amounts and printed numbers. */
#include <math.h>

#include "base/amount.h"
#include "base/charconv.h"
#include "base/memory.h"
#include "base/number.h"
#include "csv/writer.h"
#include "support/check.h"
#include "support/random.h"

TEST(fields_are_unquoted) {
    static const char *const cases[][2] = {
        {"a", "a"},
        {"\"\"", ""},
        {" \"a,b\" ", "a,b"},
        {"\"a\"\"b\"", "a\"b"},
        {"5\" disk", "5\" disk"},
        {"\"5\" disk", "\"5\" disk"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char room[16];
        assert_true(text_equals(csv_unquote(text_of(cases[i][0]), room), cases[i][1]));
    }
}

TEST(bad_utf8_is_found) {
    const char *good = "plain ASCII, then é, € and 😀";
    assert_int_equal(text_valid_length(text_of(good)), strlen(good));
    static const char *const bad[] = {"\x80",         "\xC0\x80",     "\xE9t",
                                      "\xE0\x80\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80",
                                      "\xF0\x9F\x98"};
    for (size_t i = 0; i < COUNT(bad); i++) {
        char text[32];
        snprintf(text, sizeof text, "0123456789%s", bad[i]);
        assert_int_equal(text_valid_length(text_of(text)), 10);
    }
}

TEST(composed_fields_are_harmless) {
    static const char *const cases[][2] = {
        {"a,\"b\"", "\"a,\"\"b\"\"\""},
        {"=1+1", "'=1+1"},
        {" @x", "' @x"},
        {"-1+1", "'-1+1"},
        {"-inf", "'-inf"},
        {"-1.5", "-1.5"},
        {"\033[0m", "\\x1b[0m"},
        {"", "\"\""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        byte_buffer text = {0};
        csv_append_field(&text, text_of(cases[i][0]), ',');
        assert_string_equal(text.data, cases[i][1]);
        ce_release(text.data);
    }
}

/* NULL expects no number. */
static void assert_amount(const char *text, char decimal, const char *expected) {
    amount number;
    assert_int_equal(ce_amount_read(text_of(text), decimal, &number), expected != NULL);
    if (expected)
        assert_string_equal(number.text, expected);
}

TEST(amounts_become_plain_numbers) {
    assert_amount("1,234,567.5", '.', "1234567.5");
    assert_amount("12,34,567", '.', "1234567");
    assert_amount("1.234,5", ',', "1234.5");
    assert_amount("1 234,50 €", ',', "1234.50");
    assert_amount("1'234", '.', "1234");
    assert_amount("($3.5)", '.', "-3.5");
    assert_amount("3,5-", ',', "-3.5");
    assert_amount("−1,5E-03", ',', "-1.5e-03");
}

TEST(other_text_is_no_amount) {
    static const char *const cases[] = {"1,5", "0,123", "1234,567", "1,2,345", "1.2.3", "18-25",
                                        "-",   ".",     "$",        "1e",      "()"};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_amount(cases[i], '.', NULL);
}

TEST(units_are_told_from_names) {
    assert_non_null(ce_amount_unit(text_of("12 kg")).data);
    assert_non_null(ce_amount_unit(text_of("2.5kg")).data);
    assert_non_null(ce_amount_unit(text_of("40%")).data);
    assert_null(ce_amount_unit(text_of("1st")).data);
    assert_null(ce_amount_unit(text_of(">50 K")).data);
}

TEST(cached_numbers_print_as_fresh_ones_do) {
    enum { VALUES = 50000 };
    double *values = allocate(VALUES, sizeof *values);
    byte_buffer expected = {0};
    uint64_t seed = 2;
    for (size_t i = 0; i < VALUES; i++) {
        uint64_t bits = random_next(&seed);
        memcpy(&values[i], &bits, sizeof bits);
        if (i % 3 == 0)
            values[i] = i % 2 ? NAN : (double)(i % 100);
        ce_buffer_print(&expected, "%s%c", isnan(values[i]) ? "" : ce_number(values[i]).text,
                        i + 1 < VALUES ? ',' : '\n');
    }
    csv_layout layout = {.delimiter = ','};
    csv_shape shape = {.layout = &layout, .outputs = VALUES};
    csv_record record = {"a\n", (const uint32_t[]){1}, 0, 1};
    csv_writer writer = {0};
    for (int round = 0; round < 2; round++) {
        assert_ok(csv_format_rows(&writer, &shape, &record, values, 1, &last_error));
        assert_true(
            text_equals((catenc_text){writer.text.data, writer.text.length}, expected.data));
    }
    csv_writer_free(&writer);
    ce_release(expected.data);
    free(values);
}

/* The standard library's shortest digits, with the point moved by hand. */
static void assert_shortest_fraction(double value) {
    if (value == floor(value) || value < 1e-4)
        return;
    char scientific[NUMBER_TEXT] = {0};
    ce_double_to_scientific(value, -1, scientific, sizeof scientific - 1);
    long exponent = strtol(strchr(scientific, 'e') + 1, NULL, 10);
    char expected[2 * NUMBER_TEXT] = "-0.000";
    size_t length = exponent < 0 ? (size_t)(2 - exponent) : 1;
    for (const char *digit = scientific; *digit != 'e'; digit++) {
        if (*digit == '.')
            continue;
        expected[length++] = *digit;
        if (exponent-- == 0)
            expected[length++] = '.';
    }
    expected[length] = '\0';
    assert_string_equal(ce_number(value).text, expected + 1);
    assert_string_equal(ce_number(-value).text, expected);
}

TEST(fractions_take_their_shortest_digits) {
    uint64_t seed = 3;
    assert_shortest_fraction(1e-4);
    for (int exponent = -14; exponent < 52; exponent++) {
        assert_shortest_fraction(ldexp(1, exponent));
        assert_shortest_fraction(nextafter(ldexp(1, exponent + 1), 0));
        for (int round = 0; round < 500; round++) {
            /* Few bits give the exact ties, and few digits the short texts. */
            int bits = 1 + round % 52;
            double fraction = ldexp((double)random_below(&seed, UINT64_C(1) << bits), -bits);
            double value = ldexp(1 + fraction, exponent);
            double rounded = ce_round_digits(value, 1 + round % 17);
            assert_shortest_fraction(value);
            assert_shortest_fraction(rounded);
            assert_shortest_fraction(nextafter(rounded, 0));
            assert_shortest_fraction(nextafter(rounded, INFINITY));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fractions_take_their_shortest_digits),
        cmocka_unit_test(fields_are_unquoted),
        cmocka_unit_test(bad_utf8_is_found),
        cmocka_unit_test(composed_fields_are_harmless),
        cmocka_unit_test(amounts_become_plain_numbers),
        cmocka_unit_test(other_text_is_no_amount),
        cmocka_unit_test(units_are_told_from_names),
        cmocka_unit_test(cached_numbers_print_as_fresh_ones_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
