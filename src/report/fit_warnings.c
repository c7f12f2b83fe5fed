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

double ce_pool_weight(const catenc_model *model, size_t index) {
    double total = 0;
    for (size_t id = 0; id < model->dictionaries[index]->size; id++)
        total += model->vocabularies[index].counts[id];
    return total;
}

double ce_pool_keys(const catenc_model *model, size_t index) {
    const spec *plan = model->plan;
    if (!plan->vocabularies[index].has_members)
        return (double)model->rows;
    /* The rows' weight is a feature's N, with any missing rows that it left out. */
    const uint32_t missing = model->dictionaries[index]->missing_id;
    double weight = 0;
    for (size_t i = 0; i < plan->feature_count; i++) {
        const feature *asked = &plan->features[i];
        const bool excuses = asked->missing.kind != RULE_CATEGORY && missing != NO_ID;
        if (asked->vocabulary == index && !asked->unit)
            weight = MAX(weight, model->features[i].table.total +
                                     (excuses ? model->vocabularies[index].counts[missing] : 0));
    }
    return ce_pool_weight(model, index) * (weight > 0 ? (double)model->rows / weight : 1);
}

/* Then even a key that occurs once says something. */
static bool is_valued_by_spelling(const spec *plan, size_t index) {
    for (size_t i = 0; i < plan->feature_count; i++)
        if (plan->features[i].vocabulary == index &&
            plan->features[i].unknown.kind == RULE_SPELLING)
            return true;
    return false;
}

bool ce_is_id_like(const catenc_model *model, size_t index) {
    uint32_t once = model->vocabularies[index].seen_once;
    return once > HANDFUL && once >= 0.9 * model->dictionaries[index]->size &&
           (!model->plan->vocabularies[index].has_members ||
            expected_unseen(model, index) >= 0.9) &&
           !is_valued_by_spelling(model->plan, index);
}

/* Far means both a large gap and one that chance, in the pool or in the new rows, cannot explain.
 */
bool ce_is_far_more_unseen(const catenc_model *model, size_t index, double unseen, double rows) {
    double expected = expected_unseen(model, index);
    const double pool_keys = ce_pool_keys(model, index);
    double chance = MAX(expected, 1 / (pool_keys + 1));
    double noise = sqrt(chance * (1 - chance) * (1 / rows + 1 / pool_keys));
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
