/* What a survey takes a column for, and the signal that it finds there. */
#include "support/fitted.h"
#include "support/random.h"
#include "survey/signal.h"

enum { ROWS = 400 };

/* The reason that is given for the first column holds `part`. */
static void assert_reason(const catenc_batch *batch, const char *part) {
    catenc_survey *survey;
    catenc_table *choices;
    assert_ok(catenc_survey_create(NULL, "", &survey, &last_error));
    assert_ok(catenc_survey_add(survey, batch, &last_error));
    assert_ok(catenc_survey_choose(survey, &choices, &last_error));
    assert_contains(text_at(choices, 0, "reason"), part);
    catenc_table_free(choices);
    catenc_survey_free(survey);
}

/* The squared error that is saved by predicting each row from the others of its category. */
static double naive_gain(const uint32_t *ids, const double *labels, double m) {
    double gain = 0;
    for (size_t row = 0; row < ROWS; row++) {
        double sum = 0, count = 0;
        for (size_t other = 0; other < ROWS; other++) {
            if (other != row && ids[other] == ids[row]) {
                sum += labels[other];
                count++;
            }
        }
        const double left = labels[row] - sum / (count + m);
        gain += labels[row] * labels[row] - left * left;
    }
    return gain;
}

/* One category has half of the rows, and some have a single one. */
TEST(the_gain_is_that_of_a_naive_loop) {
    enum { CATEGORIES = 80 };
    uint32_t ids[ROWS];
    double labels[ROWS];
    uint64_t seed = 1;
    for (size_t row = 0; row < ROWS; row++) {
        ids[row] = row % 2 ? (uint32_t)random_below(&seed, CATEGORIES) : 0;
        labels[row] = (ids[row] % 3 - 1.0) / 2 + 2 * random_uniform(&seed) - 1;
    }
    signal_room room;
    assert_ok(ce_signal_room_create(ROWS, &room, &last_error));
    const signal_strength found =
        ce_measure_signal((partition){ids, CATEGORIES}, (residuals){labels, 1}, ROWS, &room);
    assert_near(found.gain, naive_gain(ids, labels, found.m));
    ce_signal_room_clear(&room);
}

/* The wild label is 20 standard deviations out, and so is cut to a quarter. Beside it, the keys
 * hold 1 of the variance 1 + 10^4 / 400 before that, and 1 of about 1 + 25.5^2 / 400 after. */
TEST(a_wild_label_on_either_side_hides_no_signal) {
    for (int sign = -1; sign <= 1; sign += 2) {
        const char *keys[ROWS];
        double labels[ROWS];
        for (size_t row = 0; row < ROWS; row++) {
            keys[row] = row % 2 ? "A" : "B";
            labels[row] = sign * (row == 1 ? 100 : row % 2 ? 1 : -1);
        }
        catenc_batch *batch;
        assert_ok(catenc_batch_create(0, ROWS, &batch, &last_error));
        assert_ok(catenc_batch_add_strings(batch, "x", keys, &last_error));
        assert_ok(catenc_batch_add_doubles(batch, "y", labels, &last_error));
        assert_ok(catenc_batch_assign(batch, CATENC_TARGET, "y", &last_error));
        assert_reason(batch, "explain 42%");
        catenc_batch_free(batch);
    }
}

TEST(a_name_marks_ids_only_by_a_whole_last_word) {
    assert_reason(BATCH("user_id: 1 2 1 2", "k: a a b b"), "look like ids");
    assert_reason(BATCH("userId: 1 2 1 2", "k: a a b b"), "look like ids");
    assert_reason(BATCH("paid: 1 2 1 2", "k: a a b b"), "taken for amounts");
}

TEST(numbers_may_have_both_a_comma_and_a_point) {
    assert_reason(BATCH("x: 1,234.5 -2.345,6 1,234.5 -2.345,6", "k: a a b b"), "with fractions");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gain_is_that_of_a_naive_loop),
        cmocka_unit_test(a_wild_label_on_either_side_hides_no_signal),
        cmocka_unit_test(a_name_marks_ids_only_by_a_whole_last_word),
        cmocka_unit_test(numbers_may_have_both_a_comma_and_a_point),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
