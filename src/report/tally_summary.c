/* What a tally holds so far. */
#include "tally/tally.h"

#include "report/report.h"

static catenc_table report_features(const catenc_tally *tally, byte_buffer *text) {
    catenc_table table = TABLE_OF("name", "feature", "categories");
    for (size_t i = 0; i < tally->plan->feature_count; i++) {
        const feature *asked = &tally->plan->features[i];
        ce_table_add_string(&table, asked->name);
        ce_plan_print_feature(asked, false, text);
        ce_table_take(&table, text);
        ce_table_add_number(&table, asked->vocabulary == NO_INDEX
                                        ? (double)NAN
                                        : tally->dictionaries[asked->vocabulary]->size);
    }
    return table;
}

static catenc_table report_facts(const catenc_tally *tally, byte_buffer *text) {
    catenc_table table = TABLE_OF("name", "value");
    ce_table_add_string(&table, "rows");
    ce_table_add_number(&table, (double)tally->counted_rows);
    ce_table_add_string(&table, "options");
    ce_print_fit_options(&tally->plan->options, text);
    ce_table_take(&table, text);
    return table;
}

catenc_status catenc_tally_report(const catenc_tally *tally, catenc_topic topic,
                                  catenc_table **result, catenc_error *error) {
    *result = NULL;
    if (topic == CATENC_INPUTS)
        return ce_report_inputs(tally->plan, result, error);
    if (topic != CATENC_FEATURES && topic != CATENC_FACTS)
        return FAIL(error, CATENC_BAD_USAGE, "a tally has no report on topic %d", (int)topic);
    byte_buffer text = {0};
    catenc_table table =
        topic == CATENC_FEATURES ? report_features(tally, &text) : report_facts(tally, &text);
    ce_release(text.data);
    return ce_table_finish(&table, CATENC_OK, result, error);
}
