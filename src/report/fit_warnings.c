/* What a fit warns about: the guards' findings, and then what the model itself shows. Only the
 * latter is left in a model that was loaded from a file. */
#include "report/report.h"

enum { USUAL_FOLDS = 20 };

catenc_status ce_report_fit_warnings(const catenc_model *model, catenc_table **result,
                                     catenc_error *error) {
    const fit_plan *plan = model->plan;
    catenc_table table = TABLE_OF("column", "warning");
    const catenc_table *found = model->guard_warnings;
    for (size_t cell = 0; found && cell < 2 * catenc_table_rows(found); cell++)
        ce_table_add_text(&table, catenc_table_text(found, cell / 2, cell % 2));
    for (size_t i = 0; i < plan->served_vocabulary_count; i++) {
        const char *name = plan->vocabularies[i].name;
        if (!ce_speaks_for_column(plan, i))
            continue;
        if (ce_is_id_like(model, i)) {
            const bool has_times = ce_has_time_keys(model, i);
            WARN(&table, name,
                 "column %s %s: %u of its %u keys occur once, so most new keys will be "
                 "unseen; %s",
                 ce_quote_name(name).text, has_times ? "holds times" : "looks like an id",
                 model->vocabularies[i].seen_once, model->dictionaries[i]->size,
                 has_times ? TIME_KEYS_ADVICE : "drop it, or use a coarser column");
        }
        if (model->vocabularies[i].has_rounded_ids) {
            WARN(&table, name,
                 "column %s holds floats too large to be exact (2^53 and up; 2^24 for "
                 "float32), so its ids may already be rounded together; read it as text "
                 "or integers",
                 ce_quote_name(name).text);
        }
    }
    if (model->fold_count > USUAL_FOLDS) {
        WARN(&table, NULL,
             "%u folds are over %d: the nearer to leave-one-out, the more a model can "
             "read a row's label from its value; 5 are usually enough",
             model->fold_count, USUAL_FOLDS);
    }
    return ce_table_finish(&table, CATENC_OK, result, error);
}
