/* The promises again, over random features of every kind, under weights and classes. */
#include "support/trial.h"

enum { TRIALS = 4 * TRIAL_SHAPES };

static trial trial_number(uint64_t number) {
    return trial_draw(1000 + number, (fold_source)(number / TRIAL_SHAPES % 4));
}

static void assert_same_counters(const fitted *left, const fitted *right) {
    catenc_table *counters = encoder_report(right, CATENC_COUNTERS);
    for (size_t i = 0; i < catenc_table_rows(counters); i++)
        assert_counters(left, i, (size_t)number_at(counters, i, "rows"),
                        (size_t)number_at(counters, i, "unseen"),
                        (size_t)number_at(counters, i, "missing"));
    catenc_table_free(counters);
}

static fitted through_bytes(const fitted *model) {
    fitted loaded = {.outputs = model->outputs};
    void *bytes = NULL;
    size_t size;
    assert_ok(catenc_model_to_bytes(model->model, &bytes, &size, &last_error));
    assert_ok(catenc_model_from_bytes(bytes, size, &loaded.model, &last_error));
    assert_ok(catenc_encoder_create(loaded.model, &loaded.encoder, &last_error));
    catenc_bytes_free(bytes);
    return loaded;
}

TEST(single_rows_from_a_loaded_model_equal_a_batch) {
    for (uint64_t number = 0; number < TRIALS; number++) {
        trial run = trial_number(number);
        fitted model = sample_fit(&run.train, run.text, run.plan), loaded = through_bytes(&model);
        double *expected = sample_encode(&run.fresh, &model, run.plan);
        trial_check(&run, sample_encode_row_by_row(&run.fresh, &loaded), expected,
                    run.fresh.rows * model.outputs, 0);
        assert_same_counters(&loaded, &model);
        assert_same_file(loaded.model, model.model);
        free(expected);
        fitted_free(&loaded);
        fitted_free(&model);
        trial_free(&run);
    }
}

static void assert_layouts_agree(const trial *run, fitted *model, const sample *rows,
                                 double *(*encode_rows)(const sample *, fitted *, sample_plan)) {
    size_t count = rows->rows * model->outputs;
    sample_plan plan = run->plan;
    double *expected = encode_rows(rows, model, plan);
    plan.writing = WRITE_SPACED_COLUMNS;
    trial_check(run, encode_rows(rows, model, plan), expected, count, 0);
    plan.writing = WRITE_SPARSE;
    trial_check(run, encode_rows(rows, model, plan), expected, count, 0);
    for (size_t i = 0; i < count; i++)
        expected[i] = (float)expected[i];
    bool fits_float32 = true; /* test_matrix.c has the refusal */
    for (size_t i = 0; i < run->feature_count; i++)
        fits_float32 &= run->features[i].buckets <= 1 << 24;
    plan.writing = WRITE_FLOAT32;
    if (fits_float32)
        trial_check(run, encode_rows(rows, model, plan), expected, count, 0);
    free(expected);
}

TEST(every_layout_holds_the_same_values) {
    for (uint64_t number = 0; number < TRIALS; number++) {
        trial run = trial_number(number);
        fitted model = sample_fit(&run.train, run.text, run.plan);
        assert_layouts_agree(&run, &model, &run.fresh, sample_encode);
        assert_layouts_agree(&run, &model, &run.train, sample_encode_training);
        fitted_free(&model);
        trial_free(&run);
    }
}

static void assert_repeatable(const trial *run, sample_plan other) {
    catenc_tally *tallies[] = {sample_tally(&run->train, run->text, run->plan),
                               sample_tally(&run->train, run->text, other)};
    assert_same_tally(tallies[0], tallies[1]);
    fitted model = fitted_freeze(tallies[0], run->plan.threads, true);
    fitted again = fitted_freeze(tallies[1], other.threads, false);
    assert_same_file(model.model, again.model);
    double *expected = sample_encode_training(&run->train, &model, run->plan);
    trial_check(run, sample_fit_and_encode(&run->train, run->text, other), expected,
                run->train.rows * model.outputs, 0);
    free(expected);
    fitted_free(&again);
    fitted_free(&model);
    catenc_tally_free(tallies[0]);
    catenc_tally_free(tallies[1]);
}

TEST(any_batch_size_gives_the_same_bits) {
    for (uint64_t number = 0; number < TRIALS; number++) {
        trial run = trial_number(number);
        sample_plan other = run.plan;
        other.batch_rows = 1 + number % 5 * 3;
        assert_repeatable(&run, other);
        trial_free(&run);
    }
}

/* All on one column, so that threads must share its sums between them. */
static trial large_trial(target_shape target, weight_shape weights) {
    const oracle_feature features[] = {
        {.kind = target == TARGET_MANY_TEXTS ? KIND_TARGET : KIND_WOE,
         .min_count = 2,
         .unknown_is_rare = true,
         .missing = {true, NAN}},
        {.kind = KIND_COUNT, .exclude_self = true},
        {.kind = KIND_HASH, .buckets = 2},
    };
    /* Few categories are added up apart, by ranges of rows. */
    sample_shape shape = {.rows = 200000,
                          .categories = weights == WEIGHTS_NONE ? 1000 : 20000,
                          .missing_share = 0.02,
                          .splits = 3,
                          .target = target,
                          .weights = weights};
    return trial_of(shape, features, COUNT(features), (sample_plan){.threads = 1});
}

TEST(any_thread_count_gives_the_same_bits) {
    trial runs[] = {large_trial(TARGET_MANY_TEXTS, WEIGHTS_NONE),
                    large_trial(TARGET_BINARY, WEIGHTS_REAL)};
    for (size_t i = 0; i < COUNT(runs); i++) {
        assert_repeatable(&runs[i], (sample_plan){.threads = 3, .writing = WRITE_SPARSE});
        trial_free(&runs[i]);
    }
}

/* Changes every label in the first row's fold. Returns how many rows of other folds moved. */
static size_t assert_no_leak(trial *run) {
    sample *train = &run->train;
    size_t fold_count, moved = 0;
    size_t *folds = sample_folds(train, run->plan, &fold_count);
    fitted model = sample_fit(train, run->text, run->plan);
    double *before = sample_encode_training(train, &model, run->plan);
    /* A class that the other folds lack must stay, or the columns themselves would change. */
    bool is_elsewhere[MOST_CLASSES] = {0};
    for (size_t row = 0; train->has_classes && row < train->rows; row++)
        if (folds[row] != folds[0] && (!train->weights || train->weights[row] > 0))
            is_elsewhere[(size_t)train->targets[row]] = true;
    for (size_t row = 0; row < train->rows; row++) {
        double *label = &train->targets[row];
        size_t other = train->has_classes ? (size_t)*label ^ 1 : 0;
        if (folds[row] != folds[0])
            continue;
        if (!train->has_classes)
            *label = run->shape.target == TARGET_REAL ? *label * 1e9 : 1 - *label;
        else if (is_elsewhere[other] && is_elsewhere[other ^ 1])
            *label = (double)other;
    }
    double *after = sample_fit_and_encode(train, run->text, run->plan);
    for (size_t row = 0; row < train->rows; row++) {
        size_t start = row * model.outputs;
        bool same = same_bits(before + start, after + start, model.outputs);
        if (!same && folds[row] == folds[0])
            fail_msg("seed %u: a label leaked into row %zu", (unsigned)run->seed, row);
        moved += !same;
    }
    free(after);
    free(before);
    fitted_free(&model);
    free(folds);
    return moved;
}

TEST(the_labels_of_a_fold_change_no_value_in_it) {
    for (uint64_t number = 0; number < 2 * TRIALS; number++) {
        trial run = trial_number(number);
        bool reads_labels = false;
        for (size_t i = 0; i < run.feature_count; i++)
            reads_labels |= run.features[i].kind == KIND_TARGET;
        size_t moved = assert_no_leak(&run);
        assert_true(moved > 0 || !reads_labels);
        trial_free(&run);
    }
}

static sample repeat_by_weight(const sample *weighted) {
    size_t count = 0;
    for (size_t row = 0; row < weighted->rows; row++)
        count += (size_t)weighted->weights[row];
    size_t *rows = allocate(count, sizeof *rows), *next = rows;
    for (size_t row = 0; row < weighted->rows; row++)
        for (size_t copy = 0; copy < (size_t)weighted->weights[row]; copy++)
            *next++ = row;
    sample repeated = sample_pick(weighted, rows, count);
    free(repeated.weights);
    repeated.weights = NULL;
    free(rows);
    return repeated;
}

TEST(whole_weights_equal_repeated_rows) {
    for (uint64_t number = 0; number < 3 * TRIALS; number++) {
        trial run = trial_number(number);
        if (run.shape.weights == WEIGHTS_WHOLE) {
            sample rows = repeat_by_weight(&run.train);
            fitted weighted = sample_fit(&run.train, run.text, run.plan);
            fitted repeated = sample_fit(&rows, run.text, run.plan);
            assert_int_equal(weighted.outputs, repeated.outputs);
            double *expected = sample_encode(&run.fresh, &repeated, run.plan);
            trial_check(&run, sample_encode(&run.fresh, &weighted, run.plan), expected,
                        run.fresh.rows * repeated.outputs, 1e-10);
            assert_same_counters(&weighted, &repeated);
            free(expected);
            fitted_free(&repeated);
            fitted_free(&weighted);
            sample_free(&rows);
        }
        trial_free(&run);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(single_rows_from_a_loaded_model_equal_a_batch),
        cmocka_unit_test(every_layout_holds_the_same_values),
        cmocka_unit_test(any_batch_size_gives_the_same_bits),
        cmocka_unit_test(any_thread_count_gives_the_same_bits),
        cmocka_unit_test(the_labels_of_a_fold_change_no_value_in_it),
        cmocka_unit_test(whole_weights_equal_repeated_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
