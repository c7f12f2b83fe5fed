/* Events that come late, twice and in bursts, from C; and the structures that hold them. */
#include "history/stream/stream.h"
#include "support/fitted.h"
#include "support/random.h"

#define FEATURES                                                                                   \
    "count(k, window=30), sum(k, of=x, window=30), max(k, of=x, window=30), since(k), "            \
    "std(k, of=x, window=12, delay=2), last(k*j, of=x), frequency(k, unit=j, window=20), "         \
    "target(j, window=40)"
#define OPTIONS "time=t, lateness=6, late=drop, ties=arrival, id=id, unlabelled=0, arrival_time=at"

enum { ROWS = 3000, OUTPUTS = 8, K = 0, J, ID, X, T, AT, Y, COLUMNS };
static const char *const names[COLUMNS] = {"k", "j", "id", "x", "t", "at", "y"};
static double table[COLUMNS][ROWS];

static int make_table(void **state) {
    (void)state;
    uint64_t seed = 5;
    for (size_t row = 0, now = 100; row < ROWS; row++, now += random_below(&seed, 3) / 2) {
        const size_t first = row > 9 && random_below(&seed, 20) == 0 ? row - 1 - row % 9 : row;
        table[K][row] = (double)(now - now % 16 + random_below(&seed, 4));
        table[J][row] = (double)random_below(&seed, 5);
        table[ID][row] = (double)row;
        table[X][row] = row % 7 == 3 ? NAN : (double)random_below(&seed, 999) / 8 - 9;
        table[T][row] = (double)(now - (random_below(&seed, 6) == 0) * random_below(&seed, 10));
        table[Y][row] = (double)random_below(&seed, 2);
        for (size_t i = 0; i < COLUMNS; i++)
            table[i][row] = table[i][first];
        table[AT][row] = (double)now;
    }
    return 0;
}

static catenc_history *history_of(const char *features, const char *options) {
    catenc_history *history;
    assert_ok(catenc_history_create(features, options, &history, &last_error));
    return history;
}

static catenc_status serve(catenc_history *history, size_t row, double *values) {
    char digits[COLUMNS][NUMBER_TEXT];
    catenc_text texts[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++)
        texts[i] = (catenc_text){digits[i], ce_format_double(table[i][row], digits[i])};
    return catenc_history_serve(history, texts, texts[T], table[Y][row], values, &last_error);
}

static catenc_status replay(catenc_history *history, size_t first, size_t count, double *values) {
    catenc_batch *batch;
    assert_ok(catenc_batch_create((int64_t)first, (int64_t)count, &batch, &last_error));
    for (size_t i = 0; i < COLUMNS; i++)
        assert_ok(catenc_batch_add_doubles(batch, names[i], table[i] + first, &last_error));
    assert_ok(catenc_batch_assign(batch, CATENC_TARGET, "y", &last_error));
    catenc_matrix matrix = {.row_stride = OUTPUTS, .column_stride = 1};
    matrix.values = values;
    const catenc_status status = catenc_history_replay(history, batch, 2, &matrix, &last_error);
    catenc_batch_free(batch);
    return status;
}

static catenc_text bytes_of(catenc_history *history) {
    void *bytes;
    size_t size;
    assert_ok(catenc_history_to_bytes(history, &bytes, &size, &last_error));
    return (catenc_text){bytes, size};
}

static void check_against_a_loop(const double *values) {
    static bool is_recorded[ROWS];
    double newest = 0;
    for (size_t row = 0; row < ROWS; row++) {
        const double now = table[T][row];
        double count = 0, sum = 0, most = NAN, since = NAN;
        bool is_repeat = false;
        for (size_t other = 0; other < row; other++) {
            is_repeat |= is_recorded[other] && table[ID][other] == table[ID][row];
            if (!is_recorded[other] || table[ID][other] == table[ID][row] ||
                table[K][other] != table[K][row] || table[T][other] > now)
                continue;
            since = fmin(since, now - table[T][other]);
            if (table[T][other] < now - 30)
                continue;
            count++;
            sum += isnan(table[X][other]) ? 0 : table[X][other];
            most = fmax(most, table[X][other]);
        }
        is_recorded[row] = !is_repeat && now >= newest - 6;
        if (now >= newest - 6)
            assert_values(values + row * OUTPUTS, count, sum, most, since);
        newest = is_recorded[row] ? fmax(newest, now) : newest;
    }
}

TEST(serving_with_restarts_equals_a_replay_and_a_loop) {
    static double served[ROWS * OUTPUTS], replayed[ROWS * OUTPUTS];
    catenc_history *whole = history_of(FEATURES, OPTIONS), *service = history_of(FEATURES, OPTIONS);
    assert_ok(replay(whole, 0, ROWS, replayed));
    for (size_t row = 0; row < ROWS; row++) {
        assert_ok(serve(service, row, served + row * OUTPUTS));
        if (row % 211 != 0)
            continue;
        catenc_history_set_position(service, (int64_t)row);
        const catenc_text saved = bytes_of(service);
        catenc_history_free(service);
        assert_ok(catenc_history_from_bytes(saved.data, saved.length, &service, &last_error));
        assert_int_equal(catenc_history_position(service), row);
        catenc_bytes_free((void *)saved.data);
    }
    assert_true(same_bits(served, replayed, COUNT(served)));
    assert_true(service->progress.late > 0 && service->progress.repeated > 0);
    check_against_a_loop(served);
    catenc_history_free(whole);
    catenc_history_free(service);
}

TEST(labels_that_replace_each_other_survive_a_restart_and_expire) {
    catenc_history *history = history_of("target(k, m=0, window=9)", "time=t, id=id, unlabelled=0");
    assert_ok(catenc_history_record(history, BATCH("k: A A", "id: 1 2", "t: 1 1"), 1, &last_error));
    assert_ok(catenc_history_record_labels(history, BATCH("id: 1 1", "y: 1 3"), 1, &last_error));
    assert_fails(
        catenc_history_record_labels(history, BATCH("id: 1 2 9", "y: 5 5 5"), 1, &last_error),
        CATENC_BAD_DATA, "row 2: no event with the id");
    const catenc_text saved = bytes_of(history);
    catenc_history_free(history);
    assert_ok(catenc_history_from_bytes(saved.data, saved.length, &history, &last_error));
    double values[3];
    catenc_matrix matrix = {.values = values, .row_stride = 1, .column_stride = 1};
    assert_ok(catenc_history_replay(
        history, BATCH("k: A A A", "id: 1 3 4", "t: 2 2 50", "y: 0 0 0"), 1, &matrix, &last_error));
    assert_values(values, 0, 1.5, NAN);
    catenc_bytes_free((void *)saved.data);
    catenc_bytes_free((void *)bytes_of(history).data);
    catenc_history_free(history);
}

TEST(keys_and_ids_leave_with_their_events) {
    catenc_history *history = history_of("count(k*j, window=9), frequency(k, unit=j, window=5), "
                                         "target(k, window=7), max(k, of=x, window=3)",
                                         OPTIONS);
    double values[OUTPUTS];
    for (size_t row = 0; row < ROWS; row++)
        assert_ok(serve(history, row, values));
    for (size_t i = 0; i < history->stream->shelf_count; i++)
        assert_in_range(history->stream->shelves[i].count, 1, 100);
    catenc_history_free(history);
}

/* Within the second table, the first one's events have expired but are not yet freed. */
TEST(an_id_is_new_again_as_soon_as_its_event_has_expired) {
    catenc_history *history = history_of("count(k, window=5)", "time=t, id=e");
    double counts[3];
    const catenc_matrix matrix = {.values = counts, .row_stride = 1, .column_stride = 1};
    assert_ok(catenc_history_record(history, BATCH("k: A A", "t: 1 1", "e: p q"), 1, &last_error));
    assert_ok(catenc_history_replay(history, BATCH("k: A A A", "t: 20 21 22", "e: r q s"), 1,
                                    &matrix, &last_error));
    assert_values(counts, 0, 1, 2);
    catenc_history_free(history);
}

TEST(a_table_that_is_refused_at_its_last_row_changes_nothing) {
    static double values[ROWS * OUTPUTS];
    catenc_history *history = history_of(FEATURES, OPTIONS ", max_jump=50");
    for (size_t first = 0; first < 600; first += 200) {
        const catenc_text before = bytes_of(history);
        const double time = table[T][first + 199], id = table[ID][first + 199];
        table[T][first + 199] = table[ID][first + 199] = 1e6;
        assert_fails(replay(history, first, 200, values), CATENC_TOO_FAR_AHEAD, "99: ");
        table[T][first + 199] = time;
        table[ID][first + 199] = id;
        const catenc_text after = bytes_of(history);
        assert_int_equal(after.length, before.length);
        assert_memory_equal(after.data, before.data, before.length);
        assert_ok(replay(history, first, 200, values));
        catenc_bytes_free((void *)before.data);
        catenc_bytes_free((void *)after.data);
    }
    catenc_history_free(history);
}

#define TEXT(string) ((catenc_text){string, sizeof(string) - 1})

TEST(a_service_can_tell_its_refusals_apart) {
    catenc_history *history = history_of("sum(k, of=x, window=1d)", "time=t");
    const catenc_text good[] = {TEXT("A"), TEXT("2.5")}, bad[] = {TEXT("A"), TEXT("much")};
    double value;
#define SERVE(row, time) catenc_history_serve(history, row, TEXT(time), NAN, &value, &last_error)
    assert_ok(SERVE(good, "2024-03-02"));
    assert_fails(SERVE(good, "2024-03-01"), CATENC_TOO_LATE, "lateness");
    assert_fails(SERVE(good, "2252-03-02"), CATENC_TOO_FAR_AHEAD, "max_jump");
    assert_fails(SERVE(bad, "2024-03-02"), CATENC_BAD_DATA, "much");
    assert_fails(catenc_history_record_row(history, good, TEXT("2024-03-01"), NAN, &last_error),
                 CATENC_BAD_DATA, "older");
    assert_ok(SERVE(good, "2024-03-03"));
    assert_values(&value, 2.5);
    catenc_history_free(history);
}

TEST(a_timeline_sums_any_stretch_and_forgets_without_a_trace) {
    const unsigned needs = NEEDS_SUMS | NEEDS_SQUARES | NEEDS_GREATEST | NEEDS_NEWEST;
    static bool is_there[ROWS];
    forest trees = {0};
    timeline *line = NULL;
    uint64_t seed = 3;
    for (size_t turn = 0; turn < 6 * ROWS; turn++) {
        const size_t i = turn < ROWS / 2 ? ROWS / 4 + turn : random_below(&seed, ROWS);
        const place at = {{(int64_t)i, 0}, 2 * i + 2};
        assert_ok(ce_arena_reserve(
            &trees.memory, (trees.tallest + 2) * ce_timeline_node_size(needs), &last_error));
        if (is_there[i])
            assert_true(ce_timeline_remove(&trees, &line, at, needs).at.order == at.order);
        else if (turn < 3 * ROWS)
            ce_timeline_insert(&trees, &line, (entry){at, .number = (double)(i * 7 % 101)}, needs);
        is_there[i] = !is_there[i] && turn < 3 * ROWS;
        const size_t from = random_below(&seed, ROWS);
        const size_t to = from + random_below(&seed, turn % 16 ? 40 : ROWS);
        summary seen = {0};
        double count = 0, sum = 0, most = 0, last = 0;
        for (size_t j = from; j < MIN(to, ROWS); j++) {
            last = is_there[j] ? (double)(j * 7 % 101) : last;
            count += is_there[j];
            sum += is_there[j] * last;
            most = fmax(most, last);
        }
        ce_timeline_sum(line, start_of((moment){(int64_t)from, 0}),
                        start_of((moment){(int64_t)to, 0}), needs, &seen);
        const double found[] = {(double)seen.count, fixed_value(seen.sum), seen.greatest,
                                seen.last};
        assert_values(found, count, sum, most, last);
    }
    assert_in_range(trees.tallest, 2, 4);
    ce_arena_clear(&trees.memory);
}

TEST(a_deviation_is_exact_beside_huge_numbers_that_have_left) {
    const unsigned needs = NEEDS_SUMS | NEEDS_SQUARES;
    const double numbers[] = {1e9, 1e29, 1e9 + 1, 1e9 + 2};
    summary total = {0}, one;
    for (size_t i = 0; i < COUNT(numbers); i++) {
        summary_of_event(&one, needs, EARLIEST, numbers[i]);
        summary_add(&total, &one, needs);
    }
    summary_of_event(&one, needs, EARLIEST, 1e29);
    summary_subtract(&total, &one, needs);
    assert_true(fixed_value(total.sum) == 3e9 + 3 && ce_summary_deviation(&total) == 1);
}

TEST(a_deviation_holds_for_numbers_of_every_size) {
    for (int exponent = -40; exponent < 98; exponent++) {
        const double unit = ldexp(1.1, exponent);
        summary total = {0}, one;
        for (int times = 1; times <= 3; times++) {
            summary_of_event(&one, NEEDS_SUMS | NEEDS_SQUARES, EARLIEST, times * unit);
            summary_add(&total, &one, NEEDS_SUMS | NEEDS_SQUARES);
        }
        assert_near(ce_summary_deviation(&total) / unit, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(serving_with_restarts_equals_a_replay_and_a_loop),
        cmocka_unit_test(labels_that_replace_each_other_survive_a_restart_and_expire),
        cmocka_unit_test(keys_and_ids_leave_with_their_events),
        cmocka_unit_test(an_id_is_new_again_as_soon_as_its_event_has_expired),
        cmocka_unit_test(a_table_that_is_refused_at_its_last_row_changes_nothing),
        cmocka_unit_test(a_service_can_tell_its_refusals_apart),
        cmocka_unit_test(a_timeline_sums_any_stretch_and_forgets_without_a_trace),
        cmocka_unit_test(a_deviation_is_exact_beside_huge_numbers_that_have_left),
        cmocka_unit_test(a_deviation_holds_for_numbers_of_every_size),
    };
    return cmocka_run_group_tests(tests, make_table, release_batches);
}
