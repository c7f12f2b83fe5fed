/* A freeze that is shared among threads gives the bits of one that is not. */
#include "support/sample.h"

/* Just large enough for each step to use threads. */
static sample large_sample(target_shape target, weight_shape weights) {
    return sample_create((sample_shape){.seed = 3,
                                        .rows = 60000,
                                        .categories = 500,
                                        .splits = 45000,
                                        .missing_share = 0.05,
                                        .target = target,
                                        .weights = weights});
}

/* Weights that are not whole make even the counts of classes depend on their order. */
TEST(means_and_estimates_of_m) {
    const sample_plan serial = {.threads = 1};
    for (int is_weighted = 0; is_weighted < 2; is_weighted++) {
        sample train = is_weighted ? large_sample(TARGET_TWO_TEXTS, WEIGHTS_REAL)
                                   : large_sample(TARGET_BINARY, WEIGHTS_NONE);
        catenc_tally *tally = sample_tally(&train, "target(split, min_count=2)", serial);
        sample head = train;
        head.rows = 5000;
        fitted alone = fitted_freeze(tally, 1, true);
        fitted shared = fitted_freeze(tally, 4, true);
        assert_same_file(alone.model, shared.model);
        double *expected = sample_encode_training(&head, &alone, serial);
        double *values = sample_encode_training(&head, &shared, serial);
        assert_true(same_bits(values, expected, head.rows * alone.outputs));
        free(expected);
        free(values);
        fitted_free(&alone);
        fitted_free(&shared);
        catenc_tally_free(tally);
        sample_free(&train);
    }
}

/* One batch is counted from a list, and two from a dictionary of pairs. */
TEST(distinct_units) {
    const char *features = "frequency(few, unit=number, missing=0)";
    sample train = large_sample(TARGET_BINARY, WEIGHTS_NONE);
    fitted listed = sample_fit(&train, features, (sample_plan){.threads = 2});
    fitted entered = sample_fit(&train, features, (sample_plan){.threads = 1, .batch_rows = 30000});
    assert_same_file(listed.model, entered.model);
    fitted_free(&listed);
    fitted_free(&entered);
    sample_free(&train);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(means_and_estimates_of_m),
        cmocka_unit_test(distinct_units),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
