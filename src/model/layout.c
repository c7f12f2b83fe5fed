/* Laying a model out, after a freeze or a load: each feature's outputs and list, and the
 * strands. None of this is saved, since it follows from the plan and the tables. */
#include <assert.h>

#include "kinds/hashing.h"
#include "model/model.h"

/* Union-find. Each step also shortens the path. */
static size_t root_of(size_t *parents, size_t list) {
    while (parents[list] != list)
        list = parents[list] = parents[parents[list]];
    return list;
}

/* Writes each list's strand, and returns how many there are. */
static size_t number_strands(const catenc_model *model, size_t *numbers) {
    const fit_plan *plan = model->plan;
    for (size_t list = 0; list < model->list_count; list++)
        numbers[list] = list;
    for (size_t list = 0; list < plan->served_vocabulary_count; list++) {
        for (size_t part = 0; part < plan->vocabularies[list].part_count; part++) {
            const size_t one = root_of(numbers, list);
            const size_t other = root_of(numbers, plan->vocabularies[list].parts[part]);
            numbers[MAX(one, other)] = MIN(one, other);
        }
    }
    /* A list's parent is an earlier one, and so has its number already. */
    size_t count = 0;
    for (size_t list = 0; list < model->list_count; list++)
        numbers[list] = numbers[list] == list ? count++ : numbers[numbers[list]];
    return count;
}

static catenc_status find_strands(const catenc_model *model, strand_set *found,
                                  catenc_error *error) {
    const size_t lists = model->list_count;
    const size_t features = model->plan->feature_count;
    ALLOCATE(found->room, 3 * lists + 2 * features, error);
    size_t *numbers = found->room;
    found->count = number_strands(model, numbers);
    ALLOCATE(found->each, found->count, error);
    for (size_t list = 0; list < lists; list++)
        found->each[numbers[list]].list_count++;
    for (size_t i = 0; i < features; i++)
        found->each[numbers[model->features[i].list]].feature_count++;

    size_t *next = numbers + lists;
    for (strand *part = found->each; part < found->each + found->count; part++) {
        const strand counted = *part;
        *part = (strand){.lists = next, .features = next + counted.list_count};
        next += counted.list_count + counted.feature_count;
        found->most_lists = MAX(found->most_lists, counted.list_count);
    }
    found->whole = (strand){next, lists, next + lists, features};
    for (size_t list = 0; list < lists; list++) {
        strand *part = &found->each[numbers[list]];
        found->whole.lists[list] = part->lists[part->list_count++] = list;
    }
    for (size_t i = 0; i < features; i++) {
        strand *part = &found->each[numbers[model->features[i].list]];
        found->whole.features[i] = part->features[part->feature_count++] = i;
    }
    return CATENC_OK;
}

catenc_status ce_model_lay_out(catenc_model *model, catenc_error *error) {
    assert(model->output_count == 0 && !model->strands.room);
    const fit_plan *plan = model->plan;
    model->list_count = plan->served_vocabulary_count;
    for (size_t i = 0; i < plan->feature_count; i++) {
        const feature *asked = &plan->features[i];
        model_feature *placed = &model->features[i];
        output_form form = form_of(asked);
        placed->first_output = model->output_count;
        placed->list = form == FORM_HASHED ? model->list_count++ : asked->vocabulary;
        if (form == FORM_HASHED)
            placed->prefix = ce_hash_prefix(asked);
        const size_t outputs = placed->table.outputs;
        const bool is_by_key = has_entry_by_key(asked);
        model->output_count += outputs;
        model->sparse_width += is_by_key && !feature_has_members(asked) ? 1 : outputs;
        model->fixed_width += is_by_key ? !feature_has_members(asked) : outputs;
    }
    for (size_t i = 0; i < plan->served_vocabulary_count; i++)
        if (plan->vocabularies[i].part_count == 0)
            model->vocabularies[i].chance =
                (second_chance){plan_missing_keys(plan, i), ce_twins_of(model->dictionaries[i])};
    TRY(ce_check_output_count(model->output_count, error));
    return find_strands(model, &model->strands, error);
}
