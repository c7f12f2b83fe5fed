#include "model/model.h"

#include "base/platform.h"
#include "kinds/hashing.h"

void catenc_model_free(catenc_model *model) {
    if (!model)
        return;
    for (size_t i = 0; model->vocabularies && i < model->plan->served_vocabulary_count; i++) {
        ce_dictionary_free(model->dictionaries[i]);
        ce_release(model->vocabularies[i].counts);
    }
    for (size_t i = 0; model->features && i < model->plan->feature_count; i++)
        ce_table_clear(&model->features[i].table);
    ce_release((void *)model->dictionaries);
    ce_release(model->vocabularies);
    ce_release(model->features);
    catenc_table_free(model->guard_warnings);
    ce_strands_clear(&model->strands);
    ce_dictionary_free(model->classes);
    ce_spec_free(model->plan);
    ce_release(model);
}

void catenc_training_free(catenc_training *training) {
    if (!training)
        return;
    for (size_t i = 0; i < training->table_count; i++)
        ce_table_clear(&training->tables[i]);
    for (size_t i = 0; i < training->table_count; i++)
        ce_release(training->sole_folds[i]);
    ce_release(training->tables);
    ce_release((void *)training->sole_folds);
    ce_dictionary_free(training->folds.names);
    ce_release(training);
}

static catenc_status allocate_parts(catenc_model *model, catenc_error *error) {
    ALLOCATE(model->dictionaries, model->plan->served_vocabulary_count, error);
    ALLOCATE(model->vocabularies, model->plan->served_vocabulary_count, error);
    ALLOCATE(model->features, model->plan->feature_count, error);
    return CATENC_OK;
}

catenc_status ce_model_start(spec *plan, catenc_model **started, catenc_error *error) {
    ALLOCATE(*started, 1, error);
    (*started)->plan = ce_spec_share(plan);
    (*started)->identity = ce_random_seed();
    catenc_status status = allocate_parts(*started, error);
    if (status != CATENC_OK) {
        catenc_model_free(*started);
        *started = NULL;
    }
    return status;
}

catenc_status ce_model_lay_out(catenc_model *model, catenc_error *error) {
    const spec *plan = model->plan;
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
                (second_chance){spec_missing_keys(plan, i), ce_twins_of(model->dictionaries[i])};
    TRY(ce_check_output_count(model->output_count, error));
    return ce_find_strands(model, &model->strands, error);
}

size_t catenc_model_input_count(const catenc_model *model) {
    return model->plan->served_input_count;
}

const char *catenc_model_input_name(const catenc_model *model, size_t index) {
    return index < model->plan->served_input_count ? model->plan->inputs[index] : NULL;
}

size_t catenc_model_output_count(const catenc_model *model) {
    return model->output_count;
}

size_t catenc_model_sparse_width(const catenc_model *model) {
    return model->sparse_width;
}
