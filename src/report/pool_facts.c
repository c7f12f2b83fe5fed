/* What a model's counts say of its pool. Warnings and the audit both ask here, so they agree. */
#include "base/ticks.h"
#include "report/report.h"

/* Fewer keys or rows than this are a handful, about which nothing can be said. */
enum { HANDFUL = 20 };

bool ce_speaks_for_column(const fit_plan *plan, size_t index) {
    const vocabulary_plan *planned = &plan->vocabularies[index];
    for (size_t i = 0; planned->listed && i < plan->served_vocabulary_count; i++) {
        const vocabulary_plan *other = &plan->vocabularies[i];
        if (other->term == planned->term && (!other->listed || i < index))
            return false;
    }
    return planned->part_count == 0;
}

double ce_pool_keys(const catenc_model *model, size_t index) {
    const fit_plan *plan = model->plan;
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
static bool is_valued_by_spelling(const fit_plan *plan, size_t index) {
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

bool ce_has_time_keys(const catenc_model *model, size_t index) {
    const dictionary *keys = model->dictionaries[index];
    if (keys->size == 0 || !ce_speaks_for_column(model->plan, index))
        return false;
    char buffer[NUMBER_TEXT];
    const catenc_text text =
        ce_key_text(dictionary_key(keys, ce_commonest_id(model, index)), buffer);
    int64_t seconds;
    return text.data && ce_parse_seconds(text.data, text.length, &seconds);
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
