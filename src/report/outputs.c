/* The name of each output column. Made when asked for, since one-hot may have millions. */
#include "plan/output_names.h"
#include "report/report.h"

typedef struct {
    const catenc_model *model;
    catenc_table table;
    name_set taken;
    byte_buffer name;
} naming;

void ce_print_class_output(const catenc_model *model, const feature *asked, size_t output,
                           byte_buffer *name) {
    vocabulary classes = {model->classes, 1, {model->classes}};
    ce_buffer_print(name, "%s_", asked->name);
    size_t start = name->length;
    ce_vocabulary_print(&classes, (uint32_t)output, "", "", name);
    ce_clean_name(name, start);
}

static bool has_many_outputs(const catenc_model *model, const feature *asked) {
    output_form form = form_of(asked);
    return form == FORM_INDICATOR || (form == FORM_HASHED && !asked->gives_index) ||
           model_kind_of(asked)->outputs == OUTPUTS_TWO ||
           (feature_has_classes(asked) && model_is_multiclass(model));
}

static catenc_status add_made_up(naming *job, const feature *asked, catenc_error *error) {
    TRY(ce_claim_name(&job->taken, &job->name, error));
    ce_table_take(&job->table, &job->name);
    ce_table_add_string(&job->table, asked->name);
    return CATENC_OK;
}

static catenc_status name_categories(naming *job, const feature *asked, const value_table *values,
                                     catenc_error *error) {
    vocabulary keys = model_keys(job->model, asked->vocabulary);
    uint32_t *ids;
    ALLOCATE(ids, values->outputs, error);
    for (uint32_t id = 0; id < keys.index->size; id++)
        if (values->values[id] >= 0)
            ids[(size_t)values->values[id]] = id;
    catenc_status status = CATENC_OK;
    for (size_t output = 0; status == CATENC_OK && output < values->outputs; output++) {
        ce_buffer_print(&job->name, "%s_", asked->name);
        size_t start = job->name.length;
        if (values->rare_categories > 0 && output + 1 == values->outputs)
            ce_buffer_append_string(&job->name, "rare");
        else
            ce_vocabulary_print(&keys, ids[output], "_x_", "missing", &job->name);
        ce_clean_name(&job->name, start);
        status = add_made_up(job, asked, error);
    }
    ce_release(ids);
    return status;
}

static catenc_status name_feature(naming *job, size_t index, catenc_error *error) {
    const feature *asked = &job->model->plan->features[index];
    const value_table *values = &job->model->features[index].table;
    if (!has_many_outputs(job->model, asked)) {
        ce_table_add_string(&job->table, asked->name);
        ce_table_add_string(&job->table, asked->name);
        return CATENC_OK;
    }
    if (form_of(asked) == FORM_INDICATOR)
        return name_categories(job, asked, values, error);
    for (size_t output = 0; output < values->outputs; output++) {
        if (feature_has_classes(asked))
            ce_print_class_output(job->model, asked, output, &job->name);
        else if (model_kind_of(asked)->outputs == OUTPUTS_TWO)
            ce_buffer_print(&job->name, "%s%s", asked->name,
                            model_kind_of(asked)->suffixes[output]);
        else
            ce_buffer_print(&job->name, "%s_%zu", asked->name, output);
        TRY(add_made_up(job, asked, error));
    }
    return CATENC_OK;
}

/* A feature with one output keeps its name, so made-up names give way to those. */
static catenc_status name_outputs(naming *job, catenc_error *error) {
    const fit_plan *plan = job->model->plan;
    for (size_t i = 0; i < plan->feature_count; i++) {
        if (has_many_outputs(job->model, &plan->features[i]))
            continue;
        ce_buffer_append_string(&job->name, plan->features[i].name);
        TRY(ce_claim_name(&job->taken, &job->name, error));
        job->name.length = 0;
    }
    for (size_t i = 0; i < plan->feature_count; i++)
        TRY(name_feature(job, i, error));
    return CATENC_OK;
}

catenc_status ce_report_outputs(const catenc_model *model, catenc_table **result,
                                catenc_error *error) {
    naming job = {.model = model, .table = TABLE_OF("name", "feature")};
    catenc_status status = name_outputs(&job, error);
    ce_name_set_clear(&job.taken);
    ce_release(job.name.data);
    return ce_table_finish(&job.table, status, result, error);
}
