/* Matrices that cannot hold the values, and those at the edge that can. */
#include "support/fitted.h"

enum { ROOM = 128, MIDDLE = ROOM / 2 };

static bool any_values_meet(int rows, int outputs, int down, int across) {
    bool is_taken[ROOM] = {0};
    for (int cell = 0; cell < rows * outputs; cell++) {
        bool *place = &is_taken[MIDDLE + cell / outputs * down + cell % outputs * across];
        if (*place)
            return true;
        *place = true;
    }
    return false;
}

static void check_strides(fitted *model, catenc_batch *batch, int rows, int down, int across) {
    const int outputs = (int)model->outputs;
    double room[ROOM];
    catenc_matrix matrix = {.values = room + MIDDLE, .row_stride = down, .column_stride = across};
    catenc_status status = catenc_encoder_transform(model->encoder, batch, 1, &matrix, &last_error);
    if (any_values_meet(rows, outputs, down, across)) {
        assert_fails(status, CATENC_BAD_USAGE, "overwrite each other");
        return;
    }
    assert_ok(status);
    const double *expected = encode(model, batch);
    for (int cell = 0; cell < rows * outputs; cell++)
        assert_near(room[MIDDLE + cell / outputs * down + cell % outputs * across], expected[cell]);
}

TEST(strides_are_refused_just_where_two_values_would_meet) {
    const char *features[] = {"count(x)", "count(x), label(x)", "count(x), label(x), frequency(x)"};
    catenc_batch *batches[] = {BATCH("x:"), BATCH("x: A"), BATCH("x: A B"), BATCH("x: A B C")};
    for (size_t i = 0; i < COUNT(features); i++) {
        fitted model = fit(features[i], NULL, BATCH("x: A A A A A B B B B C C C"));
        for (int rows = 0; rows < (int)COUNT(batches); rows++)
            for (int down = -6; down <= 6; down++)
                for (int across = -6; across <= 6; across++)
                    check_strides(&model, batches[rows], rows, down, across);
        fitted_free(&model);
    }
}

TEST(float32_is_refused_just_where_codes_pass_its_whole_numbers) {
    static const struct {
        const char *features;
        bool fits;
    } cases[] = {{"label(x, start=16777213)", true},
                 {"label(x, start=16777214)", false},
                 {"label(x, start=16777214, missing=nan)", true},
                 {"label(x, start=16777214, min_count=2)", true},
                 {"label(x, start=-16777216)", true},
                 {"label(x, start=-16777217)", false},
                 {"hash(x, buckets=16777217, output=index)", true},
                 {"hash(x, buckets=16777218, output=index)", false}};
    catenc_batch *batch = BATCH("x: A A B C _");
    for (size_t i = 0; i < COUNT(cases); i++) {
        fitted model = fit(cases[i].features, NULL, batch);
        const double *exact = encode(&model, batch);
        float values[5];
        catenc_matrix matrix = {.layout = CATENC_FLOAT32, .values = values, .row_stride = 1};
        assert_fails(catenc_encoder_transform(model.encoder, batch, 1, &matrix, &last_error),
                     cases[i].fits ? CATENC_OK : CATENC_PAST_LIMIT, cases[i].fits ? "" : "2^24");
        for (size_t row = 0; cases[i].fits && row < 4; row++)
            assert_true((double)values[row] == exact[row]);
        fitted_free(&model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strides_are_refused_just_where_two_values_would_meet),
        cmocka_unit_test(float32_is_refused_just_where_codes_pass_its_whole_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
