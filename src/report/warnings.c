/* What a fit warns about, and the measures that other reports share. */
#include "report/report.h"

/* Fewer keys or rows than this are a handful, about which nothing can be said. */
enum { HANDFUL = 20, USUAL_FOLDS = 20 };

bool ce_speaks_for_column(const spec *plan, size_t index) {
    const vocabulary_plan *planned = &plan->vocabularies[index];
    for (size_t i = 0; planned->listed && i < plan->served_vocabulary_count; i++) {
        const vocabulary_plan *other = &plan->vocabularies[i];
        if (other->term == planned->term && (!other->listed || i < index))
            return false;
    }
    return planned->part_count == 0;
}

bool ce_is_id_like(const catenc_model *model, size_t index) {
    uint32_t once = model->vocabularies[index].seen_once;
    return once > HANDFUL && once >= 0.9 * model->dictionaries[index]->size;
}

/* Far means both a large gap and one that chance, in the pool or in the new rows, cannot explain.
 */
bool ce_is_far_more_unseen(const catenc_model *model, size_t index, double unseen, double rows) {
    double expected = expected_unseen(model, index);
    double chance = MAX(expected, 1 / (double)(model->rows + 1));
    double noise = sqrt(chance * (1 - chance) * (1 / rows + 1 / (double)model->rows));
    double gap = unseen / rows - expected;
    return unseen >= HANDFUL && gap > MIN(expected + 0.05, 0.2) && gap > 4 * noise;
}

uint32_t ce_commonest_id(const catenc_model *model, size_t index) {
    const dictionary *keys = model->dictionaries[index];
    const double *counts = model->vocabularies[index].counts;
    uint32_t best = 0;
    for (uint32_t id = 1; id < keys->size; id++)
        if (best == keys->missing_id || (counts[id] > counts[best] && id != keys->missing_id))
            best = id;
    return best;
}

number_text ce_percent(double share) {
    double percent = 100 * share;
    number_text result = ce_number(ce_round_digits(percent, percent < 99 ? 2 : 3));
    size_t length = strlen(result.text);
    memcpy(result.text + length, "%", 2);
    return result;
}

catenc_status ce_report_fit_warnings(const catenc_model *model, catenc_table **result,
                                     catenc_error *error) {
    const spec *plan = model->plan;
    catenc_table table = TABLE_OF("column", "warning");
    const catenc_table *found = model->guard_warnings;
    for (size_t cell = 0; found && cell < 2 * catenc_table_rows(found); cell++)
        ce_table_add_text(&table, catenc_table_text(found, cell / 2, cell % 2));
    for (size_t i = 0; i < plan->served_vocabulary_count; i++) {
        const char *name = plan->vocabularies[i].name;
        if (!ce_speaks_for_column(plan, i))
            continue;
        if (ce_is_id_like(model, i)) {
            ce_table_add_string(&table, name);
            ce_table_print(&table,
                           "column %s looks like an id: %u of its %u keys occur once, so most new "
                           "keys will be unseen; drop it, or use a coarser column",
                           ce_quote_name(name).text, model->vocabularies[i].seen_once,
                           model->dictionaries[i]->size);
        }
        if (model->vocabularies[i].has_rounded_ids) {
            ce_table_add_string(&table, name);
            ce_table_print(&table,
                           "column %s holds floats too large to be exact (2^53 and up; 2^24 for "
                           "float32), so its ids may already be rounded together; read it as text "
                           "or integers",
                           ce_quote_name(name).text);
        }
    }
    if (model->fold_count > USUAL_FOLDS) {
        ce_table_add_string(&table, NULL);
        ce_table_print(&table,
                       "%u folds are over %d: the nearer to leave-one-out, the more a model can "
                       "read a row's label from its value; 5 are usually enough",
                       model->fold_count, USUAL_FOLDS);
    }
    return ce_table_finish(&table, CATENC_OK, result, error);
}
