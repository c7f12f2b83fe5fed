/* What the library does with memory. */
#include "base/platform.h"
#include "catenc/history.h"
#include "support/allocator.h"
#include "support/fitted.h"

TEST(a_row_allocates_nothing_whatever_its_keys) {
    enum { LONG_KEY = 100000 };
    char *long_key = memset(allocate(LONG_KEY, 1), 'k', LONG_KEY);
    size_t before = allocations;
    fitted model =
        fit("count(a), count(a*b), target(b, m=0), onehot(a, drop=first), hash(a*b, buckets=1, "
            "signed=false)",
            NULL, BATCH("a: 7 7 _", "b: a-key-too-long-to-be-inline true true", "y: 1 0 0"));
    assert_true(allocations > before);

    const catenc_text rows[][2] = {{{" 7.0", 4}, {"a-key-too-long-to-be-inline", 27}},
                                   {{NULL, 0}, {"TRUE", 4}},
                                   {{"new", 3}, {"", 0}},
                                   {{long_key, LONG_KEY}, {long_key, LONG_KEY}}};
    double values[COUNT(rows) * 5];
    before = allocations;
    for (size_t row = 0; row < COUNT(rows); row++)
        assert_ok(catenc_encoder_transform_row(model.encoder, rows[row],
                                               values + row * model.outputs, &last_error));
    assert_int_equal(allocations, before);
    assert_values(values, 2, 1, 1, 0, 1, 1, 1, 0, 1, 1, 0, 0, 1.0 / 3, 0, 1, 0, 0, 1.0 / 3, 0, 1);
    fitted_free(&model);
    free(long_key);
}

TEST(a_row_of_members_allocates_nothing) {
    fitted model = fit("count(words(a)), count(each(folded(a), sep=|))", NULL, BATCH("a: 7"));
    char text[8000];
    catenc_text row = {text, 0};
    for (int i = 0; i < 1000; i++)
        row.length += (size_t)snprintf(text + row.length, sizeof text - row.length, "%d|", i);
    double values[2];
    const size_t before = allocations;
    assert_ok(catenc_encoder_transform_row(model.encoder, &row, values, &last_error));
    assert_int_equal(allocations, before);
    assert_values(values, 1, 1);
    fitted_free(&model);
}

TEST(a_row_valued_by_its_spelling_allocates_nothing) {
    fitted model = fit("text(a, penalty=2)", NULL, BATCH("a: up down", "y: 1 0"));
    char text[1000];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = "UP "[i % 3];
    double value;
    const size_t before = allocations;
    assert_ok(catenc_encoder_transform_row(model.encoder, &(catenc_text){text, sizeof text - 1},
                                           &value, &last_error));
    assert_int_equal(allocations, before);
    assert_true(fabs(value - 0.75) < 1e-9);
    fitted_free(&model);
}

/* ---- Running out ---- */

enum { ROWS = 6, MOST_OUTPUTS = 32 };

typedef struct {
    const char *features;
    const char *options;
    const char *const *keys; /* the column x */
} scenario;

typedef struct {
    size_t failures;
    double training[ROWS * MOST_OUTPUTS];
    double served[ROWS * MOST_OUTPUTS];
    size_t model_size;
    size_t report_cells;
} outcome;

/* A call that runs out of memory must say so, and leave things so that it can be made again. */
#define PERSIST(result, call)                                                                      \
    do {                                                                                           \
        catenc_status status = (call);                                                             \
        if (status != CATENC_OK) {                                                                 \
            assert_fails(status, CATENC_NO_MEMORY, "out of memory");                               \
            (result)->failures++;                                                                  \
            assert_ok(call);                                                                       \
        }                                                                                          \
    } while (0)

static catenc_batch *make_batch(const scenario *plan, bool is_later, outcome *result) {
    static const char *const classes[][ROWS] = {{"a", "b", "a", "a", "b", "b"},
                                                {"c", "b", "a", "c", "a", "b"}};
    static const char *const folds[][ROWS] = {{"f", "g", "f", "g", "f", "g"},
                                              {"h", "g", "f", "h", "g", "f"}};
    static const double weights[ROWS] = {1, 2, 0.5, 1, 3, 200};
    static const int8_t indices[][ROWS] = {{0, 1, 1, 0, 0, 1}, {2, 1, 0, 2, 2, 0}};
    static const int64_t levels[] = {7, 8, 9};
    static const void *level_buffers[] = {NULL, levels};
    static const void *index_buffers[][2] = {{NULL, indices[0]}, {NULL, indices[1]}};
    static struct ArrowSchema level_schema = {.format = "l"};
    static struct ArrowArray level_array = {.length = 3, .n_buffers = 2, .buffers = level_buffers};
    static const struct ArrowSchema schema = {.format = "c", .dictionary = &level_schema};
    static const struct ArrowArray arrays[] = {
        {.length = ROWS, .n_buffers = 2, .buffers = index_buffers[0], .dictionary = &level_array},
        {.length = ROWS, .n_buffers = 2, .buffers = index_buffers[1], .dictionary = &level_array}};

    catenc_batch *batch = NULL;
    catenc_error *error = &last_error;
    PERSIST(result, catenc_batch_create(0, ROWS, &batch, error));
    PERSIST(result, catenc_batch_add_strings(batch, "x", plan->keys + is_later, error));
    PERSIST(result, catenc_batch_add_arrow(batch, "z", &schema, &arrays[is_later], error));
    PERSIST(result, catenc_batch_add_strings(batch, "y", classes[is_later], error));
    PERSIST(result, catenc_batch_add_strings(batch, "fold", folds[is_later], error));
    PERSIST(result, catenc_batch_assign(batch, CATENC_TARGET, "y", error));
    PERSIST(result, catenc_batch_assign(batch, CATENC_FOLD, "fold", error));
    if (is_later) {
        PERSIST(result, catenc_batch_add_doubles(batch, "w", weights, error));
        PERSIST(result, catenc_batch_assign(batch, CATENC_WEIGHT, "w", error));
    }
    return batch;
}

/* The later rows bring keys, a class, a fold and weights: once by an add, and once by a merge. */
static catenc_tally *make_tally(const scenario *plan, catenc_batch *first, catenc_batch *later,
                                outcome *result) {
    catenc_tally *tally = NULL, *copy = NULL, *loaded = NULL;
    catenc_error *error = &last_error;
    void *bytes = NULL;
    size_t size = 0;
    PERSIST(result, catenc_tally_create(plan->features, plan->options, &tally, error));
    PERSIST(result, catenc_tally_add(tally, first, 1, error));
    PERSIST(result, catenc_tally_copy(tally, &copy, error));
    PERSIST(result, catenc_tally_add(copy, later, 1, error));
    PERSIST(result, catenc_tally_to_bytes(copy, &bytes, &size, error));
    catenc_tally_free(copy);
    PERSIST(result, catenc_tally_from_bytes(bytes, size, &loaded, error));
    PERSIST(result, catenc_tally_copy(loaded, &copy, error));
    PERSIST(result, catenc_tally_merge(tally, copy, error));
    catenc_bytes_free(bytes);
    catenc_tally_free(loaded);
    catenc_tally_free(copy);
    return tally;
}

static void encode_rows(const catenc_model *model, const catenc_training *training,
                        const catenc_batch *rows, double *values, outcome *result) {
    catenc_encoder *encoder = NULL;
    catenc_table *table = NULL;
    catenc_error *error = &last_error;
    catenc_matrix matrix = {.row_stride = MOST_OUTPUTS, .column_stride = 1};
    matrix.values = values;
    assert_true(catenc_model_output_count(model) <= MOST_OUTPUTS);
    PERSIST(result, catenc_encoder_create(model, &encoder, error));
    if (training)
        PERSIST(result,
                catenc_encoder_transform_training(encoder, training, rows, 1, &matrix, error));
    else
        PERSIST(result, catenc_encoder_transform(encoder, rows, 1, &matrix, error));
    for (catenc_topic topic = CATENC_WARNINGS; topic <= CATENC_COUNTERS; topic++) {
        PERSIST(result, catenc_encoder_report(encoder, topic, &table, error));
        result->report_cells += catenc_table_rows(table) * catenc_table_columns(table);
        catenc_table_free(table);
    }
    catenc_encoder_free(encoder);
}

static void read_reports(const catenc_model *model, outcome *result) {
    catenc_table *table = NULL;
    for (catenc_topic topic = CATENC_OUTPUTS; topic <= CATENC_WARNINGS; topic++) {
        PERSIST(result, catenc_model_report(model, topic, &table, &last_error));
        result->report_cells += catenc_table_rows(table) * catenc_table_columns(table);
        catenc_table_free(table);
    }
    PERSIST(result, catenc_model_categories(model, "x", &table, &last_error));
    result->report_cells += catenc_table_rows(table) * catenc_table_columns(table);
    catenc_table_free(table);
}

static void audit_rows(const catenc_model *model, const catenc_batch *rows, outcome *result) {
    catenc_audit *audit = NULL;
    catenc_table *shares = NULL, *findings = NULL;
    PERSIST(result, catenc_audit_create(model, &audit, &last_error));
    PERSIST(result, catenc_audit_add(audit, rows, &last_error));
    PERSIST(result, catenc_audit_report(audit, 0.5, &shares, &findings, &last_error));
    result->report_cells += catenc_table_rows(shares) + catenc_table_rows(findings);
    catenc_table_free(shares);
    catenc_table_free(findings);
    catenc_audit_free(audit);
}

static outcome play_history(const scenario *plan) {
    static const char *const times[][ROWS] = {{"3", "1", "2.5", "2", "9", "4"},
                                              {"9", "12", "10", "30", "11", "11"}};
    static const double labels[ROWS] = {1, 0, 2, 0.5, 1, 7};
    outcome result = {0};
    catenc_error *error = &last_error;
    catenc_history *history = NULL, *loaded = NULL;
    catenc_batch *batches[2];
    for (size_t i = 0; i < 2; i++) {
        batches[i] = make_batch(plan, false, &result);
        PERSIST(&result, catenc_batch_add_strings(batches[i], "t", times[i], error));
        PERSIST(&result, catenc_batch_add_strings(batches[i], "known", times[1], error));
        PERSIST(&result, catenc_batch_add_doubles(batches[i], "label", labels, error));
        PERSIST(&result, catenc_batch_assign(batches[i], CATENC_TARGET, "label", error));
    }
    catenc_matrix matrix = {
        .values = result.training, .row_stride = MOST_OUTPUTS, .column_stride = 1};
    void *bytes = NULL;
    PERSIST(&result, catenc_history_create(plan->features, plan->options, &history, error));
    PERSIST(&result, catenc_history_record(history, batches[0], 1, error));
    PERSIST(&result, catenc_history_record_labels(history, batches[0], 1, error));
    PERSIST(&result, catenc_history_encode(history, batches[1], 1, &matrix, error));
    PERSIST(&result, catenc_history_to_bytes(history, &bytes, &result.model_size, error));
    PERSIST(&result, catenc_history_from_bytes(bytes, result.model_size, &loaded, error));
    matrix.values = result.served;
    PERSIST(&result, catenc_history_replay(loaded, batches[1], 1, &matrix, error));
    const catenc_text keys[] = {{"A", 1}, {"7", 1}};
    size_t before = allocations;
    assert_ok(catenc_history_encode_row(loaded, keys, (catenc_text){"31.5", 4}, result.served + 8,
                                        error));
    assert_int_equal(allocations, before);
    catenc_bytes_free(bytes);
    catenc_history_free(history);
    catenc_history_free(loaded);
    catenc_batch_free(batches[0]);
    catenc_batch_free(batches[1]);
    return result;
}

static outcome play_survey(const scenario *plan) {
    outcome result = {0};
    catenc_batch *batch = make_batch(plan, true, &result);
    catenc_survey *survey = NULL;
    catenc_table *choices = NULL;
    PERSIST(&result, catenc_survey_create(NULL, plan->options, &survey, &last_error));
    if (catenc_survey_add(survey, batch, &last_error) != CATENC_OK) {
        result.failures++;
        catenc_survey_free(survey);
        assert_ok(catenc_survey_create(NULL, plan->options, &survey, &last_error));
        assert_ok(catenc_survey_add(survey, batch, &last_error));
    }
    PERSIST(&result, catenc_survey_choose(survey, &choices, &last_error));
    result.report_cells = catenc_table_rows(choices);
    catenc_table_free(choices);
    catenc_survey_free(survey);
    catenc_batch_free(batch);
    return result;
}

static outcome play(const scenario *plan) {
    if (strcmp(plan->features, "auto") == 0)
        return play_survey(plan);
    if (strstr(plan->features, "window="))
        return play_history(plan);
    outcome result = {0};
    catenc_error *error = &last_error;
    catenc_batch *first = make_batch(plan, false, &result);
    catenc_batch *later = make_batch(plan, true, &result);
    catenc_tally *tally = make_tally(plan, first, later, &result);
    catenc_model *model = NULL, *loaded = NULL;
    catenc_training *training = NULL;
    void *bytes = NULL;
    PERSIST(&result, catenc_tally_freeze(tally, 1, &model, &training, error));
    encode_rows(model, training, later, result.training, &result);
    PERSIST(&result, catenc_model_to_bytes(model, &bytes, &result.model_size, error));
    PERSIST(&result, catenc_model_from_bytes(bytes, result.model_size, &loaded, error));
    encode_rows(loaded, NULL, first, result.served, &result);
    read_reports(loaded, &result);
    audit_rows(loaded, first, &result);
    catenc_bytes_free(bytes);
    catenc_model_free(loaded);
    catenc_model_free(model);
    catenc_training_free(training);
    catenc_tally_free(tally);
    catenc_batch_free(later);
    catenc_batch_free(first);
    return result;
}

/* Returns how many refusals made a call fail. The library may find another way round the rest. */
static size_t refuse_each_allocation(const scenario *plan, size_t *count) {
    drop_kept_pages();
    size_t blocks = live_blocks;
    size_t bytes = mapped_bytes;
    allocations = 0;
    outcome expected = play(plan);
    *count = allocations;
    assert_true(*count > 0 && expected.failures == 0);
    size_t failures = 0;
    for (size_t number = 1; number <= *count; number++) {
        drop_kept_pages();
        allocations = 0;
        refused_allocation = number;
        outcome actual = play(plan);
        refused_allocation = 0;
        failures += actual.failures;
        actual.failures = 0;
        assert_memory_equal(&actual, &expected, sizeof actual);
        drop_kept_pages();
        assert_int_equal(live_blocks, blocks);
        assert_int_equal(mapped_bytes, bytes);
    }
    return failures;
}

TEST(any_allocation_may_fail) {
    static const char *const keys[] = {"A", "a-key-too-long-to-be-inline", NULL, "A", "B", "C",
                                       "D"};
    static const char *const features[] = {
        "target(x, min_count=3, unknown=rare, missing=nan), hash(x*z, buckets=2)",
        "count(x), target(words(x)), hash(words(x), buckets=2), count(prefix(z, 1))",
        "onehot(x*z, max_categories=3), count(x, unit=z), count(z, exclude_self=true)",
        "label(x, order=random), label(x, order=count, name=\"a b\"), label(z, order=[9, 8, 7])",
        "onehot(z, name=o), count(x, name=o_7)",
        "std(x, of=z), min(x, of=z, min_count=3), target(x, of=z), median(x, of=z)",
        "quantile(x, of=z, q=0.2, min_count=3), sum(x*z, of=z)",
        "affinity(x*z, rank=2, of=z)",
        "text(x), text(z, unknown=prior)",
        "auto",
        "count(x, dropout=0.5), target(x*z)",
        "count(x*bin(bin(z, [8]), [0]))",
        "target(x*bin(z, [8]), window=5)",
        "target(x*z, window=5), count(x, unit=z), frequency(z, delay=1)",
        "std(x, of=z), frequency(x, unit=z, window=5), target(z, window=9) # as a stream",
    };
    for (size_t i = 0, count; i < COUNT(features); i++) {
        const char *options = strstr(features[i], "stream")
                                  ? "time=t, label_time=known, id=t, late=drop, unlabelled=0"
                              : strstr(features[i], "window=") ? "time=t, label_time=known"
                                                               : "seed=1";
        size_t failures = refuse_each_allocation(&(scenario){features[i], options, keys}, &count);
        assert_int_equal(failures, count);
    }
}

TEST(any_mapping_may_fail) {
    enum { KEY = 750000 };
    char *text = memset(allocate(KEY + 3, 1), 'k', KEY + 2);
    const char *keys[] = {text, text + 1, "A", "A", "B", "C", text + 2};
    smallest_counted = 1 << 20;
    size_t count;
    assert_true(refuse_each_allocation(&(scenario){"target(x)", NULL, keys}, &count) > 0);
    smallest_counted = 0;
#ifdef HAS_HUGE_PAGES
    assert_true(remappings > 0);
#endif
    free(text);
}

TEST(trimming_gives_back_every_kept_page_and_no_other) {
    enum { SIZE = 8 << 20 };
    catenc_trim_memory();
    char *live = memset(catenc_bytes_create(SIZE), 'k', SIZE);
    const size_t before = mapped_bytes;
    catenc_bytes_free(memset(catenc_bytes_create(SIZE), 0, SIZE));
    const size_t kept = mapped_bytes - before;
#ifdef HAS_HUGE_PAGES
    assert_true(kept >= SIZE);
#endif
    assert_int_equal(catenc_trim_memory(), kept);
    assert_int_equal(mapped_bytes, before);
    assert_int_equal(catenc_trim_memory(), 0);
    assert_true(live[0] == 'k' && memcmp(live, live + 1, SIZE - 1) == 0);
    catenc_bytes_free(live);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_allocates_nothing_whatever_its_keys),
        cmocka_unit_test(a_row_of_members_allocates_nothing),
        cmocka_unit_test(a_row_valued_by_its_spelling_allocates_nothing),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(any_mapping_may_fail),
        cmocka_unit_test(trimming_gives_back_every_kept_page_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
