/* The CSV scanner: fixed cases, and the block kernels against the portable one. */
#include "csv/scan.h"
#include "support/check.h"
#include "support/random.h"

/* The text with each field's end shown as | and each record's end as $. */
static void assert_marks(const char *text, const char *expected) {
    csv_marks marks = {0};
    assert_true(csv_scan(csv_kernel_portable, text, strlen(text), ',', &marks));
    char shown[64];
    snprintf(shown, sizeof shown, "%s", text);
    for (size_t i = 0; i < marks.fields; i++)
        shown[marks.field_ends[i]] = '|';
    for (size_t i = 0; i < marks.records; i++)
        shown[marks.field_ends[marks.record_ends[i] - 1]] = '$';
    assert_string_equal(shown, expected);
    csv_marks_free(&marks);
}

TEST(every_line_end_ends_one_record) {
    assert_marks("a,b\nc,\r\n,d\r\r", "a|b$c|$\n|d$$");
}

TEST(quotes_hide_separators) {
    assert_marks("\"a,b\",\"c\nd\"\n", "\"a,b\"|\"c\nd\"$");
    assert_marks("\"a\"\",\"\"b\",c\n", "\"a\"\",\"\"b\"|c$");
    assert_marks("a,  \"b,c\"\n", "a|  \"b,c\"$");
}

TEST(a_quote_inside_a_field_is_text) {
    assert_marks("5\" disk,3\"\",b\n", "5\" disk|3\"\"|b$");
    assert_marks("\"5\" or 3\",b\n", "\"5\" or 3\"|b$");
}

TEST(a_record_of_endless_fields_stops_the_scan) {
    enum { LENGTH = 1 << 20 };
    char *text = memset(allocate(LENGTH, 1), ',', LENGTH);
    csv_marks marks = {0};
    assert_true(csv_scan(csv_kernel_choose(), text, LENGTH, ',', &marks));
    assert_true(marks.too_wide);
    assert_true(marks.fields < LENGTH / 4);
    csv_marks_free(&marks);
    free(text);
}

static void assert_same_marks(const csv_marks *a, const csv_marks *b) {
    assert_int_equal(a->fields, b->fields);
    assert_int_equal(a->records, b->records);
    assert_int_equal(a->lines, b->lines);
    assert_int_equal(a->after_quote, b->after_quote);
    assert_int_equal(a->in_quotes, b->in_quotes);
    assert_int_equal(a->has_quotes, b->has_quotes);
    assert_int_equal(a->has_inner_quotes, b->has_inner_quotes);
    assert_int_equal(a->has_non_ascii, b->has_non_ascii);
    assert_memory_equal(a->field_ends, b->field_ends, a->fields * sizeof *a->field_ends);
    assert_memory_equal(a->record_ends, b->record_ends, a->records * sizeof *a->record_ends);
}

/* Later pieces are the awkward ones, so a low `variety` keeps the vector kernel on its own path. */
static void fill_randomly(char *text, size_t length, size_t variety, uint64_t *seed) {
    static const char *const pieces[] = {"abc,", ",",  "\n", "\"x,\n\",", "\"\"\"y\"\n", "\r\n",
                                         "\r",   "é,", " ",  "z",         ";",           "\""};
    for (size_t used = 0; used < length;) {
        const char *piece = pieces[random_below(seed, 1 + variety % COUNT(pieces))];
        while (*piece && used < length)
            text[used++] = *piece++;
    }
}

static void assert_agrees_with_portable(csv_kernel vector) {
    uint64_t seed = 1;
    csv_marks fast = {0};
    csv_marks plain = {0};
    for (size_t round = 0; round < 5000; round++) {
        size_t length = 1 + random_below(&seed, round % 101 == 0 ? 40000 : 400);
        char *text = allocate(length, 1);
        fill_randomly(text, length, round, &seed);
        char delimiter = ",,; "[random_below(&seed, 4)];
        assert_true(csv_scan(vector, text, length, delimiter, &fast));
        assert_true(csv_scan(csv_kernel_portable, text, length, delimiter, &plain));
        assert_same_marks(&fast, &plain);
        assert_int_equal(plain.lines, csv_count_lines(text, length));
        free(text);
    }
    csv_marks_free(&fast);
    csv_marks_free(&plain);
}

TEST(the_generic_kernel_agrees_with_the_portable_one) {
    assert_agrees_with_portable(csv_kernel_generic);
}

TEST(the_vector_kernel_agrees_with_the_portable_one) {
    csv_kernel vector = csv_kernel_avx2();
    if (!vector)
        skip();
    assert_agrees_with_portable(vector);
}

TEST(marks_that_are_cut_are_those_of_the_whole_records) {
    uint64_t seed = 2;
    csv_marks cut = {0};
    csv_marks whole = {0};
    char text[300];
    for (size_t round = 0; round < 2000; round++) {
        fill_randomly(text, sizeof text, round, &seed);
        size_t length = 1 + random_below(&seed, sizeof text);
        assert_true(csv_scan(csv_kernel_choose(), text, length, ',', &cut));
        if (cut.records == 0)
            continue;
        size_t end =
            csv_next_line(text, sizeof text, cut.field_ends[cut.record_ends[cut.records - 1] - 1]);
        csv_marks_cut(&cut, text, length, end);
        assert_true(csv_scan(csv_kernel_portable, text, end, ',', &whole));
        whole.after_quote = cut.after_quote;
        whole.has_quotes |= cut.has_quotes;
        whole.has_inner_quotes |= cut.has_inner_quotes;
        whole.has_non_ascii |= cut.has_non_ascii;
        assert_same_marks(&cut, &whole);
    }
    csv_marks_free(&cut);
    csv_marks_free(&whole);
}

TEST(the_environment_can_force_the_generic_kernel) {
    setenv("CATENC_PORTABLE", "1", 1);
    assert_true(csv_kernel_choose() == csv_kernel_generic);
    unsetenv("CATENC_PORTABLE");
    assert_true(!csv_kernel_avx2() || csv_kernel_choose() == csv_kernel_avx2());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_line_end_ends_one_record),
        cmocka_unit_test(quotes_hide_separators),
        cmocka_unit_test(a_quote_inside_a_field_is_text),
        cmocka_unit_test(a_record_of_endless_fields_stops_the_scan),
        cmocka_unit_test(the_generic_kernel_agrees_with_the_portable_one),
        cmocka_unit_test(marks_that_are_cut_are_those_of_the_whole_records),
        cmocka_unit_test(the_vector_kernel_agrees_with_the_portable_one),
        cmocka_unit_test(the_environment_can_force_the_generic_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
