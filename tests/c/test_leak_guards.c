/* The target among the keys, and folds that follow a key, in a tally and in a survey. */
#include "support/fitted.h"

static catenc_batch *with_a_copy(void) {
    return BATCH("x: a b c a b c a b c a b c a b c a b c", "y: 0 0 0 0 0 0 0 0 0 1 1 1 1 1 1 1 1 1",
                 "copy: n n n n n n n n n p p p p p p p p p",
                 "near: n n n n n n n n p p p p p p p p p p");
}

static catenc_batch *with_folds(void) {
    return BATCH("x: a b c a b c a b c a b c a b c", "fold: 1 2 3 1 2 3 1 2 3 1 2 3 1 2 3",
                 "near: a b c a b c a b c a b c a b a", "y: 0 0 0 1 1 1 0 1 0 1 0 1 1 0 0");
}

/* NULL expects no warning. */
static void check_warning(const char *features, catenc_batch *batch, const char *part) {
    fitted model = fit_with_training(features, "", batch);
    catenc_table *warnings = model_report(&model, CATENC_WARNINGS);
    assert_int_equal(catenc_table_rows(warnings), part != NULL);
    if (part)
        assert_contains(text_at(warnings, 0, "warning"), part);
    catenc_table_free(warnings);
    fitted_free(&model);
}

static catenc_table *choices_of(const catenc_batch *batch) {
    catenc_survey *survey;
    catenc_table *choices;
    assert_ok(catenc_survey_create(NULL, "", &survey, &last_error));
    assert_ok(catenc_survey_add(survey, batch, &last_error));
    assert_ok(catenc_survey_choose(survey, &choices, &last_error));
    catenc_survey_free(survey);
    return choices;
}

TEST(a_key_that_holds_the_target_warns_once) {
    check_warning("target(x*copy), woe(copy)", with_a_copy(), "\"copy\" is the target");
    check_warning("target(x*near), woe(near)", with_a_copy(), NULL);
}

/* A mean of 0 or 1 tells the label of every row, though no other fold confirms it. */
TEST(a_copy_of_a_binary_target_is_found_within_one_fold) {
    catenc_batch *rows = with_a_copy();
    assert_ok(catenc_batch_add_doubles(rows, "f", (const double[18]){0}, &last_error));
    assert_ok(catenc_batch_assign(rows, CATENC_FOLD, "f", &last_error));
    fitted model = fit("target(copy)", "", rows);
    catenc_table *warnings = model_report(&model, CATENC_WARNINGS);
    assert_int_equal(catenc_table_rows(warnings), 1);
    assert_contains(text_at(warnings, 0, "warning"), "\"copy\" is the target");
    catenc_table_free(warnings);
    fitted_free(&model);
}

TEST(another_spelling_of_the_target_needs_four_rows_a_key) {
    check_warning("target(x)", BATCH("x: a b c a b c a b c a b c", "y: 0 1 2 0 1 2 0 1 2 0 1 2"),
                  "\"x\" is the target");
    check_warning("target(x)", BATCH("x: a b c a b c a b c a b", "y: 0 1 2 0 1 2 0 1 2 0 1"), NULL);
}

TEST(a_measure_with_no_number_warns_once) {
    check_warning("sum(x, of=v), max(x, of=v)", BATCH("x: a a b b", "v: _ _ _ _"), "no number");
}

TEST(folds_that_follow_a_key_warn_once) {
    check_warning("target(x*near), target(x)", with_folds(), "folds follow column \"x\"");
    check_warning("target(near), count(x)", with_folds(), NULL);
}

TEST(gaps_in_every_fold_do_not_hide_that_folds_follow_a_key) {
    check_warning("target(x)",
                  BATCH("x: a b c a b c a b c a b c a b c _ _ _",
                        "fold: 1 2 3 1 2 3 1 2 3 1 2 3 1 2 3 1 2 3",
                        "y: 0 0 0 1 1 1 0 1 0 1 0 1 1 0 0 1 0 1"),
                  "folds follow column \"x\"");
}

/* The out-of-fold mean of a constant is a key for each fold. No column gave the folds. */
TEST(seeded_folds_are_never_said_to_follow_a_key) {
    catenc_batch *rows = BATCH("x: a a a a a a a a a a a a a a a a a a a a",
                               "y: 1 4 9 16 25 36 49 64 81 100 2 3 5 7 11 13 17 19 23 29");
    fitted first = fit_with_training("target(x)", "", rows);
    assert_ok(catenc_batch_add_doubles(rows, "k", encode_training(&first, rows), &last_error));
    check_warning("target(k)", rows, NULL);
    fitted_free(&first);
}

TEST(a_survey_leaves_the_target_out) {
    catenc_table *choices = choices_of(with_a_copy());
    assert_string_equal(text_at(choices, 1, "use"), "no");
    assert_contains(text_at(choices, 1, "warning"), "\"copy\" is the target");
    assert_string_equal(text_at(choices, 2, "use"), "yes");
    catenc_table_free(choices);
}

TEST(a_survey_gives_no_mean_where_folds_follow) {
    catenc_table *choices = choices_of(with_folds());
    assert_null(strstr(text_at(choices, 0, "features"), "target("));
    assert_contains(text_at(choices, 1, "features"), "target(near");
    catenc_table_free(choices);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_that_holds_the_target_warns_once),
        cmocka_unit_test(a_copy_of_a_binary_target_is_found_within_one_fold),
        cmocka_unit_test(another_spelling_of_the_target_needs_four_rows_a_key),
        cmocka_unit_test(a_measure_with_no_number_warns_once),
        cmocka_unit_test(folds_that_follow_a_key_warn_once),
        cmocka_unit_test(gaps_in_every_fold_do_not_hide_that_folds_follow_a_key),
        cmocka_unit_test(seeded_folds_are_never_said_to_follow_a_key),
        cmocka_unit_test(a_survey_leaves_the_target_out),
        cmocka_unit_test(a_survey_gives_no_mean_where_folds_follow),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
