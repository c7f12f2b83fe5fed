/* A history's reports, which only read it. */
#include "report/report.h"
#include "history/forms.h"
#include "history/warnings.h"

static catenc_table report_outputs(const fit_plan *plan, byte_buffer *text) {
    catenc_table table = TABLE_OF("name", "feature");
    for (size_t i = 0; i < plan->feature_count; i++) {
        ce_table_add_string(&table, plan->features[i].name);
        ce_plan_print_feature(&plan->features[i], false, text);
        ce_table_take(&table, text);
    }
    return table;
}

static catenc_table report_facts(const catenc_history *history, byte_buffer *text) {
    const bool has_dates = history->progress.has_events && history->scale.kind == CLOCK_INSTANTS;
    catenc_table table = TABLE_OF("name", "value");
    ce_table_add_string(&table, "time");
    ce_table_add_string(&table, history->plan->options.time);
    ce_table_add_string(&table, "label_time");
    ce_table_add_string(&table, history->plan->options.label_time);
    ce_table_add_string(&table, "assumed_time_unit");
    ce_table_add_string(&table, history->assumes_seconds && !has_dates ? "s" : NULL);
    ce_table_add_string(&table, "newest");
    ce_table_add_string(
        &table, history->progress.has_events ? TIME_TEXT(history, newest_time(history)) : NULL);
    ce_table_add_string(&table, "events");
    ce_table_add_number(&table, (double)ce_kept_events(history));
    ce_table_add_string(&table, "late");
    ce_table_add_number(&table, (double)history->progress.late);
    ce_table_add_string(&table, "repeated");
    ce_table_add_number(&table, (double)history->progress.repeated);
    ce_table_add_string(&table, "options");
    ce_print_fit_options(&history->plan->options, text);
    ce_table_take(&table, text);
    return table;
}

static catenc_table report_counters(const catenc_history *history) {
    catenc_table table = TABLE_OF("name", "rows", "unseen", "missing");
    for (size_t i = 0; i < history->plan->feature_count; i++) {
        ce_table_add_string(&table, history->plan->features[i].name);
        ce_table_add_number(&table, (double)history->progress.encoded);
        ce_table_add_number(&table, (double)history->windows[i].unseen);
        ce_table_add_number(&table, (double)history->windows[i].missing);
    }
    return table;
}

catenc_status catenc_history_report(const catenc_history *history, catenc_topic topic,
                                    catenc_table **result, catenc_error *error) {
    *result = NULL;
    if (topic == CATENC_INPUTS)
        return ce_report_inputs(history->plan, result, error);
    if (topic != CATENC_OUTPUTS && topic != CATENC_FACTS && topic != CATENC_COUNTERS &&
        topic != CATENC_WARNINGS)
        return FAIL(error, CATENC_BAD_USAGE, "a history has no report on topic %d", (int)topic);
    byte_buffer text = {0};
    catenc_table table = topic == CATENC_OUTPUTS    ? report_outputs(history->plan, &text)
                         : topic == CATENC_FACTS    ? report_facts(history, &text)
                         : topic == CATENC_WARNINGS ? ce_history_warnings(history)
                                                    : report_counters(history);
    ce_release(text.data);
    return ce_table_finish(&table, CATENC_OK, result, error);
}
