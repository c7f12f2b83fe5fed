/* A freeze that is shared among threads gives the bits of one that is not. */
#include "support/sample.h"

static sample large_sample(target_shape target, weight_shape weights) {
    return sample_create((sample_shape){.seed = 3,
                                        .rows = 100000,
                                        .categories = 200000,
                                        .missing_share = 0.05,
                                        .target = target,
                                        .weights = weights});
}

static void assert_same_freeze(const sample *train, const char *features, sample_plan other) {
    const sample_plan serial = {.threads = 1};
    fitted alone = sample_fit(train, features, serial);
    fitted shared = sample_fit(train, features, other);
    assert_same_file(alone.model, shared.model);
    double *expected = sample_encode_training(train, &alone, serial);
    double *values = sample_encode_training(train, &shared, other);
    assert_true(same_bits(values, expected, train->rows * alone.outputs));
    free(expected);
    free(values);
    fitted_free(&alone);
    fitted_free(&shared);
}

/* Weights that are not whole make even the counts of classes depend on their order. */
TEST(means_and_estimates_of_m) {
    const char *features = "target(number, min_count=2, missing=0), frequency(number)";
    for (weight_shape weights = WEIGHTS_NONE; weights <= WEIGHTS_REAL; weights += WEIGHTS_REAL) {
        sample train = large_sample(weights ? TARGET_MANY_TEXTS : TARGET_BINARY, weights);
        assert_same_freeze(&train, features, (sample_plan){.threads = 7});
        sample_free(&train);
    }
}

/* One batch is counted from a list, and two from a dictionary of pairs. */
TEST(distinct_units) {
    const char *features = "frequency(number, unit=few), frequency(few, unit=number, missing=0)";
    sample train = large_sample(TARGET_BINARY, WEIGHTS_NONE);
    assert_same_freeze(&train, features, (sample_plan){.threads = 4});
    assert_same_freeze(&train, features, (sample_plan){.threads = 1, .batch_rows = 50000});
    sample_free(&train);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(means_and_estimates_of_m),
        cmocka_unit_test(distinct_units),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
