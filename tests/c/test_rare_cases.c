/* Worked examples in which two options meet, or the input is of a rare form. */
#include "support/arrow.h"
#include "support/fitted.h"

TEST(light_rows_interpolate_and_excused_ones_stay_out_of_the_pools_quantile) {
    fitted model = fit("quantile(x, of=v, q=0.25, missing=-1)", NULL,
                       BATCH("x: A A _", "v: 1 3 100", "weight: 0.25 0.25 0.25"));
    assert_values(encode(&model, BATCH("x: A new _")), 1.5, 1.5, -1);
    fitted_free(&model);
}

TEST(a_frequency_of_members_leaves_its_own_weight_out_of_the_total) {
    catenc_batch *rows = BATCH("x: a a b", "weight: 2 3 5");
    fitted model = fit_with_training("frequency(words(x), exclude_self=true)", NULL, rows);
    assert_values(encode_training(&model, rows), 3.0 / 8, 2.0 / 7, 0);
    fitted_free(&model);
}

TEST(seen_once_counts_rows_and_not_weights) {
    fitted model = fit("count(x)", NULL, BATCH("x: A B C C", "weight: 2 3 0.5 0.5"));
    catenc_table *summary = model_report(&model, CATENC_FEATURES);
    assert_near(number_at(summary, 0, "seen_once"), 2.0 / 3);
    catenc_table_free(summary);
    fitted_free(&model);
}

TEST(an_unsigned_measure_may_use_its_top_bit) {
    catenc_batch *rows = BATCH("x: A");
    const arrow_column *numbers = FIXED("L", uint64_t, UINT64_C(3) << 62);
    assert_ok(catenc_batch_add_arrow(rows, "v", &numbers->schema, &numbers->array, &last_error));
    fitted model = fit("max(x, of=v)", NULL, rows);
    assert_values(encode(&model, BATCH("x: A")), 0x3p62);
    fitted_free(&model);
    release_arrays(NULL);
}

/* The keys come one after the other, and each has two of the four units to itself. */
TEST(the_units_that_each_thread_meets_all_join_the_pool) {
    enum { ROWS = 50000 };
    static double keys[ROWS], units[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        keys[row] = row >= ROWS / 2;
        units[row] = 2 * keys[row] + (double)(row % 2);
    }
    catenc_batch *batch;
    assert_ok(catenc_batch_create(0, ROWS, &batch, &last_error));
    assert_ok(catenc_batch_add_doubles(batch, "x", keys, &last_error));
    assert_ok(catenc_batch_add_doubles(batch, "u", units, &last_error));
    catenc_tally *tally = tally_of("frequency(x, unit=u)", NULL, batch);
    fitted model = fitted_freeze(tally, 2, false);
    assert_values(encode(&model, BATCH("x: 0 1")), 0.5, 0.5);
    fitted_free(&model);
    catenc_tally_free(tally);
    catenc_batch_free(batch);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(light_rows_interpolate_and_excused_ones_stay_out_of_the_pools_quantile),
        cmocka_unit_test(a_frequency_of_members_leaves_its_own_weight_out_of_the_total),
        cmocka_unit_test(seen_once_counts_rows_and_not_weights),
        cmocka_unit_test(an_unsigned_measure_may_use_its_top_bit),
        cmocka_unit_test(the_units_that_each_thread_meets_all_join_the_pool),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
