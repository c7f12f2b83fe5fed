/* Encoding a lone row, with no allocation unless a kind must read a long key that it has not
 * seen.
 *
 * It gives the same bits as a batch. The usual row only looks up and gathers; one with an unseen
 * or missing key, or a feature that needs more, is *notable* and takes the slower steps too. */
#include "dictionary/checksum.h"
#include "kinds/hashing.h"
#include "model/computed_rows.h"
#include "model/error_rules.h"
#include "model/matrix.h"
#include "model/row_members.h"
#include "terms/binding.h"

enum { USUAL_KEY_BYTES = 1024 };

/* A feature that is one look-up in a table. */
typedef struct {
    const double *values;
    uint32_t list;
    uint32_t output;
} row_gather;

typedef struct row_plan {
    uint32_t *ids;    /* by list */
    bool *is_missing; /* by list */
    row_gather *gathers;
    size_t gather_count;
    size_t *others; /* the features that take more work, or may refuse the row */
    size_t other_count;
    catenc_text *texts; /* by term; NULL, like the room, where the terms are the inputs */
    char *room;
    row_members *members; /* or NULL; their lists and features are in none of the above */
    token_list *tokens;
} row_plan;

catenc_status ce_row_plan_create(const catenc_model *model, row_plan **created,
                                 catenc_error *error) {
    size_t features = model->plan->feature_count;
    ALLOCATE(*created, 1, error);
    row_plan *row = *created;
    ALLOCATE(row->ids, model->list_count, error);
    ALLOCATE(row->is_missing, model->list_count, error);
    ALLOCATE(row->gathers, features, error);
    ALLOCATE(row->others, features, error);
    ALLOCATE(row->tokens, 1, error);
    if (model->plan->has_functions) {
        const size_t terms = model->plan->served_term_count;
        ALLOCATE(row->texts, terms, error);
        ALLOCATE_UNSET(row->room, ce_term_room(model->plan->terms, terms), error);
    }
    if (model->plan->has_members)
        TRY(ce_row_members_create(model, &row->members, error));
    for (size_t i = 0; i < features; i++) {
        const feature *asked = &model->plan->features[i];
        const model_feature *placed = &model->features[i];
        if (feature_has_members(asked))
            continue;
        if (placed->table.state.keys)
            TRY(ce_token_list_reserve(row->tokens, USUAL_KEY_BYTES, error));
        if (form_of(asked) == FORM_VALUES && placed->table.width == 1 &&
            !feature_may_refuse(asked) && !placed->table.state.numbers)
            row->gathers[row->gather_count++] = (row_gather){
                placed->table.values, (uint32_t)placed->list, (uint32_t)placed->first_output};
        else
            row->others[row->other_count++] = i;
    }
    return CATENC_OK;
}

void ce_row_plan_free(row_plan *plan) {
    if (!plan)
        return;
    ce_release(plan->ids);
    ce_release(plan->is_missing);
    ce_release(plan->gathers);
    ce_release(plan->others);
    ce_release(plan->texts);
    ce_release(plan->room);
    ce_row_members_free(plan->members);
    if (plan->tokens)
        ce_token_list_clear(plan->tokens);
    ce_release(plan->tokens);
    ce_release(plan);
}

static uint32_t find_cross(const row_plan *row, const vocabulary_plan *planned,
                           const dictionary *index, bool *is_missing) {
    uint32_t tuple[MAX_CROSS_PARTS];
    *is_missing = false;
    for (size_t part = 0; part < planned->part_count; part++) {
        tuple[part] = row->ids[planned->parts[part]];
        *is_missing |= row->is_missing[planned->parts[part]];
    }
    return dictionary_find(
        index, ce_key_of_bytes((const char *)tuple, planned->part_count * sizeof *tuple));
}

static key term_key(const fit_plan *plan, const catenc_text *keys, size_t term) {
    return ce_key_of_text(keys[term].data, keys[term].length, plan->options.exact_keys);
}

static catenc_status compute_row(const catenc_encoder *encoder, size_t index,
                                 const catenc_text *keys, double *values, catenc_error *error) {
    const catenc_model *model = encoder->model;
    const feature *asked = &model->plan->features[index];
    const vocabulary_plan *planned = &model->plan->vocabularies[asked->vocabulary];
    const vocabulary known = model_keys(model, asked->vocabulary);
    computed_row one = {.asked = asked,
                        .table = &model->features[index].table,
                        .keys = &known,
                        .row = -1,
                        .tokens = encoder->row->tokens};
    for (size_t part = 0; part < planned->part_count; part++)
        one.part_ids[part] = encoder->row->ids[planned->parts[part]];
    if (planned->part_count == 0)
        one.spelt = term_key(model->plan, keys, planned->term);
    return model_kind_of(asked)->compute(&one, values + model->features[index].first_output, error);
}

static bool row_is_refused(const catenc_encoder *encoder, const feature *asked) {
    const size_t *lists;
    const size_t count = judged_lists(encoder->model->plan, asked, &lists);
    for (const size_t *list = lists; list < lists + count; list++)
        if (refuses_unseen(asked, encoder->model->dictionaries[*list], encoder->row->ids[*list]))
            return true;
    return false;
}

static catenc_status encode_other(const catenc_encoder *encoder, size_t index,
                                  const catenc_text *keys, const catenc_matrix *matrix,
                                  catenc_error *error) {
    const catenc_model *model = encoder->model;
    const feature *asked = &model->plan->features[index];
    const model_feature *placed = &model->features[index];
    uint32_t *id = &encoder->row->ids[placed->list];
    bool *is_missing = &encoder->row->is_missing[placed->list];
    bool is_hashed = asked->vocabulary == NO_INDEX;
    if (!is_hashed && asked->missing.kind == RULE_ERROR && *is_missing)
        return ce_fail_missing(model->plan, asked, -1, error);
    if (is_hashed || (asked->unknown.kind == RULE_ERROR && row_is_refused(encoder, asked))) {
        key parts[MAX_CROSS_PARTS] = {0};
        for (size_t part = 0; part < asked->part_count; part++) {
            parts[part] = term_key(model->plan, keys, asked->parts[part]->place);
            TRY(ce_check_key_length(parts[part], asked->parts[part]->name, -1, error));
        }
        if (!is_hashed)
            return ce_fail_unseen(model->plan, asked, parts, -1, error);
        forget_missing_texts(model->plan, asked, parts);
        *id = ce_hash_code(asked, placed->prefix, parts);
        *is_missing = *id == NO_ID;
    }
    if (!is_hashed && is_computed(&placed->table, model->dictionaries[placed->list], *id))
        return compute_row(encoder, index, keys, matrix->values, error);
    feature_tile one = {.asked = asked,
                        .table = &placed->table,
                        .first_output = placed->first_output,
                        .count = 1,
                        .ids = id};
    ce_emit(&one, matrix, (sparse_rows){0});
    return CATENC_OK;
}

static void count_row(catenc_encoder *encoder, const catenc_text *keys) {
    const catenc_model *model = encoder->model;
    const fit_plan *plan = model->plan;
    for (size_t list = 0; list < model->list_count; list++) {
        list_counters *counters = &encoder->counters[list];
        counters->missing += encoder->row->is_missing[list];
        if (list >= plan->served_vocabulary_count || plan->vocabularies[list].has_members ||
            encoder->row->ids[list] != unseen_id(model->dictionaries[list]))
            continue;
        const size_t *parts = plan->vocabularies[list].parts;
        if (plan->vocabularies[list].part_count == 2)
            counters->unseen_parts +=
                encoder->row->ids[parts[0]] == unseen_id(model->dictionaries[parts[0]]) ||
                encoder->row->ids[parts[1]] == unseen_id(model->dictionaries[parts[1]]);
        if (counters->unseen++ == 0 && plan->vocabularies[list].part_count == 0) {
            counters->example_row = encoder->rows;
            counters->example = ce_key_quote(term_key(plan, keys, plan->vocabularies[list].term));
        }
    }
}

catenc_status catenc_encoder_transform_row(catenc_encoder *encoder, const catenc_text *keys,
                                           double *values, catenc_error *error) {
    const catenc_model *model = encoder->model;
    const fit_plan *plan = model->plan;
    const row_plan row = *encoder->row;
    const bool exact = plan->options.exact_keys;
    if (model->output_count > CATENC_MAX_DENSE_OUTPUTS)
        return ce_check_dense_width(model->output_count, error);
    if (row.texts) {
        const term_rules rules = plan_term_rules(plan, -1, 1);
        TRY(ce_term_texts(plan->terms, plan->served_term_count, keys, &rules, row.room, row.texts,
                          error));
        keys = row.texts;
    }
    bool is_notable = row.other_count > 0 || row.members;
    for (size_t list = 0; list < plan->served_vocabulary_count; list++) {
        const vocabulary_plan *planned = &plan->vocabularies[list];
        const dictionary *index = model->dictionaries[list];
        uint32_t id;
        bool is_missing;
        if (planned->has_members)
            continue;
        if (planned->part_count == 0) {
            key value = text_key(keys[planned->term].data, keys[planned->term].length, exact);
            if (value.length > MAX_KEY_BYTES)
                return ce_check_key_length(value, planned->name, -1, error);
            id = dictionary_find(index, value);
            if (id == NO_ID) {
                key absent = value; /* a copy, so that `value` can stay in registers */
                id = ce_second_chance(model->vocabularies[list].chance, index, &absent);
                value = absent;
            }
            is_missing = key_is_missing(value);
        } else {
            id = find_cross(&row, planned, index, &is_missing);
        }
        is_notable |= is_missing | (id == NO_ID);
        row.ids[list] = MIN(id, unseen_id(index) + is_missing);
        row.is_missing[list] = is_missing;
    }
    for (const row_gather *gather = row.gathers; gather < row.gathers + row.gather_count; gather++)
        values[gather->output] = gather->values[row.ids[gather->list]];
    if (is_notable) {
        const catenc_matrix matrix = {.values = values, .column_stride = 1};
        for (size_t i = 0; i < row.other_count; i++)
            TRY(encode_other(encoder, row.others[i], keys, &matrix, error));
        if (row.members)
            TRY(ce_row_members_encode(row.members, encoder, keys, &matrix, error));
        count_row(encoder, keys);
    }
    /* A list of members keeps the id 0 here, which adds nothing. */
    if (plan->needs_folds && encoder->rows < model->rows)
        for (size_t list = 0; list < plan->served_vocabulary_count; list++)
            encoder->counters[list].checksum += id_checksum(row.ids[list]);
    encoder->rows++;
    return CATENC_OK;
}
