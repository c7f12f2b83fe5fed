/* An audit's figures, against those worked out by hand. */
#include "support/fitted.h"

enum { ROWS = 400 };

/* A column x that is 0 in so many rows, and `other` in the rest. */
static catenc_batch *two_keys(double values[ROWS], size_t zeros, double other) {
    for (size_t row = 0; row < ROWS; row++)
        values[row] = row < zeros ? 0 : other;
    catenc_batch *batch;
    assert_ok(catenc_batch_create(0, ROWS, &batch, &last_error));
    assert_ok(catenc_batch_add_doubles(batch, "x", values, &last_error));
    return batch;
}

/* A cell of the finding of this check, or NaN if there is none. */
static double figure(const char *feature, catenc_batch *pool, const catenc_batch *fresh,
                     const char *check, const char *column) {
    fitted model = fit(feature, NULL, pool);
    catenc_audit *audit;
    catenc_table *shares, *findings;
    assert_ok(catenc_audit_create(model.model, &audit, &last_error));
    assert_ok(catenc_audit_add(audit, fresh, &last_error));
    assert_ok(catenc_audit_report(audit, NAN, &shares, &findings, &last_error));
    double found = NAN;
    for (size_t row = 0; row < catenc_table_rows(findings); row++)
        if (strcmp(text_at(findings, row, "check"), check) == 0)
            found = number_at(findings, row, column);
    catenc_table_free(findings);
    catenc_table_free(shares);
    catenc_audit_free(audit);
    fitted_free(&model);
    return found;
}

/* The share of rows that have moved, or NaN for no drift. The pool's other key is 1. */
static double drift(size_t pool_zeros, size_t new_zeros, double new_other) {
    double values[2][ROWS];
    catenc_batch *pool = two_keys(values[0], pool_zeros, 1);
    catenc_batch *fresh = two_keys(values[1], new_zeros, new_other);
    const double moved = figure("count(x)", pool, fresh, "drift", "value");
    catenc_batch_free(fresh);
    catenc_batch_free(pool);
    return moved;
}

/* The mean size of the gap that chance leaves between two samples of a share. */
static double chance_gap(double share) {
    return sqrt(M_2_PI * share * (1 - share) * 2 / ROWS);
}

/* With one degree of freedom the bar is a chi-squared of 27.46. These come to 26.79 and 27.56. */
TEST(drift_starts_where_chance_ends) {
    assert_near(drift(200, 272, 1), NAN);
    assert_near(drift(200, 273, 1), 73.0 / ROWS - chance_gap(473.0 / (2 * ROWS)));
}

TEST(unseen_keys_drift_as_one_category) {
    assert_near(drift(ROWS, ROWS / 2, 7), 0.5 - chance_gap(0.25));
}

TEST(a_lone_missing_key_predicts_no_unseen_one) {
    catenc_batch *rows = BATCH("x: A A B _");
    assert_near(figure("count(x)", rows, rows, "unseen", "expected"), 0.25);
    assert_near(figure("count(x)", rows, rows, "rare", "expected"), 0.5);
    assert_near(figure("count(x)", rows, rows, "missing", "expected"), 0.25);
}

/* Of five codes, only the nearest to -1 is its neighbour. */
TEST(an_unknown_code_is_judged_by_the_rows_of_its_neighbours) {
    catenc_batch *rows = BATCH("x: A A A A A B B C D E");
    assert_near(figure("label(x)", rows, rows, "unknown_beside_popular", "value"), 0.5);
    assert_near(figure("label(x)", rows, rows, "unknown_beside_popular", "expected"), 0.2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drift_starts_where_chance_ends),
        cmocka_unit_test(unseen_keys_drift_as_one_category),
        cmocka_unit_test(a_lone_missing_key_predicts_no_unseen_one),
        cmocka_unit_test(an_unknown_code_is_judged_by_the_rows_of_its_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
