/* Enough rows and keys for each way of filling a dictionary: ids follow first appearance. */
#include "support/arrow.h"
#include "support/fitted.h"
#include "support/random.h"

enum { ROWS = 420000, KEYS = 150000, KEY_BYTES = 40 };

typedef enum { SHORT_KEYS, DIGITS, RESPELT_DIGITS, LONG_KEYS, MIXED_KEYS, SPELLINGS } spelling;

static void spell(spelling form, size_t number, size_t row, char *text) {
    if (form == MIXED_KEYS)
        form = number % 50 < MIXED_KEYS ? (spelling)(number % 50) : SHORT_KEYS;
    if (form == SHORT_KEYS)
        snprintf(text, KEY_BYTES, "k%zx", number);
    else if (form == LONG_KEYS)
        snprintf(text, KEY_BYTES, "a-key-too-long-to-be-inline-%zu", number);
    else
        snprintf(text, KEY_BYTES, "%zu%s", number * 701,
                 form == RESPELT_DIGITS && row % 3 ? ".0" : "");
}

static void check_codes(arrow_column *keys, int threads, const double *expected) {
    catenc_batch *batch;
    catenc_tally *tally;
    double *values = allocate(ROWS, sizeof *values);
    catenc_matrix matrix = {.values = values, .row_stride = 1};
    assert_ok(catenc_batch_create(0, ROWS, &batch, &last_error));
    assert_ok(catenc_batch_add_arrow(batch, "x", &keys->schema, &keys->array, &last_error));
    catenc_batch_remember(batch);
    assert_ok(catenc_tally_create("label(x, order=first)", NULL, &tally, &last_error));
    assert_ok(catenc_tally_add(tally, batch, threads, &last_error));
    fitted model = fitted_freeze(tally, threads, true);
    assert_ok(catenc_encoder_transform_training(model.encoder, model.training, batch, threads,
                                                &matrix, &last_error));
    assert_true(same_bits(values, expected, ROWS));
    assert_ok(catenc_encoder_transform(model.encoder, batch, threads, &matrix, &last_error));
    assert_true(same_bits(values, expected, ROWS));
    fitted_free(&model);
    catenc_tally_free(tally);
    catenc_batch_free(batch);
    free(values);
}

TEST(ids_follow_first_appearance_for_any_threads_and_spelling) {
    static const char *const formats[SPELLINGS] = {"u", "U", "vu", "u", "vu"};
    char(*room)[KEY_BYTES] = allocate(ROWS, KEY_BYTES);
    const char **texts = (const char **)allocate(ROWS, sizeof *texts);
    double *expected = allocate(ROWS, sizeof *expected);
    for (spelling form = 0; form < SPELLINGS; form++) {
        size_t *codes = allocate(KEYS, sizeof *codes); /* plus one */
        uint64_t seed = form;
        for (size_t row = 0, used = 0; row < ROWS; row++) {
            size_t number = random_below(&seed, 1 + random_below(&seed, KEYS));
            codes[number] = codes[number] ? codes[number] : ++used;
            expected[row] = (double)codes[number] - 1;
            spell(form, number, row, room[row]);
            texts[row] = room[row];
        }
        arrow_column *keys = arrow_texts(formats[form], texts, ROWS);
        check_codes(keys, 1, expected);
        check_codes(keys, 2 + (int)form % 2, expected);
        release_arrays(NULL);
        free(codes);
    }
    free(expected);
    free((void *)texts);
    free(room);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_follow_first_appearance_for_any_threads_and_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
