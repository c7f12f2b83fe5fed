/* Tallies that merge, copy, save and load. */
#include <unistd.h>

#include "support/random.h"
#include "support/trial.h"
#include "tally/savepoint.h"

/* Frees the tally. */
static catenc_tally *through_bytes(catenc_tally *tally) {
    void *bytes = NULL;
    size_t size;
    catenc_tally *loaded = NULL;
    assert_ok(catenc_tally_to_bytes(tally, &bytes, &size, &last_error));
    assert_ok(catenc_tally_from_bytes(bytes, size, &loaded, &last_error));
    assert_same_tally(loaded, tally);
    catenc_bytes_free(bytes);
    catenc_tally_free(tally);
    return loaded;
}

/* Frees the second. */
static catenc_tally *merged(catenc_tally *first, catenc_tally *second) {
    assert_ok(catenc_tally_merge(first, second, &last_error));
    catenc_tally_free(second);
    return first;
}

/* ---- Any split, in any tree ---- */

enum { MOST_PARTS = 8 };

/* Parts 0 and 3 stay empty under each rule. */
typedef size_t (*part_rule)(const sample *rows, size_t row, uint64_t *state);

static size_t in_order(const sample *rows, size_t row, uint64_t *state) {
    (void)state;
    return row < 1 ? 1 : row < 4 ? 2 : 4 + row * 4 / rows->rows;
}

static size_t at_random(const sample *rows, size_t row, uint64_t *state) {
    static const size_t parts[] = {1, 2, 2, 2, 4, 5, 6, 6, 6, 6, 7};
    (void)rows, (void)row;
    return parts[random_below(state, COUNT(parts))];
}

/* One part has only rows of weight 0, and the others one class each. */
static size_t by_label(const sample *rows, size_t row, uint64_t *state) {
    (void)state;
    if (rows->weights && rows->weights[row] == 0)
        return 1;
    return MOST_PARTS - 1 - (size_t)fabs(rows->targets[row]) % MOST_CLASSES;
}

static void tally_parts(const trial *run, part_rule rule, catenc_tally **parts) {
    size_t *rows = allocate(run->train.rows, sizeof *rows);
    for (size_t part = 0; part < MOST_PARTS; part++) {
        size_t count = 0;
        uint64_t state = run->seed;
        for (size_t row = 0; row < run->train.rows; row++)
            if (rule(&run->train, row, &state) == part)
                rows[count++] = row;
        sample picked = sample_pick(&run->train, rows, count);
        parts[part] = sample_tally(&picked, run->text, run->plan);
        sample_free(&picked);
    }
    free(rows);
}

/* Joins neighbours, so that the parts keep their order. */
static catenc_tally *merge_in_a_tree(catenc_tally **parts, uint64_t state) {
    for (size_t count = MOST_PARTS; count > 1; count--) {
        size_t left = random_below(&state, count - 1);
        for (size_t part = left; part <= left + 1; part++)
            if (random_below(&state, 2))
                parts[part] = through_bytes(parts[part]);
        parts[left] = merged(parts[left], parts[left + 1]);
        memmove(&parts[left + 1], &parts[left + 2], (count - left - 2) * sizeof *parts);
    }
    return parts[0];
}

static void forget_row_order(trial *run) {
    for (size_t i = 0; i < run->feature_count; i++)
        if (run->features[i].order == ORDER_FIRST)
            run->features[i].order = ORDER_COUNT;
    free(run->text);
    run->text = features_text(run->features, run->feature_count);
}

static void assert_merges_to_the_single_fit(part_rule rule, uint64_t first_seed) {
    for (uint64_t number = 0; number < 4 * TRIAL_SHAPES; number++) {
        trial run = trial_draw(first_seed + number, (fold_source)(number / TRIAL_SHAPES));
        if (rule != in_order)
            forget_row_order(&run);
        bool has_keyed_folds = run.plan.folds != FOLDS_SEEDED;
        catenc_tally *parts[MOST_PARTS];
        tally_parts(&run, rule, parts);
        catenc_tally *whole = merge_in_a_tree(parts, run.seed);
        fitted joined = fitted_freeze(whole, 1, has_keyed_folds);
        fitted single = sample_fit(&run.train, run.text, run.plan);
        assert_int_equal(joined.outputs, single.outputs);

        double *expected = sample_encode(&run.fresh, &single, run.plan);
        trial_check(&run, sample_encode(&run.fresh, &joined, run.plan), expected,
                    run.fresh.rows * single.outputs, 1e-10);
        free(expected);
        if (has_keyed_folds) {
            expected = sample_encode_training(&run.train, &single, run.plan);
            trial_check(&run, sample_encode_training(&run.train, &joined, run.plan), expected,
                        run.train.rows * single.outputs, 1e-10);
            free(expected);
        }
        bool is_exact = run.shape.target != TARGET_REAL && run.shape.weights != WEIGHTS_REAL;
        if (is_exact && has_keyed_folds && rule == in_order)
            assert_same_file(joined.model, single.model);
        fitted_free(&single);
        fitted_free(&joined);
        catenc_tally_free(whole);
        trial_free(&run);
    }
}

TEST(parts_in_order_give_the_single_fit) {
    assert_merges_to_the_single_fit(in_order, 2000);
}

TEST(scattered_parts_give_the_single_fit) {
    assert_merges_to_the_single_fit(at_random, 3000);
}

TEST(parts_that_lack_classes_give_the_single_fit) {
    assert_merges_to_the_single_fit(by_label, 4000);
}

/* ---- Unlike parts ---- */

TEST(whole_and_weighted_and_fractional_parts_merge_in_any_order) {
    const char *features = "target(x, m=0), count(x), label(x, order=[C, B, A, D])";
    catenc_batch *parts[] = {BATCH("x: A B", "y: 1 0"), BATCH("x: A C", "y: 0.5 3"),
                             BATCH("x: A B", "y: 2 9", "weight: 2 0")};
    for (size_t first = 0; first < COUNT(parts); first++) {
        catenc_tally *tally = tally_of(features, NULL, parts[first]);
        tally = merged(tally, tally_of(features, NULL, parts[(first + 1) % 3]));
        tally = through_bytes(tally);
        assert_ok(catenc_tally_add(tally, parts[(first + 2) % 3], 1, &last_error));
        fitted model = fitted_freeze(tally, 1, false);
        assert_values(encode(&model, BATCH("x: A B C")), 5.5 / 4, 4, 2, 0, 1, 1, 3, 1, 0);
        catenc_table *summary = model_report(&model, CATENC_FEATURES);
        assert_near(number_at(summary, 0, "seen_once"), 2.0 / 3);
        catenc_table_free(summary);
        fitted_free(&model);
        catenc_tally_free(tally);
    }
}

TEST(a_copy_merged_in_doubles_rows_but_not_units) {
    catenc_tally *tally = tally_of("count(x), count(x, unit=u, name=units)", NULL,
                                   BATCH("x: A A A B", "u: p p q p", "weight: 1 1 2 1"));
    catenc_tally *copy = NULL;
    assert_fails(catenc_tally_merge(tally, tally, &last_error), CATENC_BAD_USAGE, "copy");
    assert_ok(catenc_tally_copy(tally, &copy, &last_error));
    assert_same_tally(copy, tally);
    assert_ok(catenc_tally_merge(tally, copy, &last_error));
    fitted doubled = fitted_freeze(tally, 1, false), original = fitted_freeze(copy, 1, false);
    assert_values(encode(&doubled, BATCH("x: A B")), 8, 2, 2, 1);
    assert_values(encode(&original, BATCH("x: A B")), 4, 2, 1, 1);
    fitted_free(&original);
    fitted_free(&doubled);
    catenc_tally_free(copy);
    catenc_tally_free(tally);
}

/* A seeded fold follows from a position, which starts again in each part. Encoding the whole table
 * would put rows in other folds than they were counted in, and show them their own labels. */
TEST(parts_with_seeded_or_unlike_folds_have_no_training_values) {
    catenc_batch *seeded = BATCH("x: A A B", "y: 1 0 1");
    catenc_batch *others[] = {seeded, BATCH("x: A A B", "y: 1 0 1", "fold: a b c")};
    for (size_t i = 0; i < COUNT(others); i++) {
        catenc_tally *tally = through_bytes(merged(tally_of("target(x, m=0)", NULL, seeded),
                                                   tally_of("target(x, m=0)", NULL, others[i])));
        catenc_model *refused = NULL;
        catenc_training *training = NULL;
        assert_fails(catenc_tally_freeze(tally, 1, &refused, &training, &last_error),
                     CATENC_BAD_USAGE, "row id");
        fitted model = fitted_freeze(tally, 1, false);
        assert_values(encode(&model, BATCH("x: A B")), 0.5, 1);
        fitted_free(&model);
        catenc_tally_free(tally);
    }
}

TEST(empty_parts_leave_a_tally_as_it_was) {
    catenc_batch *rows = BATCH("x: A A B", "y: 1 0 1");
    catenc_tally *before = NULL, *after = NULL, *alone = tally_of("target(x)", NULL, rows);
    assert_ok(catenc_tally_create("target(x)", NULL, &before, &last_error));
    assert_ok(catenc_tally_create("target(x)", NULL, &after, &last_error));
    catenc_tally *tally = merged(merged(before, tally_of("target(x)", NULL, rows)), after);
    assert_same_tally(tally, alone);
    catenc_tally_free(tally);
    catenc_tally_free(alone);
}

/* Frees both. */
static void assert_refused(catenc_tally *tally, catenc_tally *other, catenc_status status,
                           const char *part) {
    catenc_tally *before = NULL;
    assert_ok(catenc_tally_copy(tally, &before, &last_error));
    assert_fails(catenc_tally_merge(tally, other, &last_error), status, part);
    assert_same_tally(tally, before);
    catenc_tally_free(before);
    catenc_tally_free(other);
    catenc_tally_free(tally);
}

TEST(other_features_or_options_are_refused_by_name) {
    static const char *const cases[][3] = {
        {"target(x), count(z)", NULL, "count(z)"},
        {"target(x, m=3), count(x)", NULL, "m=3"},
        {"target(x), count(x, name=n)", NULL, "name=n"},
        {"count(x), target(x)", NULL, "feature 1"},
        {"target(x)", NULL, "only 1, without \"count(x)\""},
        {"target(x), count(x), label(z)", NULL, "label(z)"},
        {"target(x), count(x)", "folds=3", "folds=3"},
        {"target(x), count(x)", "seed=1", "seed=1"},
        {"target(x), count(x)", "keys=exact", "keys=exact"},
        {"target(x), count(x)", "positive=1", "positive=1"},
    };
    catenc_batch *rows = BATCH("x: A B", "z: p q", "y: 0 1");
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(tally_of("target(x), count(x)", NULL, rows),
                       tally_of(cases[i][0], cases[i][1], rows), CATENC_BAD_DATA, cases[i][2]);
}

TEST(targets_that_do_not_go_together_are_refused) {
    assert_refused(tally_of("target(x)", NULL, BATCH("x: A B", "y: 0 1")),
                   tally_of("target(x)", NULL, BATCH("x: C D", "y: cat dog")), CATENC_BAD_DATA,
                   "numbers in one part");
    assert_refused(tally_of("woe(x)", NULL, BATCH("x: A", "y: cat")),
                   tally_of("woe(x)", NULL, BATCH("x: C D", "y: dog eel")), CATENC_BAD_DATA, "eel");
    assert_refused(tally_of("target(x)", "positive=eel", BATCH("x: A", "y: cat")),
                   tally_of("target(x)", "positive=eel", BATCH("x: C", "y: dog")), CATENC_BAD_DATA,
                   "eel");
}

TEST(parts_may_not_add_up_past_a_limit) {
    assert_refused(tally_of("target(x)", NULL, counting_batch("fold", 0, 60)),
                   tally_of("target(x)", NULL, counting_batch("fold", 41, 60)), CATENC_PAST_LIMIT,
                   "100");
    const char *classes = "target_type=multiclass";
    assert_refused(tally_of("target(x)", classes, counting_batch("y", 0, 600)),
                   tally_of("target(x)", classes, counting_batch("y", 401, 600)), CATENC_PAST_LIMIT,
                   "1,000");
}

TEST(parts_may_add_up_to_the_limit_of_folds) {
    catenc_tally *tally = merged(tally_of("target(x)", NULL, counting_batch("fold", 0, 60)),
                                 tally_of("target(x)", NULL, counting_batch("fold", 40, 60)));
    catenc_tally *single = tally_of("target(x)", NULL, counting_batch("fold", 0, 60));
    assert_ok(catenc_tally_add(single, counting_batch("fold", 40, 60), 1, &last_error));
    assert_same_tally(tally, single);
    catenc_tally_free(single);
    catenc_tally_free(tally);
}

TEST(a_failed_add_leaves_every_byte_of_the_tally) {
    const char *features = "target(x*z), count(x, unit=u), onehot(z, missing=error)";
    catenc_batch *good = BATCH("x: A B", "z: p q", "u: 1 2", "y: cat dog", "fold: a b");
    catenc_batch *bad[] = {
        BATCH("x: C _", "z: r _", "u: 3 _", "y: eel fox", "fold: c d", "weight: 2 1"),
        BATCH("x: C _", "z: r s", "u: 3 _", "y: eel fox", "fold: c d", "weight: 2 -1"),
        BATCH("x: C _", "z: r s", "u: 3 _", "y: eel 7", "fold: c d"),
        BATCH("x: C _", "z: r s", "u: 3 _", "y: eel fox", "fold: c _"),
        BATCH("x: C _", "z: r _", "u: 3 _", "y: eel fox", "group: c d"),
    };
    catenc_batch *later = BATCH("x: _ C", "z: s r", "u: _ 4", "y: fox cat", "fold: d a");
    catenc_tally *tried = tally_of(features, NULL, good), *clean = tally_of(features, NULL, good);
    for (size_t i = 0; i < COUNT(bad); i++) {
        assert_fails(catenc_tally_add(tried, bad[i], 1, &last_error), CATENC_BAD_DATA, "row 1");
        assert_same_tally(tried, clean);
    }
    assert_ok(catenc_tally_add(tried, later, 1, &last_error));
    assert_ok(catenc_tally_add(clean, later, 1, &last_error));
    assert_same_tally(tried, clean);
    catenc_tally_free(clean);
    catenc_tally_free(tried);
}

TEST(going_back_to_a_savepoint_forgets_keys_classes_and_folds) {
    catenc_batch *first = BATCH("x: A B", "y: cat dog", "fold: a b");
    catenc_tally *tried = tally_of("target(x)", NULL, first);
    catenc_tally *clean = tally_of("target(x)", NULL, first);
    assert_ok(ce_savepoint_set(tried, &last_error));
    assert_ok(catenc_tally_add(tried, BATCH("x: A C", "y: eel cat", "fold: a c"), 1, &last_error));
    assert_ok(ce_savepoint_restore(tried, &last_error));
    assert_same_tally(tried, clean);
    catenc_tally_free(clean);
    catenc_tally_free(tried);
}

/* ---- The file ---- */

static catenc_tally *small_tally(void) {
    return tally_of("target(x, missing=nan), count(x, unit=u)", NULL,
                    BATCH("x: A _", "u: 1 2", "y: 0.5 2", "weight: 1 2", "fold: a b"));
}

TEST(a_tally_file_is_not_a_model_file) {
    char path[] = "tally-file-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);
    catenc_tally *tally = small_tally(), *loaded = NULL;
    assert_ok(catenc_tally_save(tally, path, &last_error));
    assert_ok(catenc_tally_load(path, &loaded, &last_error));
    assert_same_tally(loaded, tally);
    catenc_tally_free(loaded);

    catenc_model *wrong = NULL;
    assert_fails(catenc_model_load(path, &wrong, &last_error), CATENC_BAD_FILE, "holds a tally");
    fitted model = fitted_freeze(tally, 1, false);
    assert_ok(catenc_model_save(model.model, path, &last_error));
    assert_fails(catenc_tally_load(path, &loaded, &last_error), CATENC_BAD_FILE, "holds a model");
    assert_null(loaded);
    assert_int_equal(unlink(path), 0);
    fitted_free(&model);
    catenc_tally_free(tally);
}

TEST(every_cut_and_every_changed_byte_is_refused) {
    catenc_tally *tally = small_tally(), *loaded = NULL;
    void *saved = NULL;
    size_t size;
    assert_ok(catenc_tally_to_bytes(tally, &saved, &size, &last_error));
    unsigned char *bytes = saved;
    for (size_t position = 0; position < size; position++) {
        assert_fails(catenc_tally_from_bytes(bytes, position, &loaded, &last_error),
                     CATENC_BAD_FILE, "");
        bytes[position] ^= 1U << position % 8;
        assert_fails(catenc_tally_from_bytes(bytes, size, &loaded, &last_error), CATENC_BAD_FILE,
                     "");
        bytes[position] ^= 1U << position % 8;
    }
    catenc_bytes_free(saved);
    catenc_tally_free(tally);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_in_order_give_the_single_fit),
        cmocka_unit_test(scattered_parts_give_the_single_fit),
        cmocka_unit_test(parts_that_lack_classes_give_the_single_fit),
        cmocka_unit_test(whole_and_weighted_and_fractional_parts_merge_in_any_order),
        cmocka_unit_test(a_copy_merged_in_doubles_rows_but_not_units),
        cmocka_unit_test(parts_with_seeded_or_unlike_folds_have_no_training_values),
        cmocka_unit_test(empty_parts_leave_a_tally_as_it_was),
        cmocka_unit_test(other_features_or_options_are_refused_by_name),
        cmocka_unit_test(targets_that_do_not_go_together_are_refused),
        cmocka_unit_test(parts_may_not_add_up_past_a_limit),
        cmocka_unit_test(parts_may_add_up_to_the_limit_of_folds),
        cmocka_unit_test(a_failed_add_leaves_every_byte_of_the_tally),
        cmocka_unit_test(going_back_to_a_savepoint_forgets_keys_classes_and_folds),
        cmocka_unit_test(a_tally_file_is_not_a_model_file),
        cmocka_unit_test(every_cut_and_every_changed_byte_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
