/* The model file. It has all that encoding needs, and nothing of the training values.
 *
 * Encoding indexes the tables with no check, so each is read at just the length that the plan and
 * the dictionaries call for. */
#include "format/file_io.h"
#include "format/sections.h"
#include "model/model.h"

static size_t table_length(const catenc_model *model, size_t index) {
    const feature *asked = &model->plan->features[index];
    size_t vocabulary_index = asked->vocabulary;
    if (vocabulary_index == NO_INDEX || model_kind_of(asked)->computes_every_row)
        return 0;
    return ((size_t)model->dictionaries[vocabulary_index]->size + EXTRA_IDS) *
           model->features[index].table.width;
}

static void put_state(byte_buffer *file, const kind_state *state) {
    const size_t mark = ce_optional_section_begin(file, "STAT");
    ce_put_integer(file, state->keys != NULL);
    ce_put_numbers(file, state->numbers, state->count);
    ce_section_end(file, mark);
    if (state->keys)
        ce_put_keys(file, "TOKN", state->keys);
}

catenc_status catenc_model_to_bytes(const catenc_model *model, void **bytes, size_t *size,
                                    catenc_error *error) {
    const fit_plan *plan = model->plan;
    byte_buffer file = {0};
    ce_file_begin(&file, FILE_MODEL);
    ce_put_plan(&file, plan);
    size_t mark = ce_section_begin(&file, "POOL");
    ce_put_integer(&file, (uint64_t)model->rows);
    ce_put_integer(&file, model->fold_count);
    ce_put_integer(&file, model->class_count);
    ce_section_end(&file, mark);
    ce_put_keys(&file, "CLAS", model->classes);
    ce_put_vocabularies(&file, model->dictionaries, plan->served_vocabulary_count);
    for (size_t i = 0; i < plan->served_vocabulary_count; i++) {
        const model_vocabulary *counted = &model->vocabularies[i];
        mark = ce_section_begin(&file, "CNTS");
        ce_put_integer(&file, counted->seen_once);
        ce_put_integer(&file, counted->has_rounded_ids);
        ce_put_numbers(&file, counted->counts, model->dictionaries[i]->size);
        ce_section_end(&file, mark);
    }
    for (size_t i = 0; i < plan->feature_count; i++) {
        const value_table *table = &model->features[i].table;
        mark = ce_section_begin(&file, "VALS");
        ce_put_integer(&file, table->outputs);
        ce_put_integer(&file, table->rare_categories);
        ce_put_integer(&file, table->rare_member);
        ce_put_numbers(&file, (const double[]){table->total, table->m, table->prior}, 3);
        ce_put_numbers(&file, table->values, table_length(model, i));
        ce_section_end(&file, mark);
    }
    for (size_t i = 0; i < plan->feature_count; i++)
        if (model_kind_of(&plan->features[i])->compute)
            put_state(&file, &model->features[i].table.state);
    return ce_file_finish(&file, bytes, size, error);
}

catenc_status catenc_model_save(const catenc_model *model, const char *path, catenc_error *error) {
    void *bytes;
    size_t size;
    TRY(catenc_model_to_bytes(model, &bytes, &size, error));
    return ce_file_save(bytes, size, path, error);
}

static catenc_status get_target(reader *file, catenc_model *model, catenc_error *error) {
    reader section = ce_get_section(file, "POOL");
    model->rows = (int64_t)ce_get_integer(&section, INT64_MAX);
    model->fold_count = (uint32_t)ce_get_integer(&section, MAX_FOLDS);
    model->class_count = (uint32_t)ce_get_integer(&section, MAX_CLASSES);
    TRY(ce_get_keys(file, "CLAS", &model->classes, error));
    size_t named = model->classes->size;
    if (model->class_count == 0) {
        ce_dictionary_free(model->classes);
        model->classes = NULL;
    }
    size_t expected = model_is_multiclass(model) ? model->class_count : model->class_count > 0;
    return ce_reader_close(&section, model->rows > 0 && named == expected, error);
}

static catenc_status get_counts(reader *file, catenc_model *model, size_t index,
                                catenc_error *error) {
    reader section = ce_get_section(file, "CNTS");
    model_vocabulary *counted = &model->vocabularies[index];
    size_t size = model->dictionaries[index]->size;
    counted->seen_once = (uint32_t)ce_get_integer(&section, size);
    counted->has_rounded_ids = ce_get_integer(&section, 1);
    TRY(ce_get_numbers(&section, size, &counted->counts, error));
    bool is_sound = size > 0;
    for (size_t id = 0; id < size; id++)
        is_sound &= counted->counts[id] >= 0 && isfinite(counted->counts[id]);
    return ce_reader_close(&section, is_sound, error);
}

/* The marks become places in the caller's matrix, so none may point outside it. */
static bool marks_are_sound(const value_table *table, size_t length) {
    for (size_t i = 0; i < length; i++) {
        double mark = table->values[i];
        if (!(mark >= MARK_MISSING_NUMBER && mark < (double)table->outputs && mark == floor(mark)))
            return false;
    }
    return table->outputs <= length;
}

static catenc_status get_table(reader *file, catenc_model *model, size_t index,
                               catenc_error *error) {
    const feature *asked = &model->plan->features[index];
    output_form form = form_of(asked);
    size_t size = form == FORM_HASHED ? 0 : model->dictionaries[asked->vocabulary]->size;
    reader section = ce_get_section(file, "VALS");
    value_table *table = &model->features[index].table;
    table->folds = 1;
    table->width =
        feature_has_classes(asked) && model->classes ? model->classes->size : least_width(asked);
    table->outputs = ce_get_integer(&section, INT32_MAX);
    table->rare_categories = ce_get_integer(&section, size);
    table->rare_member = (uint32_t)ce_get_integer(&section, MAX(size, 1) - 1);
    table->total = ce_get_number(&section);
    table->m = ce_get_number(&section);
    table->prior = ce_get_number(&section);
    size_t length = table_length(model, index);
    if (length > 0)
        TRY(ce_get_numbers(&section, length, &table->values, error));
    bool is_sound = form == FORM_INDICATOR ? marks_are_sound(table, length)
                    : form == FORM_HASHED
                        ? table->outputs == (asked->gives_index ? 1 : (size_t)asked->buckets)
                        : table->outputs == table->width;
    return ce_reader_close(&section, is_sound, error);
}

static catenc_status get_state(reader *file, catenc_model *model, size_t index,
                               catenc_error *error) {
    const feature *asked = &model->plan->features[index];
    const vocabulary keys = model_keys(model, asked->vocabulary);
    value_table *table = &model->features[index].table;
    kind_state *state = &table->state;
    reader section = ce_get_section(file, "STAT");
    if (ce_get_integer(&section, 1))
        TRY(ce_get_keys(file, "TOKN", &state->keys, error));
    state->count = model_kind_of(asked)->state_count(asked, &keys, table);
    if (state->count > 0)
        TRY(ce_get_numbers(&section, state->count, &state->numbers, error));
    bool is_sound = table_is_filled(table);
    for (size_t i = 0; is_sound && i < state->count; i++)
        is_sound = isfinite(state->numbers[i]);
    return ce_reader_close(&section, is_sound, error);
}

static catenc_status get_model(reader *file, catenc_model *model, catenc_error *error) {
    const fit_plan *plan = model->plan;
    TRY(get_target(file, model, error));
    TRY(ce_get_vocabularies(file, plan, plan->served_vocabulary_count, model->dictionaries, error));
    for (size_t i = 0; i < plan->served_vocabulary_count; i++)
        TRY(get_counts(file, model, i, error));
    for (size_t i = 0; i < plan->feature_count; i++)
        TRY(get_table(file, model, i, error));
    for (size_t i = 0; i < plan->feature_count; i++)
        if (model_kind_of(&plan->features[i])->compute)
            TRY(get_state(file, model, i, error));
    const catenc_status laid_out = ce_model_lay_out(model, error);
    return laid_out == CATENC_NO_MEMORY ? laid_out
                                        : ce_file_close(file, laid_out == CATENC_OK, error);
}

catenc_status catenc_model_from_bytes(const void *bytes, size_t size, catenc_model **model,
                                      catenc_error *error) {
    *model = NULL;
    reader file;
    fit_plan *plan;
    TRY(ce_file_open(bytes, size, FILE_MODEL, &file, error));
    TRY(ce_get_plan(&file, ce_kinds, &plan, error));
    catenc_status status = ce_model_start(plan, model, error);
    ce_plan_free(plan);
    if (status == CATENC_OK)
        status = get_model(&file, *model, error);
    if (status != CATENC_OK) {
        catenc_model_free(*model);
        *model = NULL;
    }
    return status;
}

static catenc_status parse_model(const void *bytes, size_t size, void *model, catenc_error *error) {
    return catenc_model_from_bytes(bytes, size, model, error);
}

catenc_status catenc_model_load(const char *path, catenc_model **model, catenc_error *error) {
    *model = NULL;
    return ce_file_load(path, parse_model, (void *)model, error);
}
