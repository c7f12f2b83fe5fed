/* text: a key's value from its words and 3-grams. */
#include "catenc/history.h"
#include "support/random.h"
#include "support/sample.h"

/* The two keys share no token, and |x|² is 2. So under a penalty of 2, each goes half way from mu
 * to its label, and each block carries half of that. */
#define UP_AND_DOWN BATCH("x: up down _", "y: 8 0 4")

static void assert_close(const double *actual, const double *expected, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_true(fabs(actual[i] - expected[i]) < 1e-8 ||
                    (isnan(actual[i]) && isnan(expected[i])));
}

TEST(an_unseen_key_is_valued_by_its_tokens) {
    fitted model = fit("text(x, penalty=2)", NULL, UP_AND_DOWN);
    const double *values = encode(&model, BATCH("x: up down UP,up upx up-down zzz ?! _"));
    const double mixed = 4 + 1 / sqrt(3) - 2 / sqrt(6); /* the words cancel; 2 and 4 3-grams */
    assert_close(values, (const double[]){6, 2, 6, 4 + 1 / sqrt(6), mixed, 4, 4, 4}, 8);
    assert_true(values[2] == values[0]);
    assert_counters(&model, 0, 8, 5, 1);
    fitted_free(&model);
}

TEST(other_rules_make_a_plain_lookup) {
    fitted model =
        fit("text(x, penalty=2, unknown=prior), text(x, penalty=2, unknown=-1, missing=nan)", NULL,
            UP_AND_DOWN);
    assert_close(encode(&model, BATCH("x: up UP _")), (const double[]){6, 6, 4, -1, 4, NAN}, 6);
    void *bytes;
    size_t size;
    assert_ok(catenc_model_to_bytes(model.model, &bytes, &size, &last_error));
    for (size_t at = 0; at + 4 < size; at++)
        assert_memory_not_equal((char *)bytes + at, "TOKN", 4);
    catenc_bytes_free(bytes);
    fitted_free(&model);
    model = fit("text(x, unknown=error)", NULL, UP_AND_DOWN);
    assert_fails(try_encode(&model, BATCH("x: UP")), CATENC_BAD_DATA, "UP");
    fitted_free(&model);
}

TEST(what_makes_no_sense_is_refused) {
    static const char *const cases[][2] = {{"text(x*z)", "a cross has none"},
                                           {"text(words(x))", "one key a row"},
                                           {"text(x, penalty=0)", "above 0"},
                                           {"text(x, unknown=rare)", "no rare group"},
                                           {"text(x, min_count=2)", "no option"},
                                           {"target(x, unknown=spelling)", "use a text feature"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(try_create(cases[i][0], NULL), CATENC_BAD_USAGE, cases[i][1]);
    catenc_history *history;
    assert_fails(catenc_history_create("text(x)", "time=t", &history, &last_error),
                 CATENC_BAD_USAGE, "point-in-time");
}

TEST(extreme_numbers_give_finite_values) {
    static const char *const columns[][2] = {
        {"y: 1e90 -1e90 1e90 0 5 -1e90", "weight: 1e90 1e90 1e-300 1 1e90 1"},
        {"y: 1e-300 0 1e-310 0 0 1e-300", "weight: 1e-300 1e-300 1e-300 1e-300 1e-300 1e-300"},
        {"y: 0.1 0.1 0.1 0.1 0.1 0.1", "weight: 1 2 3 0.7 1 1"}};
    for (size_t i = 0; i < COUNT(columns); i++) {
        catenc_batch *batch = BATCH("x: a a-b b-a ab 7 b", columns[i][0], columns[i][1]);
        fitted model = fit_with_training("text(x), text(x, penalty=1e-300), text(x, penalty=1e100)",
                                         "folds=2", batch);
        for (int is_served = 0; is_served <= 1; is_served++) {
            const double *values = is_served ? encode(&model, BATCH("x: a b-c abc A ab _"))
                                             : encode_training(&model, batch);
            for (size_t at = 0; at < 6 * model.outputs; at++)
                assert_true(i == 2 ? values[at] == 0.1 : isfinite(values[at]));
        }
        fitted_free(&model);
    }
}

static void assert_same_bits(double *actual, const double *expected, size_t count) {
    assert_memory_equal(actual, expected, count * sizeof *expected);
    free(actual);
}

TEST(any_layout_batches_and_file_give_the_same_bits) {
    const char *features = "text(word), count(word), text(number, missing=0)";
    for (target_shape target = TARGET_REAL; target < TARGET_TOTAL; target += 2) {
        sample_shape shape = {1, 300, 40, 0, 0.1, target, WEIGHTS_REAL};
        sample train = sample_create(shape);
        shape.categories *= 3;
        sample fresh = sample_create(shape);
        const sample_plan whole = {.threads = 1}, parts = {3, 70, .writing = WRITE_SPARSE};
        fitted one = sample_fit(&train, features, whole),
               other = sample_fit(&train, features, parts);
        assert_same_file(one.model, other.model);
        const size_t count = shape.rows * one.outputs;
        double *training = sample_encode_training(&train, &one, whole);
        assert_same_bits(sample_fit_and_encode(&train, features, parts), training, count);

        void *bytes;
        size_t size;
        fitted loaded = {.outputs = one.outputs};
        assert_ok(catenc_model_to_bytes(one.model, &bytes, &size, &last_error));
        assert_ok(catenc_model_from_bytes(bytes, size, &loaded.model, &last_error));
        assert_ok(catenc_encoder_create(loaded.model, &loaded.encoder, &last_error));
        double *served = sample_encode(&fresh, &one, whole);
        assert_same_bits(sample_encode(&fresh, &other, parts), served, count);
        assert_same_bits(sample_encode_row_by_row(&fresh, &loaded), served, count);
        free(served);
        free(training);
        catenc_bytes_free(bytes);
        fitted_free(&loaded);
        fitted_free(&other);
        fitted_free(&one);
        sample_free(&fresh);
        sample_free(&train);
    }
}

/* Enough tokens to be shared among threads, under a penalty that needs few steps. */
TEST(threads_and_training_values_change_no_bit_of_a_model) {
    enum { ROWS = 2000, LENGTH = 240 };
    char(*texts)[LENGTH + 1] = allocate(ROWS, sizeof *texts);
    const char *keys[ROWS];
    double labels[ROWS];
    uint64_t seed = 1;
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t at = 0; at < LENGTH; at++)
            texts[row][at] = (char)(at % 4 == 3 ? ' ' : 'a' + random_below(&seed, 12));
        keys[row] = texts[row];
        labels[row] = random_uniform(&seed);
    }
    catenc_batch *batch;
    assert_ok(catenc_batch_create(0, ROWS, &batch, &last_error));
    assert_ok(catenc_batch_add_strings(batch, "x", keys, &last_error));
    assert_ok(catenc_batch_add_doubles(batch, "y", labels, &last_error));
    assert_ok(catenc_batch_assign(batch, CATENC_TARGET, "y", &last_error));
    catenc_tally *tally = tally_of("text(x, penalty=1e4)", NULL, batch);
    fitted one = fitted_freeze(tally, 1, false), many = fitted_freeze(tally, 4, true);
    assert_same_file(one.model, many.model);
    fitted_free(&one);
    fitted_free(&many);
    catenc_tally_free(tally);
    catenc_batch_free(batch);
    free(texts);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unseen_key_is_valued_by_its_tokens),
        cmocka_unit_test(other_rules_make_a_plain_lookup),
        cmocka_unit_test(what_makes_no_sense_is_refused),
        cmocka_unit_test(extreme_numbers_give_finite_values),
        cmocka_unit_test(any_layout_batches_and_file_give_the_same_bits),
        cmocka_unit_test(threads_and_training_values_change_no_bit_of_a_model),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
