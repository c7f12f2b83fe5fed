/* dropout=, and the kinds that a survey tries for keys and pairs that it has not met. */
#include "support/fitted.h"
#include "support/random.h"

enum { ROWS = 4000, KEYS = 60, WORDS = 8, OUTPUTS = 3 };

static double users[ROWS], items[ROWS], ids[ROWS], labels[ROWS];
static char spellings[ROWS][32];
static const char *titles[ROWS];

/* The label adds the worth of a title's two words to the product of a user's and an item's sign. */
static void draw_rows(void) {
    static const char *const words[WORDS] = {"bus",  "chief", "clerk", "driver",
                                             "fire", "nurse", "park",  "senior"};
    uint64_t state = 3;
    for (size_t row = 0; row < ROWS; row++) {
        const size_t user = random_below(&state, KEYS), item = random_below(&state, KEYS);
        const size_t first = random_below(&state, WORDS), second = random_below(&state, WORDS);
        snprintf(spellings[row], sizeof *spellings, "%s %s", words[first], words[second]);
        titles[row] = spellings[row];
        users[row] = (double)user;
        items[row] = (double)item;
        ids[row] = (double)row;
        labels[row] = (double)(first + second) / 3 + (user % 2 == item % 2 ? 1 : -1);
    }
}

/* With the target's role, the column id plays no part, and folds are seeded. */
static catenc_batch *rows_from(size_t first, size_t rows, catenc_role role) {
    catenc_batch *batch;
    assert_ok(catenc_batch_create((int64_t)first, (int64_t)rows, &batch, &last_error));
    assert_ok(catenc_batch_add_doubles(batch, "user", users + first, &last_error));
    assert_ok(catenc_batch_add_doubles(batch, "item", items + first, &last_error));
    assert_ok(catenc_batch_add_strings(batch, "title", titles + first, &last_error));
    assert_ok(catenc_batch_add_doubles(batch, "y", labels + first, &last_error));
    assert_ok(catenc_batch_assign(batch, CATENC_TARGET, "y", &last_error));
    if (role != CATENC_TARGET) {
        assert_ok(catenc_batch_add_doubles(batch, "id", (role == CATENC_FOLD ? items : ids) + first,
                                           &last_error));
        assert_ok(catenc_batch_assign(batch, role, "id", &last_error));
    }
    return batch;
}

TEST(a_row_is_dropped_in_all_its_features_and_in_any_batch) {
    static const catenc_role roles[] = {CATENC_TARGET, CATENC_ROW_ID, CATENC_GROUP, CATENC_FOLD};
    static double whole[ROWS * OUTPUTS];
    const size_t cut = 1237;
    draw_rows();
    for (size_t i = 0; i < COUNT(roles); i++) {
        catenc_batch *batch = rows_from(0, ROWS, roles[i]);
        catenc_batch *tail = rows_from(cut, ROWS - cut, roles[i]);
        catenc_batch_remember(batch);
        fitted own = fit_with_training(
            "count(user, dropout=0.25), target(user, unknown=nan), count(item*user)", NULL, batch);
        memcpy(whole, encode_training(&own, batch), sizeof whole);
        size_t dropped = 0;
        for (const double *row = whole; row < whole + COUNT(whole); row += OUTPUTS) {
            dropped += row[0] == 0;
            assert_true((row[0] == 0) == (isnan(row[1]) != 0) && (row[0] == 0) == (row[2] == 0));
        }
        assert_in_range(dropped, ROWS / 5, 3 * ROWS / 10);
        assert_true(
            same_bits(encode_training(&own, tail), whole + cut * OUTPUTS, (ROWS - cut) * OUTPUTS));
        fitted_free(&own);
        catenc_batch_free(tail);
        catenc_batch_free(batch);
    }
}

TEST(a_survey_finds_spelling_and_vectors) {
    draw_rows();
    catenc_batch *batch = rows_from(0, ROWS, CATENC_TARGET);
    catenc_survey *survey;
    catenc_table *choices;
    assert_ok(catenc_survey_create("title, user, item", NULL, &survey, &last_error));
    assert_ok(catenc_survey_add(survey, batch, &last_error));
    assert_ok(catenc_survey_choose(survey, &choices, &last_error));
    assert_contains(text_at(choices, 0, "features"), "text(title)");
    size_t pair = 0;
    while (pair + 1 < catenc_table_rows(choices) &&
           strcmp(text_at(choices, pair, "column"), "user*item") != 0)
        pair++;
    assert_contains(text_at(choices, pair, "features"), "affinity(user*item)");
    catenc_table_free(choices);
    catenc_survey_free(survey);
    catenc_batch_free(batch);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_is_dropped_in_all_its_features_and_in_any_batch),
        cmocka_unit_test(a_survey_finds_spelling_and_vectors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
