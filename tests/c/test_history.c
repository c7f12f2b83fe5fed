/* A history from C: replay against a naive loop, serving against replay, and the exact sums. */
#include "base/ticks.h"
#include "catenc/history.h"
#include "history/fixed.h"
#include "support/fitted.h"
#include "support/random.h"

#define FEATURES                                                                                   \
    "count(k, window=40, delay=3), target(k, window=25, m=0), count(k*j, unit=j), frequency(j, "   \
    "window=9, unit=k)"

enum { OUTPUTS = 4, WORD = 24 };

typedef struct {
    size_t rows;
    double *k, *j, *t, *y;
} stream;

/* Keys come and go, so that some are always expiring. */
static stream stream_of(size_t rows) {
    stream made = {rows, allocate(4 * rows, sizeof(double)), NULL, NULL, NULL};
    made.j = made.k + rows, made.t = made.j + rows, made.y = made.t + rows;
    uint64_t seed = rows;
    for (size_t row = 0, now = 0; row < rows; row++, now += random_below(&seed, 3)) {
        made.k[row] = (double)(now + random_below(&seed, 6) * 7 - now % 7);
        made.j[row] = (double)random_below(&seed, 3);
        made.t[row] = (double)now;
        made.y[row] = (double)random_below(&seed, 1000) / 8;
    }
    return made;
}

static catenc_history *history_of(const char *features) {
    catenc_history *history;
    assert_ok(catenc_history_create(features, "time=t", &history, &last_error));
    return history;
}

static double *replay(const stream *events, const char *features, int threads) {
    catenc_history *history = history_of(features);
    catenc_batch *batch;
    const char *const names[] = {"k", "j", "t", "y"};
    assert_ok(catenc_batch_create(0, (int64_t)events->rows, &batch, &last_error));
    for (size_t i = 0; i < COUNT(names); i++)
        assert_ok(
            catenc_batch_add_doubles(batch, names[i], events->k + i * events->rows, &last_error));
    assert_ok(catenc_batch_assign(batch, CATENC_TARGET, "y", &last_error));
    double *values = allocate(events->rows * OUTPUTS, sizeof *values);
    catenc_matrix matrix = {.values = values, .row_stride = OUTPUTS, .column_stride = 1};
    assert_ok(catenc_history_replay(history, batch, threads, &matrix, &last_error));
    catenc_batch_free(batch);
    catenc_history_free(history);
    return values;
}

TEST(replay_equals_a_naive_loop) {
    stream events = stream_of(1500);
    double *values = replay(&events, FEATURES, 1);
    for (size_t row = 0; row < events.rows; row++) {
        double count = 0, n = 0, s = 0, all_n = 0, all_s = 0;
        for (size_t other = 0; other < events.rows; other++) {
            double age = events.t[row] - events.t[other];
            bool is_same = events.k[other] == events.k[row];
            bool is_labelled = age > 0 && age <= 25;
            count += is_same && age > 3 && age <= 43;
            n += is_same && is_labelled, s += is_same && is_labelled ? events.y[other] : 0;
            all_n += is_labelled, all_s += is_labelled ? events.y[other] : 0;
        }
        assert_values(values + row * OUTPUTS, count, n > 0 ? s / n : all_s / all_n);
    }
    free(values);
    free(events.k);
}

static catenc_text spell(double number, char *room) {
    return (catenc_text){room, (size_t)snprintf(room, WORD, "%.0f", number)};
}

static catenc_history *reload(catenc_history *history) {
    void *bytes;
    size_t size;
    assert_ok(catenc_history_to_bytes(history, &bytes, &size, &last_error));
    catenc_history_free(history);
    assert_fails(catenc_history_from_bytes(bytes, size - 1, &history, &last_error), CATENC_BAD_FILE,
                 "cut short");
    assert_ok(catenc_history_from_bytes(bytes, size, &history, &last_error));
    catenc_bytes_free(bytes);
    return history;
}

TEST(serving_a_long_stream_equals_replay) {
    stream events = stream_of(40000);
    double *values = replay(&events, FEATURES, 2);
    catenc_history *history = history_of(FEATURES);
    for (size_t row = 0; row < events.rows; row++) {
        char room[3][WORD];
        catenc_text keys[] = {spell(events.k[row], room[0]), spell(events.j[row], room[1])};
        catenc_text time = spell(events.t[row], room[2]);
        double served[OUTPUTS];
        assert_ok(catenc_history_encode_row(history, keys, time, served, &last_error));
        assert_true(same_bits(served, values + row * OUTPUTS, OUTPUTS));
        assert_ok(catenc_history_record_row(history, keys, time, events.y[row], &last_error));
        history = row % 17000 == 5 ? reload(history) : history;
    }
    catenc_history_free(history);
    free(values);
    free(events.k);
}

TEST(threads_that_share_one_feature_change_nothing) {
    stream events = stream_of(140000);
    double *alone = replay(&events, "target(k, window=500)", 1);
    double *shared = replay(&events, "target(k, window=500)", 2);
    assert_true(same_bits(alone, shared, events.rows * OUTPUTS));
    free(alone);
    free(shared);
    free(events.k);
}

/* Runs of times are read apart. Here the only fall lies between two runs, and the only fraction
 * is in the last. */
TEST(times_are_ordered_and_exact_across_runs) {
    enum { HALF = 1 << 14, ROWS = 2 * HALF };
    stream events = stream_of(ROWS);
    for (size_t row = 0; row < ROWS; row++)
        events.k[row] = 1, events.t[row] = (double)((row + HALF) % ROWS);
    events.t[ROWS - 1] += 0.5;
    double *values = replay(&events, "count(k, window=0.5, name=near), count(k)", 2);
    for (size_t row = 0; row < ROWS; row++)
        assert_values(values + row * OUTPUTS, row == 0, floor(events.t[row]));
    free(values);
    free(events.k);
}

TEST(held_rows_block_other_calls_until_discarded) {
    catenc_history *history = history_of("count(k)");
    double value;
    catenc_matrix matrix = {.values = &value};
    assert_ok(
        catenc_history_hold(history, BATCH("k: A", "t: 1"), CATENC_TO_RECORD, 1, &last_error));
    assert_fails(catenc_history_encode(history, BATCH("k: A", "t: 2"), 1, &matrix, &last_error),
                 CATENC_BAD_USAGE, "holds rows");
    catenc_history_discard(history);
    assert_fails(catenc_history_encode(history, BATCH("k: A A", "t: 2 2"), 1, &matrix, &last_error),
                 CATENC_BAD_USAGE, "stride");
    assert_ok(catenc_history_encode(history, BATCH("k: A", "t: 2"), 1, &matrix, &last_error));
    assert_values(&value, 0);
    catenc_history_free(history);
}

TEST(fixed_sums_round_as_one_addition_does) {
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        double a = ldexp(random_uniform(&seed) - 0.5, (int)random_below(&seed, 150) - 50);
        double b = ldexp(random_uniform(&seed) - 0.5, (int)random_below(&seed, 150) - 50);
        fixed sum = fixed_of(a);
        fixed_add(&sum, fixed_of(b));
        assert_true(fixed_value(sum) == a + b);
        fixed_add(&sum, fixed_of(-b));
        assert_true(fixed_value(sum) == a);
    }
}

TEST(times_are_read_exactly) {
    static const char *const read[][2] = {{"1970-01-01", "0"},
                                          {"2024-02-29T23:59:60Z", "1709251200"},
                                          {"1969-12-31 23:59:59.000000001", "-0.999999999"},
                                          {"2000-03-01T05:30+05:30", "951868800"},
                                          {"20000301T000000,5-01", "951872400.5"},
                                          {"0001-01-01T24:00", "-62135510400"},
                                          {"-1.25e2", "-125"},
                                          {".5", "0.5"},
                                          {"1e-30", "0"},
                                          {"0e9999", "0"},
                                          {"18446744073709551615.", "18446744073709551615"}};
    static const char *const refused[] = {"",
                                          ".",
                                          "1e20",
                                          "1e",
                                          "nan",
                                          "1900-02-29",
                                          "2024-00-10",
                                          "2024-01-01T",
                                          "2024-01-01T24:01",
                                          "2024-01-01T10:00+5",
                                          "2024-01-01 10:00 CET"};
    int128 ticks;
    char text[INSTANT_TEXT];
    for (size_t i = 0; i < COUNT(read); i++) {
        size_t length = strlen(read[i][0]);
        assert_true(ce_parse_instant(read[i][0], length, &ticks) ||
                    ce_parse_ticks(read[i][0], length, &ticks));
        ce_format_ticks(ticks, text);
        assert_string_equal(text, read[i][1]);
    }
    for (size_t i = 0; i < COUNT(refused); i++)
        assert_false(ce_parse_instant(refused[i], strlen(refused[i]), &ticks) ||
                     ce_parse_ticks(refused[i], strlen(refused[i]), &ticks));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replay_equals_a_naive_loop),
        cmocka_unit_test(serving_a_long_stream_equals_replay),
        cmocka_unit_test(threads_that_share_one_feature_change_nothing),
        cmocka_unit_test(times_are_ordered_and_exact_across_runs),
        cmocka_unit_test(held_rows_block_other_calls_until_discarded),
        cmocka_unit_test(fixed_sums_round_as_one_addition_does),
        cmocka_unit_test(times_are_read_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
