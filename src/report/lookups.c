#include "report/lookups.h"

#include <float.h>

#include "model/error_rules.h"
#include "report/report.h"
#include "terms/bins.h"

static const char *obstacle_of(const feature *asked, const value_table *values) {
    if (feature_has_members(asked))
        return "it combines the several keys of a row; give each its own column, and fit again";
    if (form_of(asked) == FORM_HASHED)
        return "it hashes each key; use onehot or label with max_categories= in its place";
    if (!values->values)
        return "it computes each row; serve it from Python or C, or export model.embedding";
    if (values->state.numbers)
        return "it values an unseen key by its spelling; fit it with unknown=prior";
    return NULL;
}

static catenc_table list_features(const catenc_model *model) {
    catenc_table table =
        TABLE_OF("name", "obstacle", "vocabulary", "outputs", "is_onehot", "unknown", "missing",
                 "stops_unseen", "stops_unseen_missing", "stops_missing");
    for (size_t i = 0; i < model->plan->feature_count; i++) {
        const feature *asked = &model->plan->features[i];
        const value_table *values = &model->features[i].table;
        const char *obstacle = obstacle_of(asked, values);
        const dictionary *index = obstacle ? NULL : model->dictionaries[asked->vocabulary];
        ce_table_add_string(&table, asked->name);
        ce_table_add_string(&table, obstacle);
        ce_table_add_number(&table, index ? (double)asked->vocabulary : NAN);
        ce_table_add_number(&table, (double)values->outputs);
        ce_table_add_number(&table, form_of(asked) == FORM_INDICATOR);
        ce_table_add_number(&table, asked->unknown.number);
        ce_table_add_number(&table, asked->missing.number);
        ce_table_add_number(&table, index && refuses_unseen(asked, index, unseen_id(index)));
        ce_table_add_number(&table,
                            index && refuses_unseen(asked, index, unseen_missing_id(index)));
        ce_table_add_number(&table, asked->missing.kind == RULE_ERROR);
    }
    return table;
}

static catenc_table list_vocabularies(const catenc_model *model) {
    const fit_plan *plan = model->plan;
    catenc_table table = TABLE_OF("vocabulary", "size", "missing_id", "column", "part");
    for (size_t i = 0; i < plan->served_vocabulary_count; i++) {
        const vocabulary_plan *planned = &plan->vocabularies[i];
        const bool is_cross = planned->part_count > 0;
        for (size_t part = 0; part < MAX(planned->part_count, 1); part++) {
            ce_table_add_number(&table, (double)i);
            ce_table_add_number(&table, model->dictionaries[i]->size);
            ce_table_add_number(&table, id_of_missing(model->dictionaries[i]));
            ce_table_add_string(&table, is_cross ? NULL : plan->terms[planned->term]->column);
            ce_table_add_number(&table, is_cross ? (double)planned->parts[part] : NAN);
        }
    }
    return table;
}

static catenc_table list_key_rule(const fit_plan *plan) {
    catenc_table table = TABLE_OF("is_exact");
    ce_table_add_number(&table, plan->options.exact_keys);
    return table;
}

static catenc_table list_missing_texts(const dictionary *texts) {
    catenc_table table = TABLE_OF("text");
    char buffer[NUMBER_TEXT];
    for (uint32_t id = 0; texts && id < texts->size; id++)
        if (id != texts->missing_id)
            ce_table_add_text(&table, ce_key_text(dictionary_key(texts, id), buffer));
    return table;
}

static catenc_table list_steps(const key_term *term) {
    catenc_table table = TABLE_OF("step", "function", "number", "float_limit", "twin");
    for (size_t i = 0; i < term->step_count; i++) {
        const key_step *step = &term->steps[i];
        for (size_t place = 0; place < MAX(step->number_count, 1); place++) {
            ce_table_add_number(&table, (double)i);
            ce_table_add_string(&table, step->function->name);
            ce_table_add_number(&table, step->number_count ? step->numbers[place] : NAN);
            ce_table_add_number(&table, ce_float_edge(step, place).limit);
            ce_table_add_number(&table, ce_float_edge(step, place).twin);
        }
    }
    return table;
}

/* Lists a text that is no key itself, if the key rule or a second chance gives it an id. */
static void offer_spelling(const catenc_model *model, size_t which, catenc_text text,
                           catenc_table *table) {
    const dictionary *index = model->dictionaries[which];
    key value = ce_key_of_text(text.data, text.length, model->plan->options.exact_keys);
    uint32_t id = dictionary_find(index, value);
    if (id == NO_ID)
        id = ce_second_chance(model->vocabularies[which].chance, index, &value);
    if (id == NO_ID && !key_is_missing(value))
        return;
    ce_table_add_text(table, text);
    ce_table_add_number(table, MIN(id, unseen_missing_id(index)));
}

static void offer_float_twins(const catenc_model *model, size_t which, catenc_text text,
                              catenc_table *table) {
    char twin[NUMBER_TEXT];
    double number;
    if (!ce_parse_double(text.data, text.length, &number) || !(fabs(number) <= FLT_MAX))
        return;
    offer_spelling(model, which, (catenc_text){twin, ce_format_float((float)number, twin)}, table);
    offer_spelling(model, which, (catenc_text){twin, ce_format_double((float)number, twin)}, table);
}

/* With these listed, all that a target has left of the key rule is to trim, and to drop ".0". */
static catenc_table list_texts(const catenc_model *model, size_t which) {
    static const char *const respelt[] = {"",     "-0",   "0",     "1",     "true",
                                          "True", "TRUE", "false", "False", "FALSE"};
    const dictionary *index = model->dictionaries[which];
    const second_chance chance = model->vocabularies[which].chance;
    catenc_table table = TABLE_OF("text", "id");
    char buffer[NUMBER_TEXT];
    for (uint32_t id = 0; id < index->size; id++) {
        const catenc_text text = ce_key_text(dictionary_key(index, id), buffer);
        if (!text.data)
            continue;
        ce_table_add_text(&table, text);
        ce_table_add_number(&table, id);
        if (chance.twins == TWINS_FLOATS)
            offer_float_twins(model, which, text, &table);
    }
    for (size_t i = 0; i < COUNT_OF(respelt); i++)
        offer_spelling(model, which, (catenc_text){respelt[i], strlen(respelt[i])}, &table);
    for (uint32_t id = 0; chance.missing_keys && id < chance.missing_keys->size; id++)
        if (id != chance.missing_keys->missing_id)
            offer_spelling(model, which,
                           ce_key_text(dictionary_key(chance.missing_keys, id), buffer), &table);
    return table;
}

static catenc_table unnamed_table(size_t columns) {
    catenc_table table = {.columns = columns};
    for (size_t i = 0; i < columns; i++)
        ce_table_add_string(&table, "");
    return table;
}

static catenc_table list_tuples(vocabulary keys) {
    catenc_table table = unnamed_table(keys.part_count);
    for (uint32_t id = 0; id < keys.index->size; id++)
        for (size_t part = 0; part < keys.part_count; part++)
            ce_table_add_number(&table, vocabulary_part_id(&keys, id, part));
    return table;
}

static catenc_table list_values(const catenc_model *model, size_t index) {
    const value_table *values = &model->features[index].table;
    const size_t ids = model_unseen_id(model, &model->plan->features[index]) + (size_t)EXTRA_IDS;
    catenc_table table = unnamed_table(values->width);
    for (size_t i = 0; i < ids * values->width; i++)
        ce_table_add_number(&table, values->values[i]);
    return table;
}

static catenc_table list_topic(const catenc_model *model, lookup_topic topic, size_t index) {
    const fit_plan *plan = model->plan;
    switch (topic) {
    case LOOKUP_FEATURES:
        return list_features(model);
    case LOOKUP_VOCABULARIES:
        return list_vocabularies(model);
    case LOOKUP_KEY_RULE:
        return list_key_rule(plan);
    case LOOKUP_MISSING_TEXTS:
        return list_missing_texts(plan->options.missing.keys);
    case LOOKUP_STEPS:
        return list_steps(plan->terms[plan->vocabularies[index].term]);
    case LOOKUP_KEYS:
        return plan->vocabularies[index].part_count > 0 ? list_tuples(model_keys(model, index))
                                                        : list_texts(model, index);
    default:
        return list_values(model, index);
    }
}

catenc_status ce_report_lookups(const catenc_model *model, lookup_topic topic, size_t index,
                                catenc_table **result, catenc_error *error) {
    catenc_table table = list_topic(model, topic, index);
    return ce_table_finish(&table, CATENC_OK, result, error);
}
