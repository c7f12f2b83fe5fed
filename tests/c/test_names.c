/* The names of features that would share one, the columns of a one-hot, and a key's spellings. */
#include "catenc/history.h"
#include "support/fitted.h"

static void assert_names(const char *features, const char *options, const char *expected) {
    catenc_tally *tally;
    catenc_table *table;
    char names[400] = "";
    char written[800] = "";
    assert_ok(catenc_tally_create(features, options, &tally, &last_error));
    assert_ok(catenc_tally_report(tally, CATENC_FEATURES, &table, &last_error));
    for (size_t row = 0; row < catenc_table_rows(table); row++) {
        snprintf(strchr(names, 0), sizeof names - strlen(names), "%s%s", row ? " " : "",
                 text_at(table, row, "name"));
        snprintf(strchr(written, 0), sizeof written - strlen(written), "%s\n",
                 text_at(table, row, "feature"));
    }
    assert_string_equal(names, expected);
    catenc_table_free(table);
    /* Written out and read again, they are the same features under the same names. */
    catenc_tally *again;
    assert_ok(catenc_tally_create(written, NULL, &again, &last_error));
    assert_ok(catenc_tally_merge(tally, again, &last_error));
    catenc_tally_free(again);
    catenc_tally_free(tally);
}

TEST(namesakes_show_only_how_they_differ) {
    assert_names("target(a, m=1, unknown=0), target(a, m=50, unknown=0), count(a, log=true)", NULL,
                 "a_target_m1 a_target_m50 a_count");
    assert_names("count(a), count(a, log=true), count(a, unit=u), count(a, min_count=2.5)", NULL,
                 "a_count a_count_log a_count_unit_u a_count_min_count_2_5");
    assert_names("target(a), target(a, m=auto), target(a, m=2)", "m=10",
                 "a_target a_target_mauto a_target_m2");
    assert_names("label(a, order=[S, \"<M>\"]), label(a, order=count, unknown=-2)", NULL,
                 "a_label_order_S_M a_label_order_count_unknown_-2");
    assert_names("hash(a, buckets=4), hash(a, buckets=4, signed=false)", NULL,
                 "a_hash a_hash_signed_false");
    assert_names("count(a*prefix(b, 2)), count(a*prefix(b, 3)), quantile(a, of=x, q=0.5), "
                 "quantile(a, of=x, q=1)",
                 NULL,
                 "a_x_b_prefix_2_count a_x_b_prefix_3_count a_x_quantile_q0_5 a_x_quantile_q1");
    assert_names(
        "count(bin(x, [1])), count(bin(x, [1, 2])), label(bin(x, [-1])), label(bin(x, [2]))", NULL,
        "x_bin_2_count x_bin_3_count x_bin_-1_label x_bin_2_label");
    assert_names("count(a*b), count(a_x_b)", NULL, "a_x_b_count a_x_b_count_2");
}

/* An underscore and the first word of the list take 39 bytes, and then 40. */
#define LETTERS_38 "abcdefghijklmnopqrstuvwxyzabcdefghijkl"

TEST(an_option_in_a_name_takes_no_word_after_40_bytes) {
    assert_names("label(a), label(a, order=[" LETTERS_38 ", z])", NULL,
                 "a_label a_label_order_" LETTERS_38 "_z");
    assert_names("label(a), label(a, order=[" LETTERS_38 "m, z])", NULL,
                 "a_label a_label_order_" LETTERS_38 "m");
}

static catenc_status try_history(const char *features) {
    catenc_history *history = NULL;
    const catenc_status status = catenc_history_create(features, "time=t", &history, &last_error);
    catenc_history_free(history);
    return status;
}

static void assert_same_history(const char *features, const char *in_full) {
    catenc_history *one, *other;
    assert_ok(catenc_history_create(features, "time=t", &one, &last_error));
    assert_ok(catenc_history_create(in_full, "time=t", &other, &last_error));
    assert_ok(catenc_history_compare(one, other, &last_error));
    catenc_history_free(one);
    catenc_history_free(other);
}

TEST(a_list_of_windows_makes_a_feature_for_each) {
    assert_same_history("count(a, window=[1h, 24h], delay=1), count(a)",
                        "count(a, window=1h, delay=1, name=a_count_1h), "
                        "count(a, window=1d, delay=1, name=a_count_24h), count(a, name=a_count)");
    assert_same_history("count(a, window=[1.5H])", "count(a, window=90m, name=a_count_1_5H)");
    assert_same_history("count(a, name=n, window=[5, 1w])",
                        "count(a, window=5, name=n_5), count(a, window=7d, name=n_1w)");
    assert_same_history("count(a, window=[1h]), count(a, window=[1h, 2h], unit=u)",
                        "count(a, window=1h, name=a_count_1h), "
                        "count(a, window=1h, unit=u, name=a_count_1h_unit_u), "
                        "count(a, window=2h, unit=u, name=a_count_2h)");
    assert_fails(try_history("count(a, window=[1h, 1h])"), CATENC_BAD_USAGE, "are the same");
    assert_fails(try_history("count(a, window=[])"), CATENC_BAD_USAGE, "expected a length");
    assert_fails(try_history("count(a, window=[1h 2h])"), CATENC_BAD_USAGE, "a comma or ]");
    assert_fails(try_history("count(a, delay=[1h])"), CATENC_BAD_USAGE, "only window");
    char many[600] = "count(a, window=[0";
    for (int i = 1; i <= 100; i++)
        snprintf(strchr(many, 0), sizeof many - strlen(many), ",%d%s", i, i < 100 ? "" : "])");
    assert_fails(try_history(many), CATENC_PAST_LIMIT, "limit of 100");
}

TEST(lengths_may_be_spelled_as_in_pandas) {
    assert_same_history("count(a, window=30min, delay=1H), count(b, window=1W, delay=1D), "
                        "count(c, window=30T, delay=10S), count(d, window=5L, delay=5U)",
                        "count(a, window=30m, delay=1h), count(b, window=7d, delay=24h), "
                        "count(c, window=30m, delay=10s), count(d, window=5ms, delay=5000N)");
    assert_fails(try_history("count(a, window=3M)"), CATENC_BAD_USAGE, "30d or 365d");
    assert_fails(try_history("count(a, window=[1d, 1MS])"), CATENC_BAD_USAGE, "months or years");
    assert_fails(try_history("count(a, delay=1y)"), CATENC_BAD_USAGE, "months or years");
}

static void assert_columns(const char *features, catenc_batch *pool, const char *expected) {
    fitted model = fit(features, NULL, pool);
    catenc_table *outputs;
    assert_ok(catenc_model_report(model.model, CATENC_OUTPUTS, &outputs, &last_error));
    char keys[100] = "";
    for (size_t row = 0; row < catenc_table_rows(outputs); row++)
        snprintf(strchr(keys, 0), sizeof keys - strlen(keys), "%s",
                 text_at(outputs, row, "name") + strlen("x_onehot"));
    assert_string_equal(keys, expected);
    catenc_table_free(outputs);
    fitted_free(&model);
}

TEST(a_list_fixes_the_columns_whatever_the_pool) {
    catenc_batch *pools[] = {BATCH("x: p"), BATCH("x: r q _ p")};
    for (size_t i = 0; i < COUNT(pools); i++) {
        assert_columns("onehot(x, order=[q, p, r])", pools[i], "_q_p_r");
        assert_columns("onehot(x, order=[q, \"\", p, r], drop=first)", pools[i], "_missing_p_r");
        fitted model = fit("onehot(x, order=[q, p, r], unknown=7)", NULL, pools[i]);
        assert_values(encode(&model, BATCH("x: r p _ new")), 0, 0, 1, 0, 1, 0, 7, 7, 7, 7, 7, 7);
        fitted_free(&model);
    }
    assert_fails(try_fit("onehot(x, order=[p])", NULL, BATCH("x: p z")), CATENC_BAD_DATA, "\"z\"");
    assert_fails(try_fit("onehot(words(x), order=[p, q])", NULL, BATCH("x: p-q q-z")),
                 CATENC_BAD_DATA, "row 1");
}

TEST(if_binary_drops_one_of_two_columns) {
    const char *feature = "onehot(x, drop=if_binary)";
    assert_columns(feature, BATCH("x: a"), "_a");
    assert_columns(feature, BATCH("x: b a"), "_b");
    assert_columns(feature, BATCH("x: b a _"), "_a_b_missing");
    assert_columns("onehot(x, drop=if_binary, missing=nan)", BATCH("x: b a _"), "_b");
    assert_columns("onehot(x, drop=if_binary, order=[b, a])", BATCH("x: a _"), "_a");
    fitted model = fit(feature, NULL, BATCH("x: b a"));
    assert_values(encode(&model, BATCH("x: a b")), 0, 1);
    fitted_free(&model);
    /* An unseen key looks like the dropped one only if one was dropped. */
    for (size_t dropped = 0; dropped < 2; dropped++) {
        model = fit(feature, NULL, dropped ? BATCH("x: b a") : BATCH("x: a"));
        assert_values(encode(&model, BATCH("x: new")), 0);
        catenc_table *warnings;
        assert_ok(catenc_encoder_report(model.encoder, CATENC_WARNINGS, &warnings, &last_error));
        assert_int_equal(catenc_table_rows(warnings), dropped);
        catenc_table_free(warnings);
        fitted_free(&model);
    }
}

TEST(a_cross_is_found_whatever_its_blanks) {
    fitted model = fit("count(x*z), count(xz)", NULL, BATCH("x: a b", "z: c c", "xz: d d"));
    catenc_table *table;
    assert_ok(catenc_model_categories(model.model, "x * z", &table, &last_error));
    assert_int_equal(catenc_table_rows(table), 2);
    catenc_table_free(table);
    assert_fails(catenc_model_categories(model.model, "x z", &table, &last_error), CATENC_NO_COLUMN,
                 "x z");
    fitted_free(&model);
}

TEST(a_count_of_bins_finds_the_edges_that_it_may_have_become) {
    fitted model =
        fit("count(bin(x, [1, 2])), count(bin(x, [1, 2, 3]))", NULL, BATCH("x: 1 2 3 4"));
    const char *names[] = {"bin(x,3)", "bin(x, 4)", "bin(x, 9)"};
    catenc_table *table;
    for (size_t i = 0; i < COUNT(names); i++) {
        assert_ok(catenc_model_categories(model.model, names[i], &table, &last_error));
        assert_int_equal(catenc_table_rows(table), i == 0 ? 3 : 4);
        catenc_table_free(table);
    }
    assert_fails(catenc_model_categories(model.model, "bin(x, 2)", &table, &last_error),
                 CATENC_NO_COLUMN, "bin(x, [1, 2])");
    fitted_free(&model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(namesakes_show_only_how_they_differ),
        cmocka_unit_test(an_option_in_a_name_takes_no_word_after_40_bytes),
        cmocka_unit_test(a_list_of_windows_makes_a_feature_for_each),
        cmocka_unit_test(lengths_may_be_spelled_as_in_pandas),
        cmocka_unit_test(a_list_fixes_the_columns_whatever_the_pool),
        cmocka_unit_test(if_binary_drops_one_of_two_columns),
        cmocka_unit_test(a_cross_is_found_whatever_its_blanks),
        cmocka_unit_test(a_count_of_bins_finds_the_edges_that_it_may_have_become),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
