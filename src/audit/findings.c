/* What the checks share: writing a finding, and picking its examples. */
#include "audit/audit.h"

void ce_say_key(audit_report *report, uint32_t id) {
    vocabulary keys = model_keys(report->model, report->vocabulary);
    for (size_t part = 0; part < keys.part_count; part++)
        SAY(report, "%s%s", part > 0 ? "*" : "",
            ce_key_quote(vocabulary_key(&keys, id, part)).text);
}

void ce_add_finding(audit_report *report, const feature *about, const char *check,
                    finding_level level, double value, double expected) {
    static const char *const levels[] = {"ok", "note", "warning", "failure"};
    const vocabulary_plan *planned = report->model->plan->vocabularies;
    catenc_table *table = &report->table;
    ce_table_add_string(table,
                        report->vocabulary == NO_INDEX ? NULL : planned[report->vocabulary].name);
    ce_table_add_string(table, about ? about->name : NULL);
    ce_table_add_string(table, check);
    ce_table_add_string(table, levels[level]);
    ce_table_add_number(table, value);
    ce_table_add_number(table, expected);
    ce_table_take(table, &report->finding);
    ce_table_take(table, &report->advice);
}

bool ce_has_own_value(const catenc_model *model, const feature *asked, uint32_t id) {
    const value_table *table = &model->features[asked - model->plan->features].table;
    vocabulary keys = model_keys(model, asked->vocabulary);
    if (asked->missing.kind != RULE_CATEGORY && vocabulary_is_missing(&keys, id))
        return false;
    return table->rare_categories == 0 ||
           *table_row(table, id) != *table_row(table, table->rare_member);
}

void ce_leaders_offer(leaders *best, uint32_t id, double score) {
    if (best->count == EXAMPLES && score <= best->scores[EXAMPLES - 1])
        return;
    size_t at = best->count < EXAMPLES ? best->count++ : EXAMPLES - 1;
    for (; at > 0 && best->scores[at - 1] < score; at--) {
        best->ids[at] = best->ids[at - 1];
        best->scores[at] = best->scores[at - 1];
    }
    best->ids[at] = id;
    best->scores[at] = score;
}
