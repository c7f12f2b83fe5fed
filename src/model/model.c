#include "model/model.h"

#include "base/platform.h"

void catenc_model_free(catenc_model *model) {
    if (!model)
        return;
    for (size_t i = 0; model->vocabularies && i < model->plan->served_vocabulary_count; i++) {
        ce_dictionary_free(model->dictionaries[i]);
        ce_release(model->vocabularies[i].counts);
    }
    for (size_t i = 0; model->features && i < model->plan->feature_count; i++)
        ce_value_table_clear(&model->features[i].table);
    ce_release((void *)model->dictionaries);
    ce_release(model->vocabularies);
    ce_release(model->features);
    catenc_table_free(model->guard_warnings);
    ce_release(model->strands.each);
    ce_release(model->strands.room);
    ce_dictionary_free(model->classes);
    ce_plan_free(model->plan);
    ce_release(model);
}

void catenc_training_free(catenc_training *training) {
    if (!training)
        return;
    for (size_t i = 0; i < training->table_count; i++) {
        ce_value_table_clear(&training->tables[i]);
        ce_release(training->sole_folds[i]);
    }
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

catenc_status ce_model_start(fit_plan *plan, catenc_model **started, catenc_error *error) {
    ALLOCATE(*started, 1, error);
    (*started)->plan = ce_plan_share(plan);
    (*started)->identity = ce_random_seed();
    catenc_status status = allocate_parts(*started, error);
    if (status != CATENC_OK) {
        catenc_model_free(*started);
        *started = NULL;
    }
    return status;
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

double ce_pool_weight(const catenc_model *model, size_t index) {
    double total = 0;
    for (size_t id = 0; id < model->dictionaries[index]->size; id++)
        total += model->vocabularies[index].counts[id];
    return total;
}
