/* What a model is: its features, and the facts of its fit. */
#include "report/report.h"

static void add_vocabulary_cells(const catenc_model *model, size_t index, catenc_table *table,
                                 byte_buffer *text) {
    const feature *asked = &model->plan->features[index];
    const value_table *values = &model->features[index].table;
    double size = model->dictionaries[asked->vocabulary]->size;
    ce_table_add_number(table, size);
    ce_table_add_number(table, model->vocabularies[asked->vocabulary].seen_once / size);
    ce_table_add_number(table, values->m);
    ce_table_add_number(table, values->prior);
    ce_print_rule(asked->unknown, text);
    ce_table_take(table, text);
    ce_print_rule(asked->missing, text);
    ce_table_take(table, text);
}

static catenc_status report_features(const catenc_model *model, catenc_table **result,
                                     catenc_error *error) {
    const fit_plan *plan = model->plan;
    catenc_table table =
        TABLE_OF("name", "feature", "categories", "seen_once", "m", "prior", "unseen", "missing");
    byte_buffer text = {0};
    for (size_t i = 0; i < plan->feature_count; i++) {
        const feature *asked = &plan->features[i];
        ce_table_add_string(&table, asked->name);
        ce_plan_print_feature(asked, false, &text);
        ce_table_take(&table, &text);
        if (asked->vocabulary != NO_INDEX) {
            add_vocabulary_cells(model, i, &table, &text);
            continue;
        }
        for (int empty = 0; empty < 4; empty++)
            ce_table_add_number(&table, NAN);
        ce_table_add_string(&table, "hashed");
        ce_table_add_string(&table, asked->gives_index ? "-1" : "0");
    }
    ce_release(text.data);
    return ce_table_finish(&table, CATENC_OK, result, error);
}

static void add_target_facts(const catenc_model *model, catenc_table *table) {
    ce_table_add_string(table, "target");
    ce_table_add_string(table, !model->classes              ? "numeric"
                               : model_is_multiclass(model) ? "multiclass"
                                                            : "binary");
    if (model_is_multiclass(model)) {
        ce_table_add_string(table, "classes");
        ce_table_add_number(table, model->class_count);
    } else if (model->classes) {
        char buffer[NUMBER_TEXT];
        ce_table_add_string(table, "positive");
        ce_table_add_text(table, ce_key_text(dictionary_key(model->classes, 0), buffer));
    }
}

static catenc_status report_facts(const catenc_model *model, catenc_table **result,
                                  catenc_error *error) {
    catenc_table table = TABLE_OF("name", "value");
    ce_table_add_string(&table, "rows");
    ce_table_add_number(&table, (double)model->rows);
    if (model->plan->needs_target)
        add_target_facts(model, &table);
    byte_buffer text = {0};
    ce_print_fit_options(&model->plan->options, &text);
    ce_table_add_string(&table, "options");
    ce_table_take(&table, &text);
    ce_release(text.data);
    return ce_table_finish(&table, CATENC_OK, result, error);
}

catenc_status catenc_model_report(const catenc_model *model, catenc_topic topic,
                                  catenc_table **table, catenc_error *error) {
    *table = NULL;
    switch (topic) {
    case CATENC_OUTPUTS:
        return ce_report_outputs(model, table, error);
    case CATENC_FEATURES:
        return report_features(model, table, error);
    case CATENC_INPUTS:
        return ce_report_inputs(model->plan, table, error);
    case CATENC_FACTS:
        return report_facts(model, table, error);
    case CATENC_WARNINGS:
        return ce_report_fit_warnings(model, table, error);
    default:
        return FAIL(error, CATENC_BAD_USAGE, "a model has no report on topic %d", (int)topic);
    }
}
