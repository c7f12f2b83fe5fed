/* Keys made from text, and rows with several keys. */
#include "keys/unicode.h"
#include "support/arrow.h"
#include "support/fitted.h"

static catenc_batch *strings(const char *const *cells, size_t rows) {
    catenc_batch *batch;
    assert_ok(catenc_batch_create(0, (int64_t)rows, &batch, &last_error));
    assert_ok(catenc_batch_add_strings(batch, "x", cells, &last_error));
    return batch;
}

/* The sorted keys of a column under a term, each followed by a slash. */
static const char *keys_in(const char *term, const char *options, catenc_batch *batch) {
    static char text[400];
    snprintf(text, sizeof text, "count(%s)", term);
    fitted model = fit(text, options, batch);
    catenc_table *keys;
    assert_ok(catenc_model_categories(model.model, term, &keys, &last_error));
    for (size_t row = 0, used = 0; row < catenc_table_rows(keys); row++) {
        const char *key = catenc_table_text(keys, row, 0).data;
        used += (size_t)snprintf(text + used, sizeof text - used, "%s/", key ? key : "_");
    }
    catenc_table_free(keys);
    fitted_free(&model);
    catenc_batch_free(batch);
    return text;
}

#define assert_keys(term, options, cell, keys)                                                     \
    assert_string_equal(keys_in(term, options, strings((const char *[]){cell}, 1)), keys)

TEST(a_list_is_read_as_each_tool_writes_it) {
    static const char *const lists[][2] = {
        {"[\"a\", \"b\", null, \"a\"]", "a/b/"},
        {" ['a'\n 'b c' None] ", "a/b c/"},
        {"[a b, it's, , NULL, f(x)]", "a b/f(x)/it's/"},
        {"[1.  2.5 nan]", "1/2.5/"},
        {"('a',)", "a/"},
        {"{a,\"b,c\"}", "a/b,c/"},
        {"[True, 7.0, \" 7\"]", "7/true/"},
        {"['\\xe9\\'\\q', \"\\ud83d\\ude00\\u0041\"]", "é'\\q/😀A/"},
        {"set()", "_/"},
        {"[]", "_/"},
        {" ", "_/"}};
    for (size_t i = 0; i < COUNT(lists); i++)
        assert_keys("each(x)", NULL, lists[i][0], lists[i][1]);
    static const char *const others[] = {
        "a|b",         "7",      "(draft)",   "[[1], [2]]",   "['a]",          "{'a': 1}",
        "[1 2 ... 9]", "[b'a']", "[d(1, 2)]", "[np.int8(1)]", "['a' ... 'z']", "[a]|[b]"};
    for (size_t i = 0; i < COUNT(others); i++) {
        catenc_batch *batch = strings(others + i, 1);
        assert_fails(try_fit("count(each(x))", NULL, batch), CATENC_BAD_DATA, "not a list");
        catenc_batch_free(batch);
    }
}

TEST(pieces_and_words_meet_the_key_rule) {
    assert_keys("each(x, sep=|)", "missing=[NA]", "a | b||NA|7.0|a|", "7/a/b/");
    assert_keys("each(x, sep=|)", "keys=exact", "a | b||", " b/a /");
    assert_keys("each(x, sep=::)", NULL, "['a::b', 'c:']", "a/b/c:/");
    assert_keys("each(x, sep=|)", NULL, "[draft]", "[draft]/");
    assert_keys("each(prefix(folded(x), 2), sep=X)", NULL, "ABcXabDXe", "ab/e/");
    assert_keys("words(x)", "missing=[na]", "It's 007, NA_7 it", "007/7/it/na/s/");
    assert_keys("words(x)", NULL, "['A\\nb', None]", "a/b/");
    assert_keys("words(x)", NULL, "?!", "_/");
    assert_keys("words(x)", NULL, "@AZ[`za{/09:", "09/az/za/");
    assert_keys("prefix(x, 2)", "missing=[NA]", " NAPLES", "NA/");
    assert_keys("prefix(x, 2)", "missing=[NA]", "NA", "_/");
    assert_keys("prefix(x, 3)", NULL, "é\xB0\xE2\x82", "é\xB0\xE2/");
    assert_keys("folded(x)", NULL, " New \t YORK", "new york/");
    assert_keys("each(bin(x, [2]))", NULL, "[1, 2, 9]", "0/1/");
    assert_fails(try_create("count(prefix(x, 0))", NULL), CATENC_BAD_USAGE, "from 1");
    assert_fails(try_create("count(each(x, sep=\"\"))", NULL), CATENC_BAD_USAGE, "empty");
    assert_fails(try_create("hash(words(x), buckets=4, output=index)", NULL), CATENC_BAD_USAGE,
                 "sparse");
}

TEST(unicode_is_folded_or_refused) {
    if (!ce_knows_unicode()) {
        assert_fails(try_fit("count(folded(x))", NULL, BATCH("x: é")), CATENC_BAD_DATA, "utf8proc");
        assert_fails(try_fit("count(words(x))", NULL, BATCH("x: é")), CATENC_BAD_DATA, "utf8proc");
        return;
    }
    assert_keys("folded(x)", NULL, "E\xCC\x81\xC2\xA0 Straße\xE9ｘ", "é strasse\xE9x/");
    assert_keys("words(x)", NULL, "हिंदी—CAF\xE9 ´😀", "caf\xE9/हिंदी/");
}

static arrow_column *list_of(arrow_column *offsets, arrow_column *items, int64_t rows) {
    static struct ArrowSchema *schemas[1];
    static struct ArrowArray *arrays[1];
    *schemas = &items->schema;
    *arrays = &items->array;
    offsets->schema.n_children = offsets->array.n_children = 1;
    offsets->schema.children = schemas;
    offsets->array.children = arrays;
    offsets->array.length = rows;
    return offsets;
}

static catenc_batch *arrow_batch(const arrow_column *given) {
    catenc_batch *batch;
    assert_ok(catenc_batch_create(0, given->array.length, &batch, &last_error));
    assert_ok(catenc_batch_add_arrow(batch, "x", &given->schema, &given->array, &last_error));
    return batch;
}

TEST(arrow_lists_and_levels_are_read) {
    arrow_column *items = TEXTS("u", "a", "B c", NULL, "d", "e");
    arrow_column *lists = list_of(with_nulls(FIXED("+L", int64_t, 0, 3, 4, 5), "._.."), items, 3);
    assert_string_equal(keys_in("each(x)", NULL, arrow_batch(lists)), "B c/a/e/_/");
    assert_string_equal(keys_in("words(x)", NULL, arrow_batch(sliced(lists, 0, 1))), "a/b/c/");
    lists = list_of(FIXED("+w:2", int8_t, 0, 0), FIXED("g", double, 1, 2, 0.5, 3), 2);
    assert_string_equal(keys_in("each(x)", NULL, arrow_batch(sliced(lists, 1, 1))), "0.5/3/");
    catenc_batch *batch = arrow_batch(list_of(FIXED("+l", int32_t, 0, 6), items, 1));
    assert_fails(try_fit("count(each(x))", NULL, batch), CATENC_BAD_USAGE, "outside");
    assert_fails(try_fit("count(x)", NULL, batch), CATENC_BAD_TYPE, "each()");
    assert_ok(catenc_batch_add_strings(batch, "x", (const char *[]){"[a]"}, &last_error));
    assert_fails(try_fit("count(each(x))", NULL, batch), CATENC_BAD_DATA, "more than one column");
    catenc_batch_free(batch);
    arrow_column *coded =
        with_dictionary(FIXED("c", int8_t, 0, 1, 1, -1), FIXED("l", int64_t, 90210, 7, 555));
    assert_string_equal(keys_in("prefix(x, 3)", NULL, arrow_batch(coded)), "7/902/_/");
}

TEST(the_rules_are_for_rows_with_no_seen_member) {
    fitted model = fit("count(each(x, sep=|), unknown=-5, missing=-1), "
                       "onehot(each(x, sep=|), min_count=2, unknown=9, missing=0)",
                       NULL, BATCH("x: a|b a|c|a a|b|d _"));
    assert_values(encode(&model, BATCH("x: b|a|z c|d y|z |")), 2.5, 1, 1, 0, 1, 0, 0, 1, -5, 9, 9,
                  9, -1, 0, 0, 0);
    assert_counters(&model, 0, 4, 1, 1);
    fitted_free(&model);
    model = fit("count(words(x), unknown=error, missing=error)", NULL, BATCH("x: a,b a"));
    assert_fails(try_encode(&model, BATCH("x: a,b b,z")), CATENC_BAD_DATA,
                 "row 1: column \"words(x)\" has the unseen key \"z\"");
    assert_fails(try_encode(&model, BATCH("x: a,b a ,")), CATENC_BAD_DATA, "row 2");
    assert_fails(catenc_encoder_transform_row(model.encoder, &(catenc_text){"a z", 3}, &(double){0},
                                              &last_error),
                 CATENC_BAD_DATA, "\"z\"");
    assert_counters(&model, 0, 0, 0, 0);
    fitted_free(&model);
}

TEST(each_row_of_a_long_batch_leaves_out_its_own_weight) {
    enum { LONG = 5000, TOTAL = LONG * (LONG - 1) / 2 };
    catenc_batch *rows = counting_batch("weight", 0, LONG);
    fitted model = fit_with_training("count(words(x), exclude_self=true)", NULL, rows);
    const double *counts = encode_training(&model, rows);
    for (size_t row = 0; row < LONG; row++)
        assert_near(counts[row], (double)(TOTAL - row));
    fitted_free(&model);
}

enum { ROWS = 20000, TAGS = 40, OUTPUTS = 3 + TAGS + 1 + 4 };

static void assert_sparse_equals(const catenc_matrix *sparse, const double *dense) {
    for (size_t row = 0; row < ROWS; row++) {
        double own[OUTPUTS] = {0};
        for (int64_t at = sparse->row_starts[row]; at < sparse->row_starts[row + 1]; at++) {
            assert_true(at == sparse->row_starts[row] ||
                        sparse->indices[at] > sparse->indices[at - 1]);
            own[sparse->indices[at]] = ((double *)sparse->values)[at];
        }
        assert_true(same_bits(own, dense + row * OUTPUTS, OUTPUTS));
    }
}

/* The same rows as Arrow lists of integers and, in the reverse order, as text. */
TEST(any_form_order_layout_and_threads_give_the_same_bits) {
    static int32_t offsets[ROWS + 1], items[6 * ROWS];
    static char texts[ROWS][24];
    static const char *cells[ROWS];
    static double labels[ROWS], counts[TAGS + 1], dense[ROWS * OUTPUTS];
    static uint64_t sets[ROWS];
    for (uint64_t row = 0, seed = 1; row < ROWS; row++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        const int32_t count = (int32_t)((seed >> 61) % 6);
        offsets[row + 1] = offsets[row] + count;
        labels[row] = (double)(seed >> 11) / 7e13;
        for (int32_t i = 0, used = 0; i < count; i++) {
            const int32_t tag = items[offsets[row + 1] - 1 - i] =
                (int32_t)((seed >> (20 + 6 * i)) % TAGS);
            used += snprintf(texts[row] + used, sizeof *texts - (size_t)used, "%d|", tag);
            sets[row] |= UINT64_C(1) << tag;
        }
        cells[row] = texts[row];
        sets[row] = count > 0 ? sets[row] : UINT64_C(1) << TAGS;
        for (size_t tag = 0; tag <= TAGS; tag++)
            counts[tag] += (double)(sets[row] >> tag & 1);
    }
    catenc_batch *batches[] = {
        arrow_batch(list_of(arrow_fixed("+l", offsets, sizeof offsets, ROWS + 1),
                            arrow_fixed("i", items, sizeof items, COUNT(items)), ROWS)),
        strings(cells, ROWS)};
    assert_ok(catenc_batch_add_doubles(batches[0], "y", labels, &last_error));
    assert_ok(catenc_batch_assign(batches[0], CATENC_TARGET, "y", &last_error));
    fitted lists = fit_with_training("count(each(x)), target(each(x), m=2), mean(each(x)), "
                                     "onehot(each(x)), hash(each(x), buckets=4)",
                                     NULL, batches[0]);
    fitted text =
        fit_with_training("count(each(x, sep=|)), target(words(x), m=2), mean(each(folded(x), "
                          "sep=|)), onehot(words(x)), hash(words(x), buckets=4)",
                          NULL, batches[0]);
    assert_int_equal(lists.outputs, OUTPUTS);
    for (int is_training = 2; is_training-- > 0;) {
        catenc_matrix matrix = {.values = dense, .row_stride = OUTPUTS, .column_stride = 1};
        assert_ok(
            is_training
                ? catenc_encoder_transform_training(lists.encoder, lists.training, batches[0], 3,
                                                    &matrix, &last_error)
                : catenc_encoder_transform(lists.encoder, batches[0], 1, &matrix, &last_error));
        assert_ok(catenc_encoder_transform_sparse(text.encoder, is_training ? text.training : NULL,
                                                  batches[1], 3, &matrix, &last_error));
        assert_sparse_equals(&matrix, dense);
        catenc_bytes_free(matrix.values);
        catenc_bytes_free(matrix.indices);
        catenc_bytes_free(matrix.row_starts);
    }
    for (size_t row = 0; row < ROWS; row += 7) {
        double values[OUTPUTS], total = 0;
        assert_ok(catenc_encoder_transform_row(
            text.encoder, &(catenc_text){cells[row], strlen(cells[row])}, values, &last_error));
        assert_true(same_bits(values, dense + row * OUTPUTS, OUTPUTS));
        for (size_t tag = 0; tag <= TAGS; tag++) {
            total += counts[tag] * (double)(sets[row] >> tag & 1);
            assert_true(values[3 + tag] == (double)(sets[row] >> tag & 1));
        }
        assert_true(values[0] == total / __builtin_popcountll(sets[row]));
    }
    fitted_free(&lists);
    fitted_free(&text);
    catenc_batch_free(batches[0]);
    catenc_batch_free(batches[1]);
}

TEST(each_class_gets_the_mean_of_the_members_shares) {
    fitted self = fit("target(each(x, sep=|), m=0)", NULL, BATCH("x: a a a|b b", "y: r g r s"));
    const char *const rows[] = {"a", "b", "a|b"};
    const double shares[][3] = {{1 / 3., 2 / 3., 0}, {0, 0.5, 0.5}, {1 / 6., 7 / 12., 0.25}};
    catenc_batch *batch = strings(rows, 3);
    const double *dense = encode(&self, batch);
    catenc_matrix sparse;
    assert_ok(catenc_encoder_transform_sparse(self.encoder, NULL, batch, 1, &sparse, &last_error));
    for (size_t row = 0; row < 3; row++) {
        double lone[3];
        double spread[3] = {0};
        assert_ok(catenc_encoder_transform_row(
            self.encoder, &(catenc_text){rows[row], strlen(rows[row])}, lone, &last_error));
        for (int64_t at = sparse.row_starts[row]; at < sparse.row_starts[row + 1]; at++)
            spread[sparse.indices[at]] = ((const double *)sparse.values)[at];
        for (size_t output = 0; output < 3; output++)
            assert_true(fabs(dense[3 * row + output] - shares[row][output]) < 1e-15);
        assert_true(same_bits(lone, dense + 3 * row, 3) && same_bits(spread, lone, 3));
    }
    catenc_bytes_free(sparse.values);
    catenc_bytes_free(sparse.indices);
    catenc_bytes_free(sparse.row_starts);
    catenc_batch_free(batch);
    fitted_free(&self);
}

static int release_all(void **state) {
    return release_batches(state) + release_arrays(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_is_read_as_each_tool_writes_it),
        cmocka_unit_test(pieces_and_words_meet_the_key_rule),
        cmocka_unit_test(unicode_is_folded_or_refused),
        cmocka_unit_test(arrow_lists_and_levels_are_read),
        cmocka_unit_test(the_rules_are_for_rows_with_no_seen_member),
        cmocka_unit_test(each_row_of_a_long_batch_leaves_out_its_own_weight),
        cmocka_unit_test(any_form_order_layout_and_threads_give_the_same_bits),
        cmocka_unit_test(each_class_gets_the_mean_of_the_members_shares),
    };
    return cmocka_run_group_tests(tests, NULL, release_all);
}
