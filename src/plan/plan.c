#include "plan/plan.h"

static void clear_words(const word_list *list) {
    for (size_t i = 0; i < list->count; i++)
        ce_release(list->words[i]);
    ce_release((void *)list->words);
    ce_dictionary_free(list->keys);
}

static void clear_feature(feature *cleared) {
    clear_words(&cleared->order.list);
    for (size_t part = 0; part < cleared->part_count; part++)
        ce_term_free(cleared->parts[part]);
    ce_term_free(cleared->unit);
    ce_release(cleared->of);
    ce_release(cleared->name);
}

fit_plan *ce_plan_share(fit_plan *shared) {
    shared->owners++;
    return shared;
}

void ce_plan_free(fit_plan *shared) {
    if (!shared || --shared->owners > 0)
        return;
    for (size_t i = 0; i < shared->feature_count; i++)
        clear_feature(&shared->features[i]);
    for (size_t i = 0; i < shared->vocabulary_count; i++)
        ce_release(shared->vocabularies[i].name);
    ce_release(shared->features);
    ce_release((void *)shared->inputs);
    ce_release((void *)shared->terms);
    ce_release(shared->measures);
    ce_release(shared->vocabularies);
    clear_words(&shared->options.missing);
    ce_release(shared->options.positive);
    ce_release(shared->options.target);
    ce_release(shared->options.time);
    ce_release(shared->options.label_time);
    ce_release(shared->options.arrival_time);
    ce_term_free(shared->options.id);
    ce_release(shared);
}

static bool is_in_format_1(const feature *asked) {
    return asked->kind->is_in_format_1 && !asked->of && asked->drop != DROP_IF_BINARY &&
           asked->dropout == 0 &&
           !(asked->kind->options & OPTION_COLUMNS && asked->order.kind == ORDER_LISTED);
}

bool ce_plan_is_in_format_1(const fit_plan *plan) {
    bool fits =
        !plan->has_functions && !plan->options.missing.keys && !has_stream_options(&plan->options);
    for (size_t i = 0; i < plan->feature_count; i++)
        fits &= is_in_format_1(&plan->features[i]);
    return fits;
}
