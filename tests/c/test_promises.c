/* Lookup only, no leak, and repeatable: each holds to the bit. */
#include <pthread.h>

#include "support/random.h"
#include "support/sample.h"

#define TARGETS "target(word), target(number, m=3), target(word*few, missing=nan), target(constant)"
#define FEATURES                                                                                   \
    TARGETS ", count(word), frequency(number), label(word, order=first), "                         \
            "label(number, order=count), label(few, order=random)"

enum { TARGET_OUTPUTS = 4, OUTPUTS = 9 };

static const sample_plan serial = {.threads = 1};

static sample sample_of(uint64_t seed, size_t rows, size_t categories) {
    return sample_create((sample_shape){.seed = seed,
                                        .rows = rows,
                                        .categories = categories,
                                        .splits = 12,
                                        .missing_share = 0.05,
                                        .target = seed % 2 ? TARGET_REAL : TARGET_BINARY});
}

TEST(a_row_is_the_same_in_any_batch_and_order) {
    sample train = sample_of(1, 2000, 100), fresh = sample_of(2, 700, 200);
    fitted model = sample_fit(&train, FEATURES, serial);
    fitted untouched = sample_fit(&train, FEATURES, serial);
    double *whole = sample_encode(&fresh, &model, serial);
    sample_reverse(&fresh);
    for (size_t batch_rows = 1; batch_rows < 1000; batch_rows *= 5) {
        sample_plan plan = {.threads = 2, .batch_rows = batch_rows};
        double *reversed = sample_encode(&fresh, &model, plan);
        for (size_t row = 0; row < fresh.rows; row++)
            assert_true(same_bits(whole + row * OUTPUTS,
                                  reversed + (fresh.rows - 1 - row) * OUTPUTS, OUTPUTS));
        free(reversed);
    }
    assert_same_file(model.model, untouched.model);
    free(whole);
    fitted_free(&untouched);
    fitted_free(&model);
    sample_free(&fresh);
    sample_free(&train);
}

typedef struct {
    const catenc_model *model;
    const sample *rows;
    catenc_encoder *encoder;
    double *values;
    bool failed;
} server;

static void *serve_row_by_row(void *context) {
    server *self = context;
    for (size_t row = 0; row < self->rows->rows; row++) {
        catenc_text keys[COLUMN_COUNT];
        sample_row_keys(self->rows, row, self->model, keys);
        self->failed |= catenc_encoder_transform_row(
                            self->encoder, keys, self->values + row * OUTPUTS, NULL) != CATENC_OK;
    }
    return NULL;
}

TEST(threads_serving_single_rows_agree_with_a_batch) {
    sample train = sample_of(3, 2000, 100), fresh = sample_of(4, 3000, 200);
    fitted model = sample_fit(&train, FEATURES, serial);
    double *whole = sample_encode(&fresh, &model, serial);
    catenc_table *once = encoder_report(&model, CATENC_COUNTERS);

    server servers[2];
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++) {
        servers[i] = (server){.model = model.model, .rows = &fresh};
        servers[i].values = allocate(fresh.rows * OUTPUTS, sizeof(double));
        assert_ok(catenc_encoder_create(model.model, &servers[i].encoder, &last_error));
        assert_int_equal(pthread_create(&threads[i], NULL, serve_row_by_row, &servers[i]), 0);
    }
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        assert_false(servers[i].failed);
        assert_true(same_bits(servers[i].values, whole, fresh.rows * OUTPUTS));
        catenc_encoder_absorb(model.encoder, servers[i].encoder);
        catenc_encoder_free(servers[i].encoder);
        free(servers[i].values);
    }
    for (size_t i = 0; i < OUTPUTS; i++)
        assert_counters(&model, i, 3 * fresh.rows, 3 * (size_t)number_at(once, i, "unseen"),
                        3 * (size_t)number_at(once, i, "missing"));
    catenc_table_free(once);
    free(whole);
    fitted_free(&model);
    sample_free(&fresh);
    sample_free(&train);
}

/* Changes one row's label, which must move values in other folds and none in its own. */
static void assert_no_leak(sample *train, sample_plan plan, size_t changed, double label) {
    size_t fold_count, moved = 0;
    size_t *folds = sample_folds(train, plan, &fold_count);
    double *before = sample_fit_and_encode(train, TARGETS, plan);
    double original = train->targets[changed];
    train->targets[changed] = label;
    double *after = sample_fit_and_encode(train, TARGETS, plan);
    train->targets[changed] = original;
    for (size_t row = 0; row < train->rows; row++) {
        size_t start = row * TARGET_OUTPUTS;
        bool same = same_bits(before + start, after + start, TARGET_OUTPUTS);
        if (!same && folds[row] == folds[changed])
            fail_msg("the label %g in row %zu leaked into row %zu", label, changed, row);
        moved += !same;
    }
    assert_true(moved > 0);
    free(after);
    free(before);
    free(folds);
}

TEST(a_label_changes_no_value_in_its_fold) {
    for (uint64_t seed = 0; seed < 24; seed++) {
        uint64_t random = seed;
        sample train = sample_of(seed, 300, 40);
        sample_plan plan = {.threads = 1, .batch_rows = 128, .folds = seed / 2 % 4};
        /* The first row is the likeliest to be used as a centre, and a label that is neither 0
         * nor 1 the likeliest to switch the arithmetic. */
        size_t changed = seed < 8 ? 0 : random_below(&random, train.rows);
        assert_no_leak(&train, plan, changed, 1 - train.targets[changed]);
        assert_no_leak(&train, plan, changed, 0.1);
        assert_no_leak(&train, plan, changed, 1e15);
        sample_free(&train);
    }
}

TEST(no_label_leaks_on_the_threaded_path) {
    sample train = sample_of(5, 200000, 5000);
    assert_no_leak(&train, (sample_plan){.threads = 3}, 0, 1e12);
    sample_free(&train);
}

static void assert_repeatable(const sample *train, const char *features, const sample_plan *plans,
                              size_t count) {
    sample_plan first_plan = {.threads = 1, .folds = plans->folds};
    fitted first = sample_fit(train, features, first_plan);
    double *expected = sample_encode_training(train, &first, first_plan);
    for (size_t i = 0; i < count; i++) {
        fitted again = sample_fit(train, features, plans[i]);
        assert_same_file(first.model, again.model);
        double *values = i % 2 ? sample_fit_and_encode(train, features, plans[i])
                               : sample_encode_training(train, &again, plans[i]);
        assert_true(same_bits(values, expected, train->rows * first.outputs));
        free(values);
        fitted_free(&again);
    }
    free(expected);
    fitted_free(&first);
}

TEST(any_batch_size_gives_the_same_bits) {
    for (uint64_t seed = 0; seed < 8; seed++) {
        sample train = sample_of(seed, 1500, 200);
        fold_source folds = seed / 2;
        sample_plan plans[] = {{.threads = 1, .batch_rows = 1, .folds = folds},
                               {.threads = 2, .batch_rows = 7, .folds = folds},
                               {.threads = 0, .batch_rows = 1025, .folds = folds}};
        assert_repeatable(&train, FEATURES, plans, COUNT(plans));
        sample_free(&train);
    }
}

TEST(any_thread_count_gives_the_same_bits) {
    sample train = sample_of(7, 250000, 40000);
    sample_plan plans[] = {{.threads = 2, .batch_rows = 130001}, {.threads = 5}};
    assert_repeatable(&train, "target(word), label(number, order=first), target(number*few, m=1)",
                      plans, COUNT(plans));
    assert_repeatable(&train, "target(number), label(number, order=first)", plans, COUNT(plans));
    sample_free(&train);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_is_the_same_in_any_batch_and_order),
        cmocka_unit_test(threads_serving_single_rows_agree_with_a_batch),
        cmocka_unit_test(a_label_changes_no_value_in_its_fold),
        cmocka_unit_test(no_label_leaks_on_the_threaded_path),
        cmocka_unit_test(any_batch_size_gives_the_same_bits),
        cmocka_unit_test(any_thread_count_gives_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
