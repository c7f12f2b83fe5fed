/* Worked examples of a history whose state is copied, swept or asked about a tie. */
#include "catenc/history.h"
#include "support/fitted.h"

enum { ROWS = 128 * 1024 }; /* the fewest questions that two threads share */

static catenc_history *recorded(const char *features, const char *options, catenc_batch *events) {
    catenc_history *history;
    assert_ok(catenc_history_create(features, options, &history, &last_error));
    assert_ok(catenc_history_record(history, events, 1, &last_error));
    return history;
}

static const double *ask(catenc_history *history, const catenc_batch *questions, int threads) {
    static double values[ROWS];
    const catenc_matrix matrix = {.values = values, .row_stride = 1, .column_stride = 1};
    assert_ok(catenc_history_encode(history, questions, threads, &matrix, &last_error));
    return values;
}

/* The first question moves the window, so that the threads copy one that holds events. */
TEST(every_thread_starts_from_the_pools_sum) {
    static double keys[ROWS], times[ROWS];
    catenc_history *history = recorded("target(k, m=1, window=50)", "time=t",
                                       BATCH("k: 0 1 1 1", "t: 1 2 3 4", "y: 1 1 1 0"));
    assert_values(ask(history, BATCH("k: 0", "t: 9"), 1), 0.875);
    for (size_t row = 0; row < ROWS; row++)
        times[row] = 9;
    catenc_batch *questions;
    assert_ok(catenc_batch_create(0, ROWS, &questions, &last_error));
    assert_ok(catenc_batch_add_doubles(questions, "k", keys, &last_error));
    assert_ok(catenc_batch_add_doubles(questions, "t", times, &last_error));
    const double *values = ask(history, questions, 2);
    for (size_t row = 0; row < ROWS; row++)
        assert_near(values[row], 0.875);
    catenc_batch_free(questions);
    catenc_history_free(history);
}

/* Saving drops the key `gone`, so A takes its id and B takes that of A. */
TEST(a_late_label_stays_with_its_key_when_ids_change) {
    catenc_history *history =
        recorded("target(k, m=0, window=20)", "time=t, label_time=known, unlabelled=0",
                 BATCH("k: gone A B", "t: 1 100 105", "y: 0 1 0", "known: 1 102 105"));
    void *bytes;
    size_t size;
    assert_ok(catenc_history_to_bytes(history, &bytes, &size, &last_error));
    catenc_bytes_free(bytes);
    assert_values(ask(history, BATCH("k: A A B A", "t: 101 106 106 121"), 1), 0, 1, 0, 0);
    catenc_history_free(history);
}

TEST(a_cutoff_sees_no_unit_of_its_own_time) {
    catenc_history *history = recorded("count(k, unit=u, window=20)", "time=t, ties=arrival, id=e",
                                       BATCH("k: A A", "u: p q", "t: 1 5", "e: 1 2"));
    assert_values(ask(history, BATCH("k: A", "t: 5"), 1), 2);
    assert_ok(catenc_history_hold(history, BATCH("k: A", "u: r", "t: 6", "e: 3"),
                                  CATENC_TO_RECORD_AND_ASK, 1, &last_error));
    assert_ok(
        catenc_history_hold(history, BATCH("k: A A A", "t: 5 6 7"), CATENC_TO_ASK, 1, &last_error));
    double counts[3];
    const catenc_matrix matrix = {.values = counts, .row_stride = 1, .column_stride = 1};
    assert_ok(catenc_history_replay_at(history, 1, &matrix, &last_error));
    assert_values(counts, 1, 2, 3);
    catenc_history_free(history);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_thread_starts_from_the_pools_sum),
        cmocka_unit_test(a_late_label_stays_with_its_key_when_ids_change),
        cmocka_unit_test(a_cutoff_sees_no_unit_of_its_own_time),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
