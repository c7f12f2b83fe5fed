/* Statistics of a measure, and the selection under quantiles. */
#include "base/select.h"
#include "support/fitted.h"
#include "support/random.h"

#define EVERY_KIND                                                                                 \
    "sum(x, of=v), mean(x, of=v), std(x, of=v), min(x, of=v), max(x, of=v), median(x, of=v), "     \
    "quantile(x, of=v, q=0.25)"

TEST(gaps_are_skipped_and_too_few_numbers_get_the_pools_value) {
    fitted model = fit(EVERY_KIND, NULL, BATCH("x: A A A A B C", "v: 1 3 _ 8 4 _"));
    assert_values(encode(&model, BATCH("x: A")), 12, 4, sqrt(13), 1, 8, 3, 2);
    assert_values(encode(&model, BATCH("x: B")), 4, 4, sqrt(26.0 / 3), 4, 4, 4, 4);
    assert_values(encode(&model, BATCH("x: C")), 0, 4, sqrt(26.0 / 3), 1, 8, 3.5, 2.5);
    assert_values(encode(&model, BATCH("x: new")), 0, 4, sqrt(26.0 / 3), 1, 8, 3.5, 2.5);
    fitted_free(&model);
}

TEST(a_statistic_of_the_target_comes_from_the_other_folds) {
    catenc_batch *rows = BATCH("x: A A A B", "y: 1 2 6 10", "fold: f g h h");
    fitted model = fit_with_training("max(x), median(x), std(x), sum(x)", NULL, rows);
    assert_values(encode_training(&model, rows), 6, 4, sqrt(8), 8, 6, 3.5, sqrt(12.5), 7, 2, 1.5,
                  sqrt(0.5), 3, 2, 1.5, sqrt(0.5), 0);
    fitted_free(&model);
    assert_fails(try_fit("median(x)", NULL, BATCH("x: A B", "y: 1 2", "fold: f f")),
                 CATENC_BAD_DATA, "one fold");
}

TEST(an_extreme_of_zero_has_no_sign) {
    static const double zeros[] = {-0.0, 0.0, 0.0, -0.0};
    catenc_batch *rows = BATCH("x: A A B B");
    assert_ok(catenc_batch_add_doubles(rows, "v", zeros, &last_error));
    fitted model = fit("min(x, of=v), max(x, of=v)", NULL, rows);
    assert_true(same_bits(encode(&model, BATCH("x: A B")), (const double[4]){0}, 4));
    fitted_free(&model);
}

static int compare(const void *one, const void *other) {
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

TEST(selection_agrees_with_sorting) {
    uint64_t seed = 1;
    for (size_t trial = 0; trial < 400; trial++) {
        const size_t count = 1 + random_below(&seed, trial % 8 ? 40 : 3000);
        const size_t distinct = 1 + random_below(&seed, trial % 2 ? 4 : 10000);
        const size_t place = trial % 5 ? random_below(&seed, count) : trial % 3 ? 0 : count - 1;
        double *numbers = allocate(count, sizeof *numbers);
        for (size_t i = 0; i < count; i++)
            numbers[i] = (double)random_below(&seed, distinct);
        const neighbours found = ce_select(numbers, count, place, &seed);
        qsort(numbers, count, sizeof *numbers, compare);
        assert_true(found.at == numbers[place]);
        assert_true(found.next == (place + 1 < count ? numbers[place + 1] : INFINITY));
        free(numbers);
    }
}

static catenc_tally *tally_rows(const char *features, size_t rows, size_t batch_rows, int threads) {
    double *keys = allocate(rows, sizeof *keys);
    double *values = allocate(rows, sizeof *values);
    uint64_t seed = 2;
    for (size_t row = 0; row < rows; row++) {
        keys[row] = (double)random_below(&seed, 1 + random_below(&seed, 300));
        values[row] = row % 11 == 0 ? NAN : (double)random_below(&seed, 50) / 10;
    }
    catenc_tally *tally;
    assert_ok(catenc_tally_create(features, NULL, &tally, &last_error));
    for (size_t first = 0; first < rows; first += batch_rows) {
        catenc_batch *batch;
        assert_ok(catenc_batch_create((int64_t)first, (int64_t)batch_rows, &batch, &last_error));
        assert_ok(catenc_batch_add_doubles(batch, "x", keys + first, &last_error));
        assert_ok(catenc_batch_add_doubles(batch, "v", values + first, &last_error));
        assert_ok(catenc_tally_add(tally, batch, threads, &last_error));
        catenc_batch_free(batch);
    }
    free(keys);
    free(values);
    return tally;
}

static void assert_batches_and_threads_change_nothing(const char *features, size_t rows) {
    catenc_tally *whole = tally_rows(features, rows, rows, 16);
    catenc_tally *parted = tally_rows(features, rows, rows / 10, 1);
    fitted one = fitted_freeze(whole, 16, false), other = fitted_freeze(parted, 1, false);
    assert_same_tally(whole, parted);
    assert_same_file(one.model, other.model);
    fitted_free(&one);
    fitted_free(&other);
    catenc_tally_free(whole);
    catenc_tally_free(parted);
}

TEST(batches_and_threads_change_no_bit) {
    assert_batches_and_threads_change_nothing(EVERY_KIND ", target(x, of=v)", 100000);
}

/* The one in parts passes the size at which a log is settled, and the other never is. */
TEST(settling_values_on_the_way_changes_no_bit) {
    assert_batches_and_threads_change_nothing("quantile(x, of=v, q=0.77, min_count=900)", 1400000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_are_skipped_and_too_few_numbers_get_the_pools_value),
        cmocka_unit_test(a_statistic_of_the_target_comes_from_the_other_folds),
        cmocka_unit_test(an_extreme_of_zero_has_no_sign),
        cmocka_unit_test(selection_agrees_with_sorting),
        cmocka_unit_test(batches_and_threads_change_no_bit),
        cmocka_unit_test(settling_values_on_the_way_changes_no_bit),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
