/* A replay of statistics over the log, against the stream and against a naive loop. */
#include "catenc/history.h"
#include "history/log/expiry.h"
#include "support/fitted.h"
#include "support/random.h"

#define FEATURES                                                                                   \
    "sum(k, of=x, window=[3, 40]), max(k, of=x, window=[3, 40]), count(k, window=3), mean(k, "     \
    "of=x, window=40, delay=2), min(k, of=x, window=6.5, unknown=-1), std(k, of=x, window=9), "    \
    "last(k, of=x, window=5, missing=7), since(k, window=20, delay=1), sum(k, of=x), min(k*j, "    \
    "of=x), last(j, of=x, delay=3), since(k*j), max(j, of=t, window=11), min(j, of=t, "            \
    "window=11), "                                                                                 \
    "sum(k, of=x, window=1, delay=2)"

enum { OUTPUTS = 17 };
typedef enum { CENTS, WIDE, TINY, AMOUNT_SORTS } amount_sort;

typedef struct {
    size_t rows;
    double *k, *j, *x, *t;
} table;

static double amount_of(amount_sort sort, uint64_t *seed) {
    const double cents = ((double)random_below(seed, 20000) - 5000) / 100;
    const size_t chance = random_below(seed, 8);
    return chance == 0    ? NAN
           : chance == 1  ? 0
           : sort == WIDE ? ldexp(cents, (int)random_below(seed, 120) - 40)
           : sort == TINY ? ldexp(cents, -60)
                          : cents;
}

/* Half of the rows have a few keys, one of them missing. */
static table table_of(size_t rows, amount_sort sort, double step) {
    table made = {rows, allocate(4 * rows, sizeof(double)), NULL, NULL, NULL};
    made.j = made.k + rows, made.x = made.j + rows, made.t = made.x + rows;
    uint64_t seed = rows + sort;
    for (size_t row = 0, now = 0; row < rows; row++, now += random_below(&seed, 4) == 0) {
        const size_t number = random_below(&seed, random_below(&seed, 2) ? 4 : rows);
        made.k[row] = number == 3 ? NAN : (double)number;
        made.j[row] = (double)random_below(&seed, 3);
        made.x[row] = amount_of(sort, &seed);
        made.t[row] = (double)now * step;
    }
    return made;
}

static catenc_history *history_of(const char *features, const char *options) {
    catenc_history *history;
    assert_ok(catenc_history_create(features, options, &history, &last_error));
    return history;
}

static void replay(catenc_history *history, const table *events, size_t first, size_t end,
                   double *values) {
    const char *const names[] = {"k", "j", "x", "t"};
    catenc_batch *batch;
    assert_ok(catenc_batch_create(0, (int64_t)(end - first), &batch, &last_error));
    for (size_t i = 0; i < COUNT(names); i++)
        assert_ok(catenc_batch_add_doubles(batch, names[i], events->k + i * events->rows + first,
                                           &last_error));
    catenc_matrix matrix = {.row_stride = OUTPUTS, .column_stride = 1};
    matrix.values = values + first * OUTPUTS;
    assert_ok(catenc_history_replay(history, batch, 2, &matrix, &last_error));
    catenc_batch_free(batch);
}

/* The first table is long, so that the later ones meet dropped events, and many idle keys. */
static void check_forms_agree(table events, const char *features, size_t later_rows) {
    catenc_history *by_log = history_of(features, "time=t");
    catenc_history *by_stream = history_of(features, "time=t, arrival_time=t");
    double *actual = allocate(2 * events.rows * OUTPUTS, sizeof *actual);
    double *expected = actual + events.rows * OUTPUTS;
    for (size_t first = 0, end = events.rows - 3 * later_rows; first < events.rows;
         first = end, end += later_rows) {
        replay(by_log, &events, first, end, actual);
        replay(by_stream, &events, first, end, expected);
        assert_true(!by_log->stream && by_stream->stream);
        assert_ok(ce_log_sweep(by_log, true, &last_error));
    }
    assert_true(same_bits(actual, expected, events.rows * OUTPUTS));
    for (size_t i = 0; i < catenc_history_output_count(by_log); i++) {
        assert_int_equal(by_log->windows[i].unseen, by_stream->windows[i].unseen);
        assert_int_equal(by_log->windows[i].missing, by_stream->windows[i].missing);
    }
    catenc_history_free(by_log);
    catenc_history_free(by_stream);
    free(actual);
    free(events.k);
}

TEST(the_log_gives_the_bits_of_the_stream) {
    for (amount_sort sort = CENTS; sort < AMOUNT_SORTS; sort++) {
        check_forms_agree(table_of(sort == CENTS ? 7000 : 900, sort, 1), FEATURES, 50);
        check_forms_agree(table_of(900, sort, 0.75), FEATURES, 100);
    }
}

TEST(a_table_may_be_in_any_order) {
    table events = table_of(600, CENTS, 1);
    for (size_t row = 0; row < events.rows; row++)
        events.t[row] = (double)(row * 37 % 101);
    check_forms_agree(events, FEATURES, 0);
}

TEST(times_may_span_the_whole_clock) {
    check_forms_agree(table_of(900, CENTS, 0x1p54), "max(k, of=x, window=5e17)", 0);
    check_forms_agree(table_of(900, CENTS, 0x1p54), "sum(k, of=x, window=1e18, delay=1e18)", 0);
}

TEST(threads_give_the_values_of_a_naive_loop) {
    table events = table_of(70000, CENTS, 1);
    double *values = allocate(events.rows * OUTPUTS, sizeof *values);
    catenc_history *history =
        history_of("sum(k, of=x, window=4), max(k, of=x, window=4)", "time=t");
    replay(history, &events, 0, events.rows, values);
    for (size_t row = 0; row < events.rows; row++) {
        double sum = 0, greatest = NAN;
        for (size_t other = row; other-- > 0 && events.t[row] - events.t[other] <= 4;)
            if (same_bits(events.k + other, events.k + row, 1) && !isnan(events.x[other]) &&
                events.t[other] < events.t[row])
                sum += events.x[other], greatest = fmax(greatest, events.x[other]);
        assert_values(values + row * OUTPUTS, sum, greatest);
    }
    catenc_history_free(history);
    free(values);
    free(events.k);
}

/* No event has the key B, and its label has left the window, so only its changes hold on to it. */
TEST(a_sweep_keeps_a_key_whose_label_an_earlier_question_would_see) {
    catenc_history *history =
        history_of("target(k, window=5, m=0), count(k, window=100)", "time=t, label_time=known");
    assert_ok(catenc_history_record(history, BATCH("k: A A", "t: 1 20", "y: 0 0", "known: 1 20"), 1,
                                    &last_error));
    assert_ok(catenc_history_record_labels(history, BATCH("k: B", "t: 1", "y: 1", "known: 2"), 1,
                                           &last_error));
    assert_ok(ce_log_sweep(history, true, &last_error));
    double values[2];
    const catenc_matrix matrix = {.values = values, .row_stride = 2, .column_stride = 1};
    assert_ok(catenc_history_encode(history, BATCH("k: B", "t: 4"), 1, &matrix, &last_error));
    assert_values(values, 1, 0);
    catenc_history_free(history);
    release_batches(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_log_gives_the_bits_of_the_stream),
        cmocka_unit_test(a_table_may_be_in_any_order),
        cmocka_unit_test(times_may_span_the_whole_clock),
        cmocka_unit_test(threads_give_the_values_of_a_naive_loop),
        cmocka_unit_test(a_sweep_keeps_a_key_whose_label_an_earlier_question_would_see),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
