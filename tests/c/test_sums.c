/* Sums that keep their rounding error: the arithmetic itself, and the values that rest on it. */
#include "base/hash.h"
#include "base/sum.h"
#include "support/fitted.h"
#include "support/random.h"

#define assert_parts(sum, wanted_high, wanted_low)                                                 \
    assert_true((sum).high == (wanted_high) && (sum).low == (wanted_low))

TEST(an_addition_keeps_the_smaller_number_on_either_side) {
    exact_sum sum = exact_of(1);
    sum_add(&sum, 0x1p60);
    sum_add(&sum, 2);
    assert_parts(sum, 0x1p60, 3);
    const exact_sum other = {-0x1p60, 4};
    assert_parts(exact_plus(sum, other), 7, 0);
    sum_merge(&sum, other);
    assert_true(sum_value(sum) == 7);
}

TEST(a_product_of_two_doubles_loses_no_bit) {
    uint64_t seed = 1;
    for (size_t trial = 0; trial < 200; trial++) {
        int64_t factors[2];
        for (size_t i = 0; i < 2; i++) {
            factors[i] = (int64_t)random_below(&seed, 1 << 26) << 27;
            factors[i] += (int64_t)random_below(&seed, 1 << 27);
        }
        const exact_sum product =
            exact_times(exact_of((double)factors[0]), exact_of((double)factors[1]));
        assert_true((int128)product.high + (int128)product.low == (int128)factors[0] * factors[1]);
    }
}

TEST(products_and_quotients_carry_their_low_parts) {
    const exact_sum one = {0x1p60, 1}, other = {0x1p60, 3};
    assert_parts(exact_times(one, other), 0x1p120, 0x1p62);
    assert_parts(exact_over(exact_of(1), 3), 1.0 / 3, 0x1p-54 / 3);
}

/* The rows from `first` up to `end`, all of the key A, as a tally that has been through a file. */
static catenc_tally *stored_part(const char *features, const double *numbers, size_t first,
                                 size_t end) {
    static const char *const keys[] = {"A", "A", "A", "A", "A", "A"};
    catenc_batch *batch;
    assert_ok(catenc_batch_create(0, (int64_t)(end - first), &batch, &last_error));
    assert_ok(catenc_batch_add_strings(batch, "x", keys, &last_error));
    assert_ok(catenc_batch_add_doubles(batch, "v", numbers + first, &last_error));
    catenc_tally *tally = tally_of(features, NULL, batch);
    catenc_batch_free(batch);
    void *bytes;
    size_t size;
    assert_ok(catenc_tally_to_bytes(tally, &bytes, &size, &last_error));
    catenc_tally_free(tally);
    assert_ok(catenc_tally_from_bytes(bytes, size, &tally, &last_error));
    catenc_bytes_free(bytes);
    return tally;
}

/* To the bit, wherever six numbers are cut into three parts. */
static void assert_parts_give(const char *feature, const double numbers[6], double expected) {
    for (size_t one = 0; one <= 6; one++) {
        for (size_t two = one; two <= 6; two++) {
            catenc_tally *parts[] = {stored_part(feature, numbers, 0, one),
                                     stored_part(feature, numbers, one, two),
                                     stored_part(feature, numbers, two, 6)};
            for (size_t i = 1; i < COUNT(parts); i++) {
                assert_ok(catenc_tally_merge(parts[0], parts[i], &last_error));
                catenc_tally_free(parts[i]);
            }
            fitted model = fitted_freeze(parts[0], 1, false);
            assert_true(*encode(&model, BATCH("x: A")) == expected);
            fitted_free(&model);
            catenc_tally_free(parts[0]);
        }
    }
}

TEST(small_numbers_outlast_large_ones_that_cancel) {
    assert_parts_give("sum(x, of=v)", (const double[]){1, 1e17, 1, 3, -1e17, 2}, 7);
}

TEST(equal_numbers_are_their_own_mean_and_have_no_deviation) {
    const double tenths[] = {0.1, 0.1, 0.1, 0.1, 0.1, 0.1};
    assert_parts_give("mean(x, of=v)", tenths, 0.1);
    assert_parts_give("std(x, of=v)", tenths, 0);
}

/* The steps have the mean 0, and their squares add up to 20, so their deviation is 2. */
TEST(a_deviation_is_found_in_the_last_bits_of_large_numbers) {
    const double steps[] = {1, -3, 0, 3, -1, 0};
    double numbers[COUNT(steps)];
    for (size_t i = 0; i < COUNT(steps); i++)
        numbers[i] = 8765432109876543 + steps[i];
    assert_parts_give("std(x, of=v)", numbers, 2);
}

/* Those of 1, 1, 3, 8, 8 and 8. */
TEST(a_deviation_repeats_rows_by_their_weights) {
    fitted model = fit("std(x, of=v)", NULL, BATCH("x: A A A", "v: 1 3 8", "weight: 2 1 3"));
    assert_values(encode(&model, BATCH("x: A")), sqrt(377.0 / 30));
    fitted_free(&model);
}

TEST(an_unseen_key_gets_what_is_left_when_other_keys_cancel) {
    fitted model = fit("target(x, m=1), target(x, m=1, unknown=rare, name=rare)", NULL,
                       BATCH("x: A B C D", "y: 1e17 1 -1e17 3", "fold: f f f g"));
    assert_values(encode(&model, BATCH("x: new")), 1, 1);
    fitted_free(&model);
}

TEST(the_first_rows_of_a_long_batch_decide_that_errors_are_kept) {
    enum { ROWS = 33000 };
    static const double keys[ROWS], numbers[ROWS] = {1e17, 1, -1e17};
    catenc_batch *batch;
    assert_ok(catenc_batch_create(0, ROWS, &batch, &last_error));
    assert_ok(catenc_batch_add_doubles(batch, "x", keys, &last_error));
    assert_ok(catenc_batch_add_doubles(batch, "v", numbers, &last_error));
    fitted model = fit("sum(x, of=v)", NULL, batch);
    assert_values(encode(&model, BATCH("x: 0")), 1);
    fitted_free(&model);
    catenc_batch_free(batch);
}

/* Each of b, c and d is lost if it is added to -2^57 alone. */
TEST(a_mean_of_members_is_rounded_once) {
    fitted model = fit("max(words(x), of=v)", NULL,
                       BATCH("x: a b c d e,f,g", "v: -144115188075855872 -15 -15 -2 0.1"));
    const double *means = encode(&model, BATCH("x: a,b,c,d e,f,g"));
    assert_true(means[0] == -0x1p55 - 8);
    assert_true(means[1] == 0.1);
    fitted_free(&model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_addition_keeps_the_smaller_number_on_either_side),
        cmocka_unit_test(a_product_of_two_doubles_loses_no_bit),
        cmocka_unit_test(products_and_quotients_carry_their_low_parts),
        cmocka_unit_test(small_numbers_outlast_large_ones_that_cancel),
        cmocka_unit_test(equal_numbers_are_their_own_mean_and_have_no_deviation),
        cmocka_unit_test(a_deviation_is_found_in_the_last_bits_of_large_numbers),
        cmocka_unit_test(a_deviation_repeats_rows_by_their_weights),
        cmocka_unit_test(an_unseen_key_gets_what_is_left_when_other_keys_cancel),
        cmocka_unit_test(the_first_rows_of_a_long_batch_decide_that_errors_are_kept),
        cmocka_unit_test(a_mean_of_members_is_rounded_once),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
