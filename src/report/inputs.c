/* What each feature reads. */
#include "report/report.h"

static const char *const uses[] = {
    [READ_KEYS] = "key", [READ_NUMBERS] = "number", [READ_TIMES] = "time", [READ_LISTS] = "list"};

static void add_input(catenc_table *table, const char *name, column_use use, const char *role,
                      const feature *asked, const key_term *term) {
    ce_table_add_string(table, name);
    ce_table_add_string(table, uses[use]);
    ce_table_add_string(table, role);
    ce_table_add_string(table, asked ? asked->name : NULL);
    if (term) {
        byte_buffer text = {0};
        ce_term_print(term, &text);
        ce_table_take(table, &text);
        ce_release(text.data);
    } else {
        ce_table_add_string(table, NULL);
    }
    ce_table_add_number(table,
                        asked && (asked->kind->reads_order || asked->order.kind == ORDER_FIRST));
    ce_table_add_number(table, asked && asked->kind->reads_all_keys);
    ce_table_add_number(table, asked && (asked->window.is_set || asked->delay.is_set));
}

static void add_term(catenc_table *table, const key_term *term, const char *role,
                     const feature *asked) {
    add_input(table, term->column, term_use(term), role, asked, term);
}

catenc_status ce_report_inputs(const fit_plan *plan, catenc_table **result, catenc_error *error) {
    catenc_table table =
        TABLE_OF("column", "read_as", "role", "feature", "term", "order", "all_keys", "lengths");
    for (const feature *own = plan->features; own < plan->features + plan->feature_count; own++) {
        for (size_t part = 0; part < own->part_count; part++)
            add_term(&table, own->parts[part], "key", own);
        if (own->unit)
            add_term(&table, own->unit, "unit", own);
        if (own->measure != NO_INDEX)
            add_input(&table, own->of, READ_NUMBERS,
                      feature_is_cross_fitted(plan, own) ? "target" : "measure", own, NULL);
    }
    if (plan->options.id)
        add_input(&table, plan->options.id->column, READ_KEYS, "id", NULL, NULL);
    return ce_table_finish(&table, CATENC_OK, result, error);
}
