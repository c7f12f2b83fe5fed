/* Batches whose first_row is not where the tally counted them: right values or an error. */
#include "support/fitted.h"
#include "support/random.h"

enum { PARTS = 3, PART_ROWS = 140, ROWS = PARTS * PART_ROWS };

static double keys[ROWS], labels[ROWS];

/* With a period that divides PART_ROWS, every part has the same keys. */
static void draw_rows(size_t period) {
    uint64_t state = 5;
    for (size_t row = 0; row < ROWS; row++) {
        keys[row] = (double)(period ? row % period : random_below(&state, 40));
        labels[row] = random_uniform(&state);
    }
}

static catenc_batch *rows_from(size_t first, size_t rows, int64_t first_row) {
    catenc_batch *batch;
    assert_ok(catenc_batch_create(first_row, (int64_t)rows, &batch, &last_error));
    assert_ok(catenc_batch_add_doubles(batch, "x", keys + first, &last_error));
    assert_ok(catenc_batch_add_doubles(batch, "y", labels + first, &last_error));
    assert_ok(catenc_batch_assign(batch, CATENC_TARGET, "y", &last_error));
    return batch;
}

typedef struct {
    size_t order[PARTS];
    int64_t first_rows[PARTS]; /* by part */
} pass;

#define PROPER                                                                                     \
    { 0, PART_ROWS, 2 * (int64_t)PART_ROWS }

static const pass in_order = {{0, 1, 2}, PROPER};
static const pass backward = {{2, 1, 0}, PROPER};
static const pass all_zero = {{0, 1, 2}, {0, 0, 0}};

static catenc_batch *part_of(pass way, size_t turn) {
    return rows_from(way.order[turn] * PART_ROWS, PART_ROWS, way.first_rows[way.order[turn]]);
}

static catenc_tally *tally_by(pass way) {
    catenc_tally *tally;
    assert_ok(catenc_tally_create("target(x, m=1)", NULL, &tally, &last_error));
    for (size_t turn = 0; turn < PARTS; turn++) {
        catenc_batch *batch = part_of(way, turn);
        assert_ok(catenc_tally_add(tally, batch, 1, &last_error));
        catenc_batch_free(batch);
    }
    return tally;
}

static catenc_status encode_into(fitted *model, const catenc_batch *batch, double *values) {
    catenc_matrix matrix = {.row_stride = 1};
    matrix.values = values;
    return catenc_encoder_transform_training(model->encoder, model->training, batch, 1, &matrix,
                                             &last_error);
}

/* Frees the tally. */
static catenc_status encode_by(catenc_tally *tally, pass way, double *values) {
    fitted model = fitted_freeze(tally, 1, true);
    catenc_status status = CATENC_OK;
    for (size_t turn = 0; status == CATENC_OK && turn < PARTS; turn++) {
        catenc_batch *batch = part_of(way, turn);
        status = encode_into(&model, batch, values + way.order[turn] * PART_ROWS);
        catenc_batch_free(batch);
    }
    fitted_free(&model);
    catenc_tally_free(tally);
    return status;
}

static catenc_tally *reloaded(catenc_tally *tally) {
    void *bytes;
    size_t size;
    assert_ok(catenc_tally_to_bytes(tally, &bytes, &size, &last_error));
    catenc_tally_free(tally);
    assert_ok(catenc_tally_from_bytes(bytes, size, &tally, &last_error));
    catenc_bytes_free(bytes);
    return tally;
}

static catenc_tally *merged_into_nothing(catenc_tally *part) {
    catenc_tally *tally;
    assert_ok(catenc_tally_create("target(x, m=1)", NULL, &tally, &last_error));
    assert_ok(catenc_tally_merge(tally, part, &last_error));
    catenc_tally_free(part);
    return tally;
}

TEST(true_positions_give_the_values_of_one_batch) {
    for (size_t period = 0; period <= 7; period += 7) {
        draw_rows(period);
        catenc_batch *whole = rows_from(0, ROWS, 0);
        fitted model = fit_with_training("target(x, m=1)", NULL, whole);
        const double *expected = encode_training(&model, whole);
        const pass fits[] = {in_order, all_zero, {{0, 1, 2}, {0, 0, PART_ROWS}}};
        for (size_t i = 0; i < 4 * COUNT(fits); i++) {
            double values[ROWS];
            catenc_tally *tally = tally_by(fits[i / 4]);
            assert_ok(
                encode_by(i & 1 ? reloaded(tally) : tally, i & 2 ? backward : in_order, values));
            assert_true(same_bits(values, expected, ROWS));
        }
        fitted_free(&model);
        catenc_batch_free(whole);
    }
}

TEST(batches_added_out_of_order_are_refused) {
    const pass ways[] = {backward,
                         {{0, 2, 1}, PROPER},
                         {{1, 0, 2}, PROPER},
                         {{1, 2, 0}, PROPER},
                         {{2, 0, 1}, PROPER},
                         {{0, 1, 2}, {1, 1 + PART_ROWS, 1 + 2 * PART_ROWS}}};
    double values[ROWS];
    draw_rows(7);
    for (size_t i = 0; i < COUNT(ways); i++) {
        assert_fails(encode_by(tally_by(ways[i]), ways[i], values), CATENC_BAD_USAGE, "order");
        assert_fails(encode_by(merged_into_nothing(tally_by(ways[i])), in_order, values),
                     CATENC_BAD_USAGE, "order");
        catenc_tally *tally = reloaded(tally_by(ways[i]));
        catenc_model *model;
        catenc_training *training;
        assert_fails(catenc_tally_freeze(tally, 1, &model, &training, &last_error),
                     CATENC_BAD_USAGE, "row id");
        assert_ok(catenc_tally_freeze(tally, 1, &model, NULL, &last_error));
        catenc_model_free(model);
        catenc_tally_free(tally);
    }
}

TEST(a_training_pass_at_other_positions_is_refused) {
    double values[ROWS];
    draw_rows(7);
    assert_fails(encode_by(tally_by(all_zero), all_zero, values), CATENC_BAD_USAGE, "first_row");
    assert_fails(encode_by(reloaded(tally_by(all_zero)), all_zero, values), CATENC_BAD_USAGE,
                 "first_row");
    assert_fails(encode_by(tally_by(in_order), (pass){{2, 1, 0}, {0, 0, ROWS - 1}}, values),
                 CATENC_BAD_USAGE, "only 420");
    draw_rows(0);
    const pass ways[] = {
        all_zero, {{1, 0, 2}, {0, 0, 0}}, {{0, 1, 2}, {0, 2 * (int64_t)PART_ROWS, PART_ROWS}}};
    for (size_t i = 0; i < COUNT(ways); i++)
        assert_fails(encode_by(tally_by(in_order), ways[i], values), CATENC_BAD_USAGE,
                     "other keys");
}

TEST(the_first_batch_may_be_encoded_again) {
    draw_rows(0);
    for (size_t restarts = 0; restarts < 2; restarts++) {
        catenc_tally *tally = tally_by(restarts ? all_zero : in_order);
        fitted model = fitted_freeze(tally, 1, true);
        catenc_batch *batch = rows_from(0, restarts ? ROWS : PART_ROWS, 0);
        encode_training(&model, batch);
        encode_training(&model, batch);
        catenc_batch_free(batch);
        fitted_free(&model);
        catenc_tally_free(tally);
    }
}

static double remembered_value(size_t row) {
    catenc_batch *batches[PARTS];
    catenc_tally *tally;
    assert_ok(catenc_tally_create("target(x, m=1)", NULL, &tally, &last_error));
    for (size_t turn = 0; turn < PARTS; turn++) {
        catenc_batch *batch = batches[backward.order[turn]] = part_of(backward, turn);
        catenc_batch_remember(batch);
        assert_ok(catenc_tally_add(tally, batch, 1, &last_error));
    }
    fitted model = fitted_freeze(tally, 1, true);
    const double value = encode_training(&model, batches[row / PART_ROWS])[row % PART_ROWS];
    for (size_t part = 0; part < PARTS; part++)
        catenc_batch_free(batches[part]);
    fitted_free(&model);
    catenc_tally_free(tally);
    return value;
}

TEST(remembered_batches_may_come_in_any_order) {
    draw_rows(0);
    for (size_t row = 0; row < ROWS; row += 13) {
        const double before = remembered_value(row);
        labels[row] += 100;
        assert_true(remembered_value(row) == before);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(true_positions_give_the_values_of_one_batch),
        cmocka_unit_test(batches_added_out_of_order_are_refused),
        cmocka_unit_test(a_training_pass_at_other_positions_is_refused),
        cmocka_unit_test(the_first_batch_may_be_encoded_again),
        cmocka_unit_test(remembered_batches_may_come_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
