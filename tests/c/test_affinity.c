/* affinity's rules, refusals and extremes. tests/python has its dense solution. */
#include "support/fitted.h"
#include "support/random.h"

static catenc_batch *tastes(void) {
    return BATCH("u: A A B B C C _", "i: p q p q p q p", "y: 5 1 1 5 5 2 2", "fold: f g g f f f g");
}

TEST(an_unseen_key_has_no_vector_and_no_bias) {
    fitted model = fit("affinity(u*i, penalty=0.1)", NULL, tastes());
    assert_values(encode(&model, BATCH("u: new", "i: new")), 0, 3);
    const double *values = encode(&model, BATCH("u: A A C _", "i: p q new p"));
    assert_true(values[0] > 1 && values[2] < -1);
    assert_true(values[4] == 0 && values[5] > 3);
    assert_true(values[6] < 0);
    fitted_free(&model);
}

TEST(the_rules_go_by_keys_and_not_by_pairs) {
    catenc_batch *rows = BATCH("u: A B _", "i: p q p", "y: 2 2 9", "fold: f g g");
    fitted model = fit_with_training("affinity(u*i, unknown=-1, missing=-2)", NULL, rows);
    assert_values(encode(&model, BATCH("u: A new A _ new", "i: q p new p _")), 0, 2, -1, -1, -1, -1,
                  -2, -2, -2, -2);
    assert_counters(&model, 0, 5, 2, 2);
    assert_values(encode_training(&model, rows), 0, 2, 0, 2, -2, -2);
    fitted_free(&model);

    model = fit("affinity(u*i, unknown=error)", NULL, rows);
    double values[2];
    assert_ok(try_encode(&model, BATCH("u: A _", "i: q q")));
    assert_ok(catenc_encoder_transform_row(model.encoder, (catenc_text[]){{"A", 1}, {"q", 1}},
                                           values, &last_error));
    assert_counters(&model, 0, 3, 0, 1);
    assert_fails(try_encode(&model, BATCH("u: A", "i: r")), CATENC_BAD_DATA, "unseen key");
    assert_fails(try_encode(&model, BATCH("u: A", "i: _")), CATENC_BAD_DATA, "unseen key");
    assert_fails(catenc_encoder_transform_row(model.encoder, (catenc_text[]){{"Z", 1}, {"q", 1}},
                                              values, &last_error),
                 CATENC_BAD_DATA, "unseen key");
    fitted_free(&model);
}

TEST(a_key_that_only_its_own_fold_has_is_unseen) {
    catenc_batch *rows = BATCH("u: C A A B B", "i: r p q p q", "y: 9 5 1 1 5", "fold: f g g g g");
    fitted model = fit_with_training("affinity(u*i, penalty=0.1, unknown=nan)", NULL, rows);
    assert_values(encode_training(&model, rows), 0, 3, 0, 9);
    fitted_free(&model);
}

TEST(folds_that_follow_a_part_get_a_warning) {
    catenc_batch *rows = BATCH("u: A A A B B B C C C D D D E E E F F F G G G H H H",
                               "i: p q r p q r p q r p q r p q r p q r p q r p q r",
                               "y: 1 2 3 4 5 6 7 8 9 1 2 3 4 5 6 7 8 9 1 2 3 4 5 6",
                               "fold: a a a b b b c c c d d d e e e a a a b b b c c c");
    fitted model = fit_with_training("affinity(u*i)", NULL, rows);
    catenc_table *warnings = model_report(&model, CATENC_WARNINGS);
    assert_int_equal(catenc_table_rows(warnings), 1);
    assert_contains(text_at(warnings, 0, "warning"), "follow column \"u\"");
    catenc_table_free(warnings);
    fitted_free(&model);
}

TEST(what_it_cannot_fit_is_refused_by_name) {
    assert_fails(try_create("affinity(u)", NULL), CATENC_BAD_USAGE, "exactly two columns");
    assert_fails(try_create("affinity(u*i*j)", NULL), CATENC_BAD_USAGE, "exactly two columns");
    assert_fails(try_create("affinity(u*i, rank=0)", NULL), CATENC_BAD_USAGE, "64");
    assert_fails(try_create("affinity(u*i, rank=65)", NULL), CATENC_PAST_LIMIT, "64");
    assert_fails(try_create("affinity(u*i, penalty=0)", NULL), CATENC_BAD_USAGE, "penalty");
    assert_fails(try_create("affinity(u*i, unknown=rare)", NULL), CATENC_BAD_USAGE, "no rare");
    assert_fails(try_create("affinity(u*i)", "target_type=multiclass"), CATENC_BAD_USAGE,
                 "affinity needs numbers or a binary target");
    assert_fails(try_fit("affinity(u*i)", NULL, BATCH("u: A B C", "i: p p p", "y: a b c")),
                 CATENC_BAD_DATA, "must be binary for \"u_x_i_affinity\"");
    assert_fails(try_fit("affinity(u*i)", NULL, BATCH("u: A B", "i: p p", "y: 1 2", "fold: f f")),
                 CATENC_BAD_DATA, "one fold");
    assert_fails(try_fit("affinity(u*i, of=v)", NULL, BATCH("u: A B", "i: p p", "v: _ _")),
                 CATENC_BAD_DATA, "is empty");
}

TEST(extremes_stay_finite) {
    const char *const features[] = {"affinity(u*i, penalty=1e-300, rank=64)",
                                    "affinity(u*i, penalty=1e-9, rank=1)",
                                    "affinity(u*i, penalty=1e100)"};
    const char *const labels[] = {"y: 1e90 -1e90 3 1e90 0 1", "y: 1e-300 0 0 3e-300 1e-160 0",
                                  "y: 7 7 7 7 7 7", "y: no no no no no no",
                                  "y: 1e15 1000000000000001 1e15 1e15 1e15 1e15"};
    const char *const weights[] = {"weight: 1 1 1 1 1 1", "weight: 1e90 1e90 1e90 1e90 1e90 1e90",
                                   "weight: 1e90 1e-300 1 1e-90 1e90 1e-320"};
    catenc_batch *new_rows = BATCH("u: A B C C new", "i: r r p q p");
    for (size_t trial = 0; trial < COUNT(features) * COUNT(labels) * COUNT(weights); trial++) {
        catenc_batch *rows = BATCH("u: A A B B C A", "i: p q p q r p", "fold: f g h f g h",
                                   labels[trial / 9], weights[trial / 3 % 3]);
        fitted model = fit_with_training(features[trial % 3], NULL, rows);
        const double *values = encode_training(&model, rows);
        for (size_t i = 0; i < 12; i++)
            assert_true(isfinite(values[i]));
        values = encode(&model, new_rows);
        for (size_t i = 0; i < 10; i++)
            assert_true(isfinite(values[i]));
        fitted_free(&model);
    }
}

TEST(an_embedding_has_each_keys_vector) {
    fitted model = fit("count(z), affinity(u*i, rank=1, penalty=0.1)", NULL,
                       BATCH("u: B A A B", "i: p p q q", "z: 1 1 1 1", "y: 1 5 1 5"));
    catenc_table *users, *items;
    assert_ok(catenc_model_embedding(model.model, "u", NULL, &users, &last_error));
    assert_ok(catenc_model_embedding(model.model, "i", "u_x_i_affinity", &items, &last_error));
    assert_string_equal(text_at(users, 0, "u"), "A");
    assert_true(number_at(users, 0, "factor_1") * number_at(items, 1, "factor_1") ==
                encode(&model, BATCH("u: A", "i: q", "z: 1"))[1]);
    catenc_table_free(users);
    catenc_table_free(items);
    assert_fails(catenc_model_embedding(model.model, "z", NULL, &users, &last_error),
                 CATENC_NO_COLUMN, "no vectors for \"z\"");
    assert_fails(catenc_model_embedding(model.model, "u", "z_count", &users, &last_error),
                 CATENC_NO_COLUMN, "no affinity feature named");
    fitted_free(&model);
}

TEST(threads_and_a_file_change_no_bit) {
    enum { ROWS = 60000 };
    double *columns = allocate((size_t)3 * ROWS, sizeof *columns);
    double *users = columns, *items = users + ROWS, *labels = items + ROWS;
    uint64_t seed = 1;
    for (size_t row = 0; row < ROWS; row++) {
        users[row] = (double)random_below(&seed, 2000);
        items[row] = (double)random_below(&seed, 1 + random_below(&seed, 900));
        labels[row] = sin(users[row]) * cos(items[row]);
    }
    catenc_batch *batch;
    assert_ok(catenc_batch_create(0, ROWS, &batch, &last_error));
    assert_ok(catenc_batch_add_doubles(batch, "u", users, &last_error));
    assert_ok(catenc_batch_add_doubles(batch, "i", items, &last_error));
    assert_ok(catenc_batch_add_doubles(batch, "v", labels, &last_error));
    catenc_tally *tally = tally_of("affinity(u*i, of=v)", NULL, batch);
    fitted alone = fitted_freeze(tally, 1, false);
    fitted shared = fitted_freeze(tally, 3, false);
    void *bytes;
    size_t size;
    catenc_model *loaded;
    assert_ok(catenc_model_to_bytes(shared.model, &bytes, &size, &last_error));
    assert_ok(catenc_model_from_bytes(bytes, size, &loaded, &last_error));
    assert_same_file(alone.model, loaded);
    catenc_model_free(loaded);
    catenc_bytes_free(bytes);
    fitted_free(&alone);
    fitted_free(&shared);
    catenc_tally_free(tally);
    catenc_batch_free(batch);
    free(columns);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unseen_key_has_no_vector_and_no_bias),
        cmocka_unit_test(the_rules_go_by_keys_and_not_by_pairs),
        cmocka_unit_test(a_key_that_only_its_own_fold_has_is_unseen),
        cmocka_unit_test(folds_that_follow_a_part_get_a_warning),
        cmocka_unit_test(what_it_cannot_fit_is_refused_by_name),
        cmocka_unit_test(extremes_stay_finite),
        cmocka_unit_test(an_embedding_has_each_keys_vector),
        cmocka_unit_test(threads_and_a_file_change_no_bit),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
