/* The tables that the exports carry give what the model does. */
#include "report/lookups.h"
#include "support/fitted.h"

static catenc_table *lookup(const fitted *model, lookup_topic topic, size_t index) {
    catenc_table *table = NULL;
    assert_ok(ce_report_lookups(model->model, topic, index, &table, &last_error));
    return table;
}

static size_t id_of(const catenc_table *keys, const char *text, size_t unseen) {
    for (size_t row = 0; row < catenc_table_rows(keys); row++)
        if (strcmp(text_at(keys, row, "text"), text) == 0)
            return (size_t)number_at(keys, row, "id");
    return unseen;
}

TEST(a_listed_text_leads_to_the_value_of_its_key) {
    fitted model = fit("target(x, m=1)", NULL, BATCH("x: true true 0 B", "y: 1 1 0 1"));
    catenc_table *keys = lookup(&model, LOOKUP_KEYS, 0), *values = lookup(&model, LOOKUP_VALUES, 0);
    const char *const served[] = {"TRUE", "-0", "B", "new"};
    const double *expected = encode(&model, BATCH("x: TRUE -0 B new"));
    assert_int_equal(catenc_table_rows(values), 3 + 2);
    for (size_t row = 0; row < 4; row++)
        assert_true(number_at(values, id_of(keys, served[row], 3), "") == expected[row]);
    catenc_table_free(keys);
    catenc_table_free(values);
    fitted_free(&model);
}

TEST(each_topic_has_a_row_for_each_of_its_things) {
    fitted model = fit("count(bin(n, [1, 5])*x), hash(x, buckets=4)", "missing=[NA, none]",
                       BATCH("n: 0 3 3", "x: A A NA"));
    const struct {
        lookup_topic topic;
        size_t index, rows;
    } cases[] = {{LOOKUP_FEATURES, 0, 2},
                 {LOOKUP_KEY_RULE, 0, 1},
                 {LOOKUP_MISSING_TEXTS, 0, 2},
                 {LOOKUP_STEPS, 0, 2},
                 {LOOKUP_KEYS, 2, 3}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        catenc_table *table = lookup(&model, cases[i].topic, cases[i].index);
        assert_int_equal(catenc_table_rows(table), cases[i].rows);
        catenc_table_free(table);
    }
    fitted_free(&model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_listed_text_leads_to_the_value_of_its_key),
        cmocka_unit_test(each_topic_has_a_row_for_each_of_its_things),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
