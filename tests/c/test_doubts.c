/* Times and targets that cannot mean what they are taken for, as C callers hear of them. */
#include "catenc/history.h"
#include "support/fitted.h"

static void assert_warning(catenc_table *warnings, const char *column, const char *part) {
    assert_int_equal(catenc_table_rows(warnings), part != NULL);
    if (part) {
        assert_string_equal(text_at(warnings, 0, "column"), column);
        assert_contains(text_at(warnings, 0, "warning"), part);
    }
    catenc_table_free(warnings);
}

static void assert_times(const char *feature, const char *times, const char *part) {
    catenc_history *history;
    catenc_table *warnings;
    assert_ok(catenc_history_create(feature, "time=t", &history, &last_error));
    assert_ok(catenc_history_record(history, BATCH("k: a a a", times), 1, &last_error));
    assert_ok(catenc_history_report(history, CATENC_WARNINGS, &warnings, &last_error));
    assert_warning(warnings, "t", part);
    catenc_history_free(history);
}

TEST(times_warn_only_if_all_fit_a_doubt) {
    assert_times("count(k, window=7d)", "t: 20240229 20240101 20240301", "%Y%m%d");
    assert_times("count(k, window=7d)", "t: 20230229 20240101 20240301", NULL);
    assert_times("count(k, window=7d)", "t: 45352 45353 45400", "spreadsheet");
    assert_times("count(k, window=48s)", "t: 45352 45353 45400", NULL);
    assert_times("count(k, window=3m)", "t: 1969-01-10 1969-02-10 2023-03-10", "minutes");
    assert_times("count(k, window=3m)", "t: 2023-01-10 2023-02-10 2023-03-10T00:01", NULL);
}

static void assert_classes(const char *labels, const char *part) {
    fitted made = fit("target(k)", "", BATCH("k: a a a", labels));
    assert_warning(model_report(&made, CATENC_WARNINGS), "y", part);
    fitted_free(&made);
}

TEST(amounts_and_gaps_are_no_classes) {
    assert_classes("y: $12 $9 free", "amounts");
    assert_classes("y: $12 mug hat", NULL);
    assert_classes("y: M F NA", "missing value");
    assert_classes("y: Nan INF Tak", NULL);
}

static void assert_lone_labels(const char *options, double positive, double other) {
    const catenc_text key = {"a", 1};
    const double labels[] = {positive, other, positive, positive};
    catenc_history *history;
    double value;
    assert_ok(catenc_history_create("target(k, m=0)", options, &history, &last_error));
    for (size_t i = 0; i < COUNT(labels); i++)
        assert_ok(catenc_history_record_row(history, &key, (catenc_text){"1", 1}, labels[i],
                                            &last_error));
    assert_ok(catenc_history_encode_row(history, &key, (catenc_text){"2", 1}, &value, &last_error));
    assert_near(value, 0.75);
    catenc_history_free(history);
}

TEST(a_lone_label_can_be_the_positive_class) {
    assert_lone_labels("time=t, positive=1", 1, 0);
    assert_lone_labels("time=t, positive=true", 1, 0);
    assert_lone_labels("time=t, positive=Yes", 1, 0);
    assert_lone_labels("time=t, positive=fraud", 1, 0);
    assert_lone_labels("time=t, positive=+1", 1, -1);
    assert_lone_labels("time=t, positive=false", 0, 1);
    assert_lone_labels("time=t, positive=2", 2, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_warn_only_if_all_fit_a_doubt),
        cmocka_unit_test(amounts_and_gaps_are_no_classes),
        cmocka_unit_test(a_lone_label_can_be_the_positive_class),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
