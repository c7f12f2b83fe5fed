/* Parts of times and bins against naive oracles, and the choice of edges. */
#include <time.h>

#include "base/calendar.h"
#include "base/memory.h"
#include "catenc/history.h"
#include "support/arrow.h"
#include "support/fitted.h"
#include "support/random.h"
#include "survey/edges.h"
#include "terms/binding.h"

enum { ROWS = 70000, GAP = -1 };

static catenc_batch *arrow_batch(arrow_column *x) {
    catenc_batch *batch;
    assert_ok(catenc_batch_create(0, x->array.length, &batch, &last_error));
    assert_ok(catenc_batch_add_arrow(batch, "x", &x->schema, &x->array, &last_error));
    return batch;
}

/* Checks the keys of a term of x, from the batch and from some rows' texts. Frees the batch. */
static void assert_codes(const char *written, catenc_batch *batch, const int *expected,
                         size_t rows) {
    scanner input = {.text = written, .at = written, .error = &last_error};
    key_term *term = NULL;
    bound_terms bound = {0};
    const term_rules rules = {.threads = 3};
    const column *source;
    assert_ok(ce_term_parse(&input, &term));
    assert_ok(ce_batch_find(batch, "x", &source, &last_error));
    assert_ok(ce_bind_terms(&term, 1, batch, &rules, &bound, &last_error));
    assert_int_equal(batch->rows, rows);
    for (size_t row = 0; row < rows; row++) {
        char printed[CATENC_KEY_BUFFER], digits[NUMBER_TEXT], room[MAX_STEPS * NUMBER_TEXT];
        key code = ce_column_key(&bound.columns->keys, row, false, printed);
        assert_int_equal(key_is_missing(code) ? GAP : (int)code.word, expected[row]);
        if (row > 2000)
            continue;
        catenc_text text = ce_key_text(ce_column_key(source, row, false, printed), digits);
        assert_ok(ce_term_texts(&term, 1, &text, &rules, room, &text, &last_error));
        code = ce_key_of_text(text.data, text.length, true);
        assert_int_equal(key_is_missing(code) ? GAP : (int)code.word, expected[row]);
    }
    ce_bound_terms_clear(&bound);
    ce_term_free(term);
    ce_release(input.word.data);
    catenc_batch_free(batch);
}

#define ASSERT_CODES(term, x, ...)                                                                 \
    assert_codes(term, arrow_batch(x), (const int[]){__VA_ARGS__},                                 \
                 COUNT(((const int[]){__VA_ARGS__})))

static void check_unit(const char *format, int64_t per_second, int64_t lowest, uint64_t span,
                       size_t rows) {
    static const char *const terms[] = {"hour(x)", "weekday(x)", "day(x)", "month(x)", "year(x)"};
    int64_t *times = allocate(rows, sizeof *times);
    int *expected = allocate(COUNT(terms) * rows, sizeof *expected);
    uint64_t seed = span;
    for (size_t row = 0; row < rows; row++) {
        const uint64_t after = row == 0 ? 0 : row == 1 ? span : random_next(&seed) % span;
        times[row] = (int64_t)((uint64_t)lowest + after);
        const int64_t seconds = times[row] / per_second - (times[row] % per_second < 0);
        /* Windows knows only the years from 1970 to 3000, but the calendar repeats after 400. */
        const int64_t era = INT64_C(146097) * 86400, eras = seconds / era - (seconds % era < 0);
        struct tm date = *gmtime(&(time_t){seconds - eras * era});
        date.tm_year += 400 * (int)eras;
        const int parts[] = {date.tm_hour, date.tm_wday ? date.tm_wday : 7, date.tm_mday,
                             date.tm_mon + 1, date.tm_year + 1900};
        for (size_t part = 0; part < COUNT(terms); part++)
            expected[part * rows + row] = parts[part];
    }
    arrow_column *x = arrow_fixed(format, times, rows * sizeof *times, rows);
    for (size_t part = 0; part < COUNT(terms); part++)
        assert_codes(terms[part], arrow_batch(x), expected + part * rows, rows);
    free(times);
    free(expected);
}

TEST(the_parts_of_a_timestamp_are_those_of_gmtime) {
    const int64_t first = INT64_C(-62167219200), all = INT64_C(315569520000);
    check_unit("tss:", 1, first, all - 1, ROWS);
    check_unit("tsm:Asia/Tokyo", 1000, first * 1000, all * 1000 - 1, 3000);
    check_unit("tsu:UTC", 1000000, first * 1000000, all * 1000000 - 1, 3000);
    check_unit("tsn:", NANOSECONDS_PER_SECOND, INT64_MIN, UINT64_MAX, 3000);
    check_unit("tsn:", NANOSECONDS_PER_SECOND, -3, 6, 20);
}

TEST(dates_and_text_are_read_in_utc) {
    ASSERT_CODES("weekday(x)", with_nulls(FIXED("tdD", int32_t, 0, -1, INT32_MIN, 4), ".._."), 4, 3,
                 GAP, 1);
    arrow_column *texts = TEXTS("u", "2024-03-01T01:30:00+02:00", " 1969-12-31 23:59:59.5 ", "",
                                NULL, "2024-02-28T24:00", "2024-03-01");
    ASSERT_CODES("hour(x)", texts, 23, 23, GAP, GAP, 0, 0);
    ASSERT_CODES("day(x)", texts, 29, 31, GAP, GAP, 29, 1);
    ASSERT_CODES("bin(hour(x), [5, 17])", texts, 2, 2, GAP, GAP, 0, 0);
}

TEST(a_level_that_no_row_uses_may_be_anything) {
    arrow_column *levels = TEXTS("u", "2024-03-01", "soon", NULL);
    arrow_column *rows = with_nulls(FIXED("c", int8_t, 0, 2, 1, 0, 0), ".._..");
    ASSERT_CODES("month(x)", with_dictionary(rows, levels), 3, GAP, GAP, 3, 3);
    ASSERT_CODES("month(x)", with_dictionary(FIXED("c", int8_t, 0), levels), 3);
}

TEST(a_bin_is_the_count_of_edges_below) {
    double *numbers = allocate(ROWS, sizeof *numbers);
    int *expected = allocate(ROWS, sizeof *expected);
    uint64_t seed = 0;
    for (int edges = 1; edges < 300; edges += 1 + edges / 3) {
        const size_t rows = edges == 1 ? ROWS : 1500;
        byte_buffer term = {0};
        for (int edge = 0; edge < edges; edge++)
            ce_buffer_print(&term, "%s%d%s", edge ? ", " : "bin(x, [", edge,
                            edge + 1 < edges ? "" : "])");
        for (size_t row = 0; row < rows; row++) {
            numbers[row] =
                row % 97 ? (double)random_below(&seed, 2 * (size_t)edges + 4) / 2 - 1 : NAN;
            expected[row] = row % 97 ? 0 : GAP;
            for (int edge = 0; edge < edges; edge++)
                expected[row] += edge < numbers[row];
        }
        assert_codes(term.data,
                     arrow_batch(arrow_fixed("g", numbers, rows * sizeof *numbers, rows)), expected,
                     rows);
        ce_release(term.data);
    }
    free(numbers);
    free(expected);
}

TEST(every_type_is_binned_as_its_key) {
    const char *tenths = "bin(x, [0.1, 0.699999988079071, 2097152.2])";
    ASSERT_CODES(tenths, FIXED("f", float, 0.1F, 0.7F, 0.10000001F, NAN, INFINITY), 0, 2, 1, GAP,
                 3);
    ASSERT_CODES(tenths, FIXED("g", double, 0.1, 0.1F, 0.1000000001, 2097152.25, -INFINITY), 0, 0,
                 1, 3, 0);
    ASSERT_CODES(tenths, TEXTS("u", "0.10", " 1e0", "nan", "+7", ""), 0, 2, GAP, 2, GAP);
    ASSERT_CODES(tenths, arrow_decimals("d:10,2", 16, (const int64_t[]){10, 11}, 2), 0, 1);
    const char *large = "bin(x, [-inf, 9007199254740992, 9223372036854775808])";
    ASSERT_CODES(large, FIXED("l", int64_t, INT64_MIN, 1LL << 53, (1LL << 53) + 1, INT64_MAX), 1, 1,
                 2, 2);
    ASSERT_CODES(large, FIXED("L", uint64_t, 1, UINT64_MAX), 1, 3);
    ASSERT_CODES("bin(x, [0, 18, 65])", with_nulls(FIXED("C", uint8_t, 0, 18, 70, 200), "..._"), 0,
                 1, 3, GAP);
}

TEST(the_texts_of_missing_are_looked_for_before_a_function_only) {
    const char *features = "count(bin(x, [1]), missing=-1), count(bin(bin(x, [1]), [5]), name=b), "
                           "hash(bin(x, [1]), buckets=1, output=index)";
    catenc_batch *batch = arrow_batch(FIXED("g", double, 0.5, 0, 0.5));
    fitted self = fit(features, "missing=[NA, 0]", batch);
    assert_values(encode(&self, batch), 2, 2, 0, -1, 1, -1);
    assert_values(encode(&self, BATCH("x: 1 NA 0.0")), 2, 2, 0, -1, 1, -1, -1, 1, -1);
    double row[3];
    assert_ok(catenc_encoder_transform_row(self.encoder, &(catenc_text){"1", 1}, row, &last_error));
    assert_values(row, 2, 2, 0);
    fitted_free(&self);
    catenc_batch_free(batch);
}

TEST(faults_name_their_place) {
    assert_fails(try_fit("count(hour(x))", "", BATCH("x: 2024-03-01 20240301")), CATENC_BAD_DATA,
                 "row 1: hour cannot read \"20240301\" in column \"x\", which is a plain number");
    assert_fails(try_fit("count(day(x))", "", BATCH("x: 2023-02-29")), CATENC_BAD_DATA,
                 "not a time");
    assert_fails(try_fit("count(bin(x, [1]))", "", BATCH("x: 1 _ old")), CATENC_BAD_DATA,
                 "row 2: bin cannot read \"old\" in column \"x\"");
    /* The seconds just before the year 0 and just after 9999, and the last of all. */
    const int64_t outside[] = {INT64_C(-62167219201), INT64_C(253402300800), INT64_MAX};
    for (size_t i = 0; i < COUNT(outside); i++) {
        catenc_batch *far = arrow_batch(FIXED("tss:", int64_t, 0, outside[i]));
        assert_fails(try_fit("count(year(x))", "", far), CATENC_BAD_DATA, "years 0 to 9999");
        catenc_batch_free(far);
    }
    static const char *const cases[][2] = {
        {"count(bin(x, [1, 3, 3]))",
         "3 follows 3; list each once, from the lowest up\n  count(bin(x"},
        {"count(bin(x, [nan]))", "is not a number"},
        {"count(bin(x, []))", "expected a number"},
        {"count(bin(x, [9007199254740993]))", "more digits"},
        {"count(bin(x))", "a list of edges or a count"},
        {"count(bin(x, 2.5))", "from 2 to 1,000 bins"},
        {"count(bin(x, 10))", "give the edges"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(try_create(cases[i][0], ""), CATENC_BAD_USAGE, cases[i][1]);
}

static catenc_survey *survey_of(const char *features, const double *numbers, size_t rows,
                                size_t step) {
    catenc_survey *survey;
    catenc_table *inputs;
    assert_ok(catenc_survey_create_bins(features, "", &survey, &inputs, &last_error));
    catenc_table_free(inputs);
    for (size_t first = 0; first < rows; first += step) {
        catenc_batch *batch;
        assert_ok(catenc_batch_create(0, (int64_t)MIN(step, rows - first), &batch, &last_error));
        assert_ok(catenc_batch_add_doubles(batch, "x", numbers + first, &last_error));
        assert_ok(catenc_survey_add(survey, batch, &last_error));
        catenc_batch_free(batch);
    }
    return survey;
}

typedef struct {
    char text[400];
} chosen;

static chosen choice_of(catenc_survey *survey) {
    catenc_table *table;
    chosen result;
    assert_ok(catenc_survey_choose(survey, &table, &last_error));
    snprintf(result.text, sizeof result.text, "%s", text_at(table, 0, "features"));
    catenc_table_free(table);
    catenc_survey_free(survey);
    return result;
}

TEST(edges_depend_on_the_numbers_alone) {
    const char *features = "count(bin(x, 10))";
    double *numbers = allocate(ROWS, sizeof *numbers);
    for (size_t row = 0; row < ROWS; row++)
        numbers[row] = sinh((double)row / 5000 - 4);
    const chosen sorted = choice_of(survey_of(features, numbers, ROWS, 777));
    char *edge = strchr(sorted.text, '[');
    for (int bin = 1; bin < 10; bin++)
        assert_true(fabs((asinh(strtod(edge + 1, &edge)) + 4) * 5000 - bin * ROWS / 10.0) < 20);
    assert_string_equal(edge, "]))");

    uint64_t seed = 0;
    for (size_t row = 1; row < ROWS; row++) {
        const size_t other = random_below(&seed, row + 1);
        const double moved = numbers[row];
        numbers[row] = numbers[other];
        numbers[other] = moved;
    }
    catenc_survey *few = survey_of(features, numbers, 100, 100);
    catenc_survey *rest = survey_of(features, numbers + 100, ROWS - 100, ROWS);
    byte_buffer part = {0};
    ce_edges_export(ce_survey_edges(rest), &part);
    assert_fails(ce_edges_absorb(ce_survey_edges(few), part.data, 100, &last_error),
                 CATENC_BAD_DATA, "other features");
    assert_ok(ce_edges_absorb(ce_survey_edges(few), part.data, part.length, &last_error));
    assert_string_equal(choice_of(few).text, sorted.text);
    catenc_survey_free(rest);
    ce_release(part.data);
    free(numbers);
}

TEST(a_heavy_tie_takes_one_bin_and_the_rest_share_the_others) {
    double numbers[100] = {1, 2, 3, 4, 5, 6, 7, 8, 9, NAN};
    assert_string_equal(choice_of(survey_of("count(bin(x, 4)) # c", numbers, 100, 7)).text,
                        "count(bin(x, [0, 3, 6])) # c");
    for (size_t row = 10; row < 100; row++)
        numbers[row] = 50;
    assert_string_equal(
        choice_of(survey_of("count(bin(x,4), unit=bin(x, 2))", numbers, 100, 100)).text,
        "count(bin(x,[3, 6, 9]), unit=bin(x, [9]))");
    assert_string_equal(choice_of(survey_of("count(bin(x, 9))", numbers + 7, 9, 9)).text,
                        "count(bin(x, [8, 9]))");
    assert_string_equal(choice_of(survey_of("count(bin(x, 9))", numbers + 9, 9, 9)).text,
                        "count(bin(x, [50]))");
    assert_null(survey_of("count(bin(x, [9]))", numbers, 0, 1));
}

TEST(a_tie_goes_to_the_bin_that_has_most_of_it) {
    double numbers[] = {1, 1, 1, 1, 2, 2, 2, 2, 3, 3};
    assert_string_equal(choice_of(survey_of("count(bin(x, 2))", numbers, 10, 10)).text,
                        "count(bin(x, [1]))");
}

TEST(a_history_derives_keys_from_batches_and_rows_alike) {
    const char *features = "count(k*hour(t), window=2d), count(k, unit=day(t))";
    const char *times[] = {"2024-03-01T09:00", "2024-03-01T09:30", "2024-03-02T10:00",
                           "2024-03-03T09:15"};
    const double expected[] = {0, 0, 1, 1, 0, 1, 1, 2};
    double values[COUNT(expected)];
    catenc_history *history;
    assert_ok(catenc_history_create(features, "time=t", &history, &last_error));
    catenc_batch *batch = BATCH("k: A A A A");
    assert_ok(catenc_batch_add_strings(batch, "t", times, &last_error));
    const catenc_matrix matrix = {.values = values, .row_stride = 2, .column_stride = 1};
    assert_ok(catenc_history_replay(history, batch, 1, &matrix, &last_error));
    assert_true(same_bits(values, expected, COUNT(expected)));
    catenc_history_free(history);

    assert_ok(catenc_history_create(features, "time=t", &history, &last_error));
    for (size_t row = 0; row < COUNT(times); row++) {
        const catenc_text time = {times[row], strlen(times[row])};
        assert_fails(catenc_history_record_row(history, (catenc_text[]){{"A", 1}, {"9", 1}}, time,
                                               NAN, &last_error),
                     CATENC_BAD_DATA, "plain number");
        const catenc_text keys[] = {{"A", 1}, time};
        assert_ok(catenc_history_encode_row(history, keys, time, values, &last_error));
        assert_true(same_bits(values, expected + 2 * row, 2));
        assert_ok(catenc_history_record_row(history, keys, time, NAN, &last_error));
    }
    catenc_history_free(history);
}

static int release_all(void **state) {
    return release_arrays(state) | release_batches(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_parts_of_a_timestamp_are_those_of_gmtime),
        cmocka_unit_test(dates_and_text_are_read_in_utc),
        cmocka_unit_test(a_level_that_no_row_uses_may_be_anything),
        cmocka_unit_test(a_bin_is_the_count_of_edges_below),
        cmocka_unit_test(every_type_is_binned_as_its_key),
        cmocka_unit_test(the_texts_of_missing_are_looked_for_before_a_function_only),
        cmocka_unit_test(faults_name_their_place),
        cmocka_unit_test(edges_depend_on_the_numbers_alone),
        cmocka_unit_test(a_heavy_tie_takes_one_bin_and_the_rest_share_the_others),
        cmocka_unit_test(a_tie_goes_to_the_bin_that_has_most_of_it),
        cmocka_unit_test(a_history_derives_keys_from_batches_and_rows_alike),
    };
    return cmocka_run_group_tests(tests, NULL, release_all);
}
