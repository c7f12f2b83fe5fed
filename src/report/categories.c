/* Each key of a column, with its count and values. */
#include <stdlib.h>

#include "report/report.h"

/* 0 unless `asked` is the key's name but for blanks, and for counts of bins in place of their
 * edges. Ties may have made the bins fewer than were asked for, so the key with most of them scores
 * best. */
static size_t likeness(const char *name, const char *asked) {
    size_t score = 1;
    for (;; name++, asked++) {
        name += strspn(name, " ");
        asked += strspn(asked, " ");
        if (*name == '[' && *asked >= '1' && *asked <= '9' && strchr(name, ']')) {
            char *end;
            size_t bins = 2;
            while (*++name != ']')
                bins += *name == ',';
            if (bins > strtoul(asked, &end, 10))
                return 0;
            score += bins;
            asked = end - 1;
        } else if (*name != *asked || !*name) {
            return *name == *asked ? score : 0;
        }
    }
}

static bool is_listable(const fit_plan *plan, size_t index) {
    return plan->vocabularies[index].part_count > 0 || ce_speaks_for_column(plan, index);
}

/* For a key that is not a plain column, and so has several spellings. */
static size_t find_written_key(const fit_plan *plan, const char *name) {
    size_t found = NO_INDEX;
    for (size_t i = 0, best = 0; i < plan->served_vocabulary_count; i++) {
        const vocabulary_plan *planned = &plan->vocabularies[i];
        const bool is_plain =
            planned->part_count == 0 && plan->terms[planned->term]->step_count == 0;
        const size_t score = !is_plain && is_listable(plan, i) ? likeness(planned->name, name) : 0;
        found = score > best ? i : found;
        best = MAX(best, score);
    }
    return found;
}

/* The key of a feature with this name, or whose name starts with it, as ts_hour_count does with ts.
 */
static const char *key_of_feature(const fit_plan *plan, const char *name) {
    const size_t length = strlen(name);
    for (size_t i = 0; i < plan->feature_count; i++) {
        const feature *own = &plan->features[i];
        if (own->vocabulary != NO_INDEX && strncmp(own->name, name, length) == 0 &&
            (own->name[length] == '\0' || own->name[length] == '_'))
            return plan->vocabularies[own->vocabulary].name;
    }
    return NULL;
}

static catenc_status find_vocabulary(const fit_plan *plan, const char *name, size_t *found,
                                     catenc_error *error) {
    suggestion nearest = {.word = name};
    for (*found = 0; *found < plan->served_vocabulary_count; ++*found) {
        const vocabulary_plan *planned = &plan->vocabularies[*found];
        if (strcmp(planned->name, name) == 0 && is_listable(plan, *found))
            return CATENC_OK;
        ce_suggestion_offer(&nearest, planned->name);
    }
    *found = find_written_key(plan, name);
    if (*found != NO_INDEX)
        return CATENC_OK;
    if (plan->served_vocabulary_count == 0)
        return FAIL(error, CATENC_NO_COLUMN, "the model keeps no categories: hash stores none");
    const char *meant = key_of_feature(plan, name);
    nearest.best = meant ? meant : nearest.best;
    return FAIL(error, CATENC_NO_COLUMN, "the model keeps no categories of %s; %s %s%s",
                ce_quote_name(name).text, nearest.best ? "did you mean" : "name a column such as",
                ce_quote_name(nearest.best ? nearest.best : plan->vocabularies[0].name).text,
                nearest.best ? "?" : "");
}

static bool reads_same_keys(const fit_plan *plan, const feature *asked, size_t index) {
    if (asked->vocabulary == index || asked->vocabulary == NO_INDEX)
        return asked->vocabulary == index;
    return asked->part_count == 1 && plan->vocabularies[index].term == asked->parts[0]->place;
}

static void add_header(const catenc_model *model, size_t index, const size_t *shown, size_t count,
                       catenc_table *table) {
    const fit_plan *plan = model->plan;
    const vocabulary_plan *planned = &plan->vocabularies[index];
    for (size_t part = 0; part < MAX(planned->part_count, 1); part++)
        ce_table_add_string(
            table, plan->vocabularies[planned->part_count > 0 ? planned->parts[part] : index].name);
    ce_table_add_string(table, "count");
    byte_buffer name = {0};
    for (size_t i = 0; i < count; i++) {
        const feature *asked = &plan->features[shown[i]];
        for (size_t output = 0; output < model->features[shown[i]].table.width; output++) {
            if (feature_has_classes(asked) && model_is_multiclass(model))
                ce_print_class_output(model, asked, output, &name);
            else
                ce_buffer_append_string(&name, asked->name);
            ce_table_take(table, &name);
        }
    }
    ce_release(name.data);
    table->columns = table->cell_count;
}

/* A one-hot feature shows which of its columns is 1. */
static void add_values(const catenc_model *model, size_t index, uint32_t id, size_t feature_index,
                       catenc_table *table) {
    const feature *asked = &model->plan->features[feature_index];
    const value_table *values = &model->features[feature_index].table;
    if (asked->vocabulary != index) {
        const dictionary *own = model->dictionaries[asked->vocabulary];
        id = MIN(dictionary_find(own, dictionary_key(model->dictionaries[index], id)),
                 unseen_id(own));
    }
    for (size_t output = 0; output < values->width; output++) {
        double value = table_row(values, id)[output];
        bool is_mark = form_of(asked) == FORM_INDICATOR && value < 0;
        ce_table_add_number(table, is_mark ? NAN : value);
    }
}

catenc_status catenc_model_categories(const catenc_model *model, const char *name,
                                      catenc_table **result, catenc_error *error) {
    const fit_plan *plan = model->plan;
    *result = NULL;
    size_t index;
    TRY(find_vocabulary(plan, name, &index, error));
    size_t *shown;
    size_t count = 0;
    ALLOCATE(shown, plan->feature_count, error);
    for (size_t i = 0; i < plan->feature_count; i++)
        if (reads_same_keys(plan, &plan->features[i], index) && model->features[i].table.values)
            shown[count++] = i;

    catenc_table table = {0};
    add_header(model, index, shown, count, &table);
    vocabulary keys = model_keys(model, index);
    uint32_t *ids = NULL;
    catenc_status status = ce_vocabulary_sort(&keys, &ids, error);
    for (size_t row = 0; status == CATENC_OK && row < keys.index->size; row++) {
        char buffer[NUMBER_TEXT];
        for (size_t part = 0; part < keys.part_count; part++)
            ce_table_add_text(&table, ce_key_text(vocabulary_key(&keys, ids[row], part), buffer));
        ce_table_add_number(&table, model->vocabularies[index].counts[ids[row]]);
        for (size_t i = 0; i < count; i++)
            add_values(model, index, ids[row], shown[i], &table);
    }
    ce_release(ids);
    ce_release(shown);
    return ce_table_finish(&table, status, result, error);
}
