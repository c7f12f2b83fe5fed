/* Forgetting a key, against a history that never had it and one that never forgot it. */
#include "catenc/history.h"
#include "support/fitted.h"
#include "support/random.h"

#define SLID                                                                                       \
    "count(shop, window=30), target(shop, window=20), count(card), count(card, window=25, "        \
    "delay=2), frequency(card, name=share), frequency(card*shop, window=15), target(card, "        \
    "name=ever), target(card*shop, window=12, delay=1), frequency(shop, unit=card, name=cards), "  \
    "frequency(card, unit=mail, window=18), count(card*shop, unit=mail, name=mails), "             \
    "frequency(prefix(card, 6), window=22)"
#define STATISTICS SLID ", sum(card, of=x), max(card*shop, of=x, window=9), since(card)"
#define GONE "secret card"

/* The first OTHERS outputs do not read the card. */
enum { ROWS = 400, OTHERS = 2, OUTPUTS = 15, WORD = 24 };
enum { CARD, SHOP, MAIL, ID, X, TIME, LABEL, KNOWN, COLUMNS };

static char cells[ROWS][COLUMNS][WORD];

/* One card is 0, which is how a forgotten key is spelt. */
static void make_events(void) {
    const char *const cards[] = {GONE, "secret", "0", "7", "another card"};
    uint64_t seed = 1;
    for (size_t row = 0, now = 0; row < ROWS; row++, now += random_below(&seed, 3) == 0) {
        const size_t card = random_below(&seed, COUNT(cards));
        const char *owner = card == 0 ? "hidden" : "";
        snprintf(cells[row][CARD], WORD, "%s", cards[card]);
        snprintf(cells[row][SHOP], WORD, "%zu", random_below(&seed, 4));
        snprintf(cells[row][MAIL], WORD, "%s%zu", row % 2 ? owner : "", random_below(&seed, 9));
        snprintf(cells[row][ID], WORD, "%s%zu", owner, row);
        snprintf(cells[row][X], WORD, "%zu.1", card == 0 ? 4242 : random_below(&seed, 99));
        snprintf(cells[row][TIME], WORD, "%zu", now);
        snprintf(cells[row][LABEL], WORD, "%zu", random_below(&seed, 2));
        snprintf(cells[row][KNOWN], WORD, "%zu", now + random_below(&seed, 9));
    }
}

static void replay(catenc_history *history, size_t first, size_t end, bool skips_key,
                   double *values) {
    const char *const names[] = {"card", "shop", "mail", "id", "x", "t", "y", "known"};
    static catenc_text texts[COLUMNS][ROWS];
    size_t count = 0;
    for (size_t row = first; row < end; row++) {
        for (size_t i = 0; i < COLUMNS; i++)
            texts[i][count] = (catenc_text){cells[row][i], strlen(cells[row][i])};
        count += !skips_key || strcmp(cells[row][CARD], GONE) != 0;
    }
    catenc_batch *batch;
    assert_ok(catenc_batch_create(0, (int64_t)count, &batch, &last_error));
    for (size_t i = 0; i < COLUMNS; i++)
        assert_ok(catenc_batch_add_texts(batch, names[i], texts[i], &last_error));
    assert_ok(catenc_batch_assign(batch, CATENC_TARGET, "y", &last_error));
    catenc_matrix matrix = {.row_stride = OUTPUTS, .column_stride = 1};
    matrix.values = values + first * OUTPUTS;
    assert_ok(catenc_history_replay(history, batch, 1, &matrix, &last_error));
    catenc_batch_free(batch);
}

static catenc_history *history_of(const char *features, const char *options) {
    catenc_history *history;
    assert_ok(catenc_history_create(features, options, &history, &last_error));
    return history;
}

static catenc_status forget(catenc_history *history, const char *column, const char *key) {
    return catenc_history_forget(history, column, (catenc_text){key, strlen(key)}, &last_error);
}

static bool holds(const char *bytes, size_t size, const void *part, size_t length) {
    for (size_t at = 0; at + length <= size; at++)
        if (memcmp(bytes + at, part, length) == 0)
            return true;
    return false;
}

/* Returns whether the file has the key, or an id, a mail or an amount of it. */
static bool save(catenc_history **history, bool reloads) {
    const double amount = 4242.1;
    void *bytes;
    size_t size;
    assert_ok(catenc_history_to_bytes(*history, &bytes, &size, &last_error));
    if (reloads) {
        catenc_history_free(*history);
        assert_ok(catenc_history_from_bytes(bytes, size, history, &last_error));
    }
    const bool has_trace = holds(bytes, size, GONE, strlen(GONE)) ||
                           holds(bytes, size, "hidden", 6) ||
                           holds(bytes, size, &amount, sizeof amount);
    catenc_bytes_free(bytes);
    return has_trace;
}

/* Lone rows bring a history to its stream, and the last table may take it back to its log. */
static void check_forgetting(const char *features, const char *options, size_t cut,
                             size_t lone_rows, bool reloads) {
    static double values[3][ROWS * OUTPUTS];
    catenc_history *forgets = history_of(features, options);
    catenc_history *never = history_of(features, options);
    catenc_history *keeps = history_of(features, options);
    replay(forgets, 0, cut, false, values[0]);
    replay(never, 0, cut, true, values[1]);
    replay(keeps, 0, ROWS, false, values[2]);
    if (lone_rows > 0) {
        const catenc_text keys[] = {{"0", 1}, {"0", 1}};
        assert_ok(catenc_history_encode_row(forgets, keys, (catenc_text){"9999", 4}, values[0],
                                            &last_error));
    }
    assert_true(save(&forgets, false));
    assert_ok(forget(forgets, "card", " " GONE));
    assert_ok(forget(forgets, "card", "never there"));
    assert_false(save(&forgets, reloads));
    for (size_t row = cut; row < cut + lone_rows; row++)
        replay(forgets, row, row + 1, false, values[0]);
    replay(forgets, cut + lone_rows, ROWS, false, values[0]);
    replay(never, cut, ROWS, false, values[1]);
    const size_t outputs = catenc_history_output_count(forgets);
    for (size_t at = cut * OUTPUTS; at < (size_t)ROWS * OUTPUTS; at += OUTPUTS) {
        assert_true(same_bits(values[0] + at, values[2] + at, OTHERS));
        assert_true(same_bits(values[0] + at + OTHERS, values[1] + at + OTHERS, outputs - OTHERS));
    }
    catenc_history_free(forgets);
    catenc_history_free(never);
    catenc_history_free(keeps);
}

TEST(a_forgotten_key_leaves_no_trace_and_can_come_back) {
    const char *const options[] = {"time=t, label_time=known",
                                   "time=t, label_time=known, unlabelled=0, id=id, ties=arrival"};
    make_events();
    for (unsigned way = 0; way < 32; way++)
        check_forgetting(way & 1 ? STATISTICS : SLID, options[way >> 1 & 1], way & 4 ? 150 : 40,
                         way & 8 ? 20 : 0, way & 16);
}

static void record(catenc_history *history, const catenc_batch *batch) {
    assert_ok(catenc_history_record(history, batch, 1, &last_error));
}

static const double *encode_keys(catenc_history *history, const catenc_batch *batch) {
    static double values[8];
    const catenc_matrix matrix = {.values = values, .row_stride = 1, .column_stride = 2};
    assert_ok(catenc_history_encode(history, batch, 1, &matrix, &last_error));
    return values;
}

TEST(a_folded_key_is_forgotten_in_every_spelling) {
    catenc_history *history = history_of("count(folded(k))", "time=t");
    assert_ok(forget(history, "k", "Ann"));
    record(history, BATCH("k: Ann ANN Bob ann", "t: 1 2 3 4"));
    assert_ok(forget(history, "k", "aNN"));
    assert_values(encode_keys(history, BATCH("k: ann bob", "t: 5 5")), 0, 1);
    catenc_history_free(history);
}

/* Rows are looked up as they are spelt, until a dictionary has an integer. */
TEST(no_row_is_taken_for_a_forgotten_one) {
    catenc_history *history = history_of("count(k, window=9)", "time=t");
    double values[2];
    record(history, BATCH("k: A B", "t: 1 2"));
    assert_ok(forget(history, "k", "A"));
    record(history, BATCH("k: 0 0", "t: 3 3"));
    assert_ok(catenc_history_encode_row(history, &(catenc_text){"0", 1}, (catenc_text){"4", 1},
                                        values, &last_error));
    assert_values(values, 2);
    catenc_history_free(history);
}

TEST(a_forgotten_id_is_new_again) {
    catenc_history *history = history_of("count(k, window=9)", "time=t, id=n");
    record(history, BATCH("k: A B", "t: 1 2", "n: 1 2"));
    assert_ok(forget(history, "k", "A"));
    record(history, BATCH("k: A B", "t: 3 3", "n: 1 2"));
    assert_values(encode_keys(history, BATCH("k: A B", "t: 4 4")), 1, 1);
    catenc_history_free(history);
}

TEST(what_cannot_be_forgotten_is_refused) {
    catenc_history *history =
        history_of("count(k), count(prefix(k, 1)), sum(prefix(j, 2), of=x, window=1)", "time=t");
    record(history, BATCH("k: Ann Abe Bob", "j: a b c", "x: 1 2 3", "t: 1 2 9"));
    assert_fails(forget(history, "x", "1"), CATENC_BAD_USAGE, "the keys are in \"k\", \"j\"");
    assert_fails(forget(history, "j", "a"), CATENC_BAD_USAGE, "keeps only prefix(j, 2)");
    assert_fails(forget(history, "k", "Ann"), CATENC_BAD_USAGE, "cannot take them out");
    assert_fails(catenc_history_forget(history, "k", (catenc_text){0}, &last_error),
                 CATENC_BAD_DATA, "is missing");
    assert_ok(forget(history, "k", "Bob"));
    assert_values(encode_keys(history, BATCH("k: Ann Bob", "j: a a", "t: 10 10")), 1, 0, 2, 0);
    assert_ok(catenc_history_hold(history, NULL, CATENC_TO_RECORD, 1, &last_error));
    assert_fails(forget(history, "k", "Bob"), CATENC_BAD_USAGE, "holds rows");
    catenc_history_free(history);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_forgotten_key_leaves_no_trace_and_can_come_back),
        cmocka_unit_test(a_folded_key_is_forgotten_in_every_spelling),
        cmocka_unit_test(no_row_is_taken_for_a_forgotten_one),
        cmocka_unit_test(a_forgotten_id_is_new_again),
        cmocka_unit_test(what_cannot_be_forgotten_is_refused)};
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
