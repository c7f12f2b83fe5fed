/* Long columns of every form, cut anywhere, against the key rule applied to one row at a time. */
#include "keys/arrow.h"
#include "support/arrow.h"
#include "support/fitted.h"
#include "support/random.h"

enum { LONGEST = 300, MOST_CHUNKS = 9 };

typedef struct {
    size_t rows;
    size_t keys;
    double gaps;
    bool in_runs; /* whether equal keys lie together */
    bool exact;
} shape;

/* ---- Columns ---- */

static size_t *draw_picks(uint64_t *seed, shape wanted) {
    size_t *picks = allocate(wanted.rows, sizeof *picks);
    for (size_t row = 0; row < wanted.rows; row++)
        picks[row] = wanted.in_runs ? row * wanted.keys / wanted.rows
                                    : random_below(seed, 1 + random_below(seed, wanted.keys));
    return picks;
}

/* Keys of one length differ in a few bytes at any one place, so each byte must be looked at. */
static void spell_word(size_t pick, char *text) {
    const size_t length = pick % 7 == 0 ? pick / 7 * 11 % (LONGEST - 8) : pick % 41;
    memset(text, pick % 5 == 0 ? 0xC3 : 'k', length);
    for (size_t rest = pick / 41, at = mix64(pick / 3); rest > 0 && length > 0; rest /= 26, at++)
        text[at % length] = (char)('a' + rest % 26);
    text[length] = 0;
}

static void spell_number(size_t pick, char *text) {
    static const char *const around[][2] = {{"", ""},  {"", ""},  {"", ""},  {"", ".0"},
                                            {"0", ""}, {"-", ""}, {"", ":"}, {"/", ""}};
    snprintf(text, LONGEST, "%s%llu%s", around[pick % 8][0],
             (unsigned long long)(mix64(pick / 8) >> pick / 8 % 64), around[pick % 8][1]);
}

static void spell_padded(size_t pick, char *text) {
    static const char *const odd[] = {"True", "TRUE", "true", "False", "", "7", "7.00"};
    char word[LONGEST];
    spell_word(pick / 3, word);
    snprintf(text, LONGEST, "%s%.290s%s", pick % 3 == 1 ? " " : "",
             pick / 3 < COUNT(odd) ? odd[pick / 3] : word, pick % 3 == 2 ? "\t  " : "");
}

typedef void (*speller)(size_t pick, char *text);

static arrow_column *texts_of(const char *format, speller spell, const size_t *picks, size_t rows) {
    char *room = allocate(rows, LONGEST);
    const char **texts = (const char **)allocate(rows, sizeof *texts);
    for (size_t row = 0; row < rows; row++) {
        spell(picks ? picks[row] : row, room + row * LONGEST);
        texts[row] = room + row * LONGEST;
    }
    arrow_column *made = arrow_texts(format, texts, rows);
    free(room);
    free((void *)texts);
    return made;
}

typedef enum { DENSE, SPARSE, DOUBLES, SINGLES } number_form;

static arrow_column *numbers_of(const char *format, size_t width, number_form form,
                                const size_t *picks, size_t rows) {
    static const double odd[] = {NAN, INFINITY, -0.0, 0x1p51, -0x1p53, 0x1p63, 1e300, 0x1p51 + 0.5};
    char *values = allocate(rows, width);
    for (size_t row = 0; row < rows; row++) {
        const size_t pick = picks[row];
        const double number = pick < COUNT(odd) ? odd[pick] : ((double)pick - 20) / 2;
        const float single = fabs(number) > 1e30 ? INFINITY : (float)number;
        const int64_t whole = form == DENSE ? (int64_t)pick - 3 : (int64_t)mix64(pick) >> pick % 64;
        const int64_t wide[2] = {whole, pick % 9 == 0 ? 1 : whole >> 63};
        memcpy(values + row * width,
               form == DOUBLES   ? (const void *)&number
               : form == SINGLES ? (const void *)&single
                                 : (const void *)wide,
               width);
    }
    arrow_column *made = arrow_fixed(format, values, rows * width, rows);
    free(values);
    return made;
}

static arrow_column *with_gaps(arrow_column *whole, uint64_t *seed, shape wanted) {
    char *pattern = allocate(wanted.rows + 1, 1);
    for (size_t row = 0; row < wanted.rows; row++)
        pattern[row] = random_uniform(seed) < wanted.gaps ? '_' : 'x';
    whole = wanted.gaps > 0 ? with_nulls(whole, pattern) : whole;
    free(pattern);
    return whole;
}

/* Slices of rows `first` to `end` - 1. Some chunks get levels of their own, in a copied array. */
static size_t cut(const arrow_column *whole, const arrow_column *twin, size_t first, size_t end,
                  uint64_t *seed, struct ArrowArray *chunks) {
    const size_t count = random_below(seed, 2) ? 1 : 1 + random_below(seed, MOST_CHUNKS);
    for (size_t i = 0; i < count; i++) {
        const size_t most = random_below(seed, 3) ? end - first : MIN(end - first, 3);
        chunks[i] = whole->array;
        chunks[i].offset += (int64_t)first;
        chunks[i].length = (int64_t)(i + 1 == count ? end - first : random_below(seed, most + 1));
        if (twin && random_below(seed, 3) == 0)
            chunks[i].dictionary = (struct ArrowArray *)&twin->array;
        first += (size_t)chunks[i].length;
    }
    return count;
}

/* ---- The oracle ---- */

typedef struct {
    char text[LONGEST + 1];
    size_t row;
} spelt_row;

static int compare_rows(const void *left, const void *right) {
    const spelt_row *one = left, *other = right;
    const int order = strcmp(one->text, other->text);
    return order ? order : (one->row > other->row) - (one->row < other->row);
}

/* For each row, its key's count among the first `fitted_rows`, and its place in order of first
 * appearance; for an unseen key, 0 and -1. */
static double *expected_values(const arrow_column *whole, shape wanted, size_t fitted_rows) {
    column source = {.name = "x"};
    assert_ok(ce_column_from_arrow(&source, &(arrow_chunks){&whole->schema, &whole->array, 1, -1},
                                   &last_error));
    spelt_row *sorted = allocate(wanted.rows, sizeof *sorted);
    for (size_t row = 0; row < wanted.rows; row++) {
        char printed[CATENC_KEY_BUFFER], digits[NUMBER_TEXT];
        catenc_text text = ce_key_text(ce_column_key(&source, row, wanted.exact, printed), digits);
        sorted[row].row = row;
        if (text.data)
            snprintf(sorted[row].text, LONGEST + 1, "=%.*s", (int)text.length, text.data);
    }
    qsort(sorted, wanted.rows, sizeof *sorted, compare_rows);
    size_t *firsts = allocate(wanted.rows, sizeof *firsts);
    double *values = allocate(2 * wanted.rows, sizeof *values);
    for (size_t i = 0, first = 0; i < wanted.rows; i++) {
        first = strcmp(sorted[i].text, sorted[first].text) == 0 ? first : i;
        firsts[sorted[i].row] = sorted[first].row;
        values[2 * sorted[first].row] += sorted[i].row < fitted_rows;
    }
    for (size_t row = 0, met = 0; row < wanted.rows; row++) {
        values[2 * row] = values[2 * firsts[row]];
        values[2 * row + 1] = firsts[row] < row   ? values[2 * firsts[row] + 1]
                              : row < fitted_rows ? (double)met++
                                                  : -1;
    }
    free(sorted);
    free(firsts);
    ce_column_clear(&source);
    return values;
}

/* Fits two thirds of the rows, in two batches, and encodes them all. */
static void check_column(arrow_column *whole, const arrow_column *twin, uint64_t *seed,
                         shape wanted) {
    whole = with_gaps(whole, seed, wanted);
    const size_t ends[] = {wanted.rows / 2, wanted.rows * 2 / 3, wanted.rows};
    const int threads = 1 + (int)random_below(seed, 5);
    double *expected = expected_values(whole, wanted, ends[1]);
    double *values = allocate(2 * wanted.rows, sizeof *values);
    catenc_tally *tally;
    assert_ok(catenc_tally_create("count(x), label(x, order=first)",
                                  wanted.exact ? "keys=exact" : NULL, &tally, &last_error));
    for (size_t step = 0; step < COUNT(ends); step++) {
        const size_t first = step == 1 ? ends[0] : 0;
        struct ArrowArray chunks[MOST_CHUNKS];
        const size_t count = cut(whole, twin, first, ends[step], seed, chunks);
        catenc_batch *batch;
        assert_ok(catenc_batch_create(0, (int64_t)(ends[step] - first), &batch, &last_error));
        assert_ok(catenc_batch_add_chunks(batch, "x", &whole->schema, chunks, count, &last_error));
        if (step < 2) {
            assert_ok(catenc_tally_add(tally, batch, threads, &last_error));
        } else {
            fitted model = fitted_freeze(tally, threads, false);
            catenc_matrix matrix = {.values = values, .row_stride = 2, .column_stride = 1};
            assert_ok(
                catenc_encoder_transform(model.encoder, batch, threads, &matrix, &last_error));
            fitted_free(&model);
        }
        catenc_batch_free(batch);
    }
    for (size_t i = 0; i < 2 * wanted.rows; i++)
        if (values[i] != expected[i])
            fail_msg("format %s, %zu keys, row %zu: %g is not %g", whole->schema.format,
                     wanted.keys, i / 2, values[i], expected[i]);
    catenc_tally_free(tally);
    free(expected);
    free(values);
    release_arrays(NULL);
}

static const shape shapes[] = {{3000, 30, 0, false, false},
                               {3000, 900, 0.3, false, true},
                               {4000, 2000, 0.05, true, false},
                               {6000, 1500, 0.9, false, false}};

static void check_texts(const char *format, speller spell, uint64_t *seed, shape wanted) {
    size_t *picks = draw_picks(seed, wanted);
    check_column(texts_of(format, spell, picks, wanted.rows), NULL, seed, wanted);
    free(picks);
}

static void check_numbers(const char *format, size_t width, number_form form, uint64_t *seed,
                          shape wanted) {
    size_t *picks = draw_picks(seed, wanted);
    check_column(numbers_of(format, width, form, picks, wanted.rows), NULL, seed, wanted);
    free(picks);
}

/* Some indices are negative, and some levels are the same key. */
static void check_levels(const char *format, size_t width, size_t levels, uint64_t *seed,
                         shape wanted) {
    size_t *picks = draw_picks(seed, wanted);
    check_column(with_dictionary(numbers_of(format, width, DENSE, picks, wanted.rows),
                                 texts_of("u", spell_padded, NULL, levels)),
                 texts_of("u", spell_padded, NULL, levels), seed, wanted);
    free(picks);
}

TEST(text_of_any_length_and_spelling) {
    static const char *const formats[] = {"u", "U", "vu"};
    const speller spellers[] = {spell_word, spell_number, spell_padded};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(shapes) * COUNT(formats) * COUNT(spellers); i++)
        check_texts(formats[i % 3], spellers[i / 3 % 3], &seed, shapes[i / 9]);
}

TEST(numbers_and_dates) {
    static const struct {
        const char *format;
        size_t width;
        number_form form;
    } forms[] = {{"c", 1, DENSE},       {"S", 2, DENSE},  {"i", 4, DENSE},   {"l", 8, DENSE},
                 {"L", 8, DENSE},       {"I", 4, SPARSE}, {"l", 8, SPARSE},  {"g", 8, DOUBLES},
                 {"f", 4, SINGLES},     {"e", 2, SPARSE}, {"tdD", 4, DENSE}, {"tsu:", 8, DENSE},
                 {"d:38,2", 16, DENSE}, {"b", 1, SPARSE}};
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT(shapes) * COUNT(forms); i++)
        check_numbers(forms[i / 4].format, forms[i / 4].width, forms[i / 4].form, &seed,
                      shapes[i % 4]);
}

TEST(levels_that_are_few_or_outnumber_the_rows) {
    uint64_t seed = 3;
    for (size_t i = 0; i < 3 * COUNT(shapes); i++) {
        check_levels("i", 4, i % 3 == 0 ? 7000 : shapes[i % 4].keys - 5, &seed, shapes[i % 4]);
        check_levels(i % 3 ? "c" : "C", 1, 100, &seed, shapes[i % 4]);
    }
}

/* Enough rows for threads, and more spellings than a cache holds. */
TEST(many_keys_on_several_threads) {
    uint64_t seed = 4;
    const shape large = {150000, 200000, 0.05, false, false};
    check_texts("u", spell_padded, &seed, large);
    check_numbers("l", 8, DENSE, &seed, (shape){150000, 9000, 0, true, false});
    check_levels("i", 4, 20000, &seed, (shape){150000, 20000, 0.05, false, false});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_of_any_length_and_spelling),
        cmocka_unit_test(numbers_and_dates),
        cmocka_unit_test(levels_that_are_few_or_outnumber_the_rows),
        cmocka_unit_test(many_keys_on_several_threads),
    };
    return cmocka_run_group_tests(tests, NULL, release_arrays);
}
