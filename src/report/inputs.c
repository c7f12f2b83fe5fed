/* What each feature reads. */
#include "report/report.h"

static const char *const uses[] = {
    [READ_KEYS] = "key", [READ_NUMBERS] = "number", [READ_TIMES] = "time", [READ_LISTS] = "list"};

static void add_input(catenc_table *table, const char *name, const char *use, const char *role,
                      const feature *asked) {
    ce_table_add_string(table, name);
    ce_table_add_string(table, use);
    ce_table_add_string(table, role);
    ce_table_add_string(table, asked ? asked->name : NULL);
}

catenc_status ce_report_inputs(const spec *plan, catenc_table **result, catenc_error *error) {
    catenc_table table = TABLE_OF("column", "read_as", "role", "feature");
    for (const feature *own = plan->features; own < plan->features + plan->feature_count; own++) {
        for (size_t part = 0; part < own->part_count; part++)
            add_input(&table, own->parts[part]->column, uses[term_use(own->parts[part])], "key",
                      own);
        if (own->unit)
            add_input(&table, own->unit->column, uses[term_use(own->unit)], "unit", own);
        if (own->measure != NO_INDEX)
            add_input(&table, own->of, uses[READ_NUMBERS],
                      feature_is_cross_fitted(plan, own) ? "target" : "measure", own);
    }
    if (plan->options.id)
        add_input(&table, plan->options.id->column, uses[READ_KEYS], "id", NULL);
    return ce_table_finish(&table, CATENC_OK, result, error);
}
