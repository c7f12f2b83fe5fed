#include "model/row_members.h"

#include "dictionary/checksum.h"
#include "kinds/hashing.h"
#include "model/error_rules.h"
#include "model/member_means.h"
#include "terms/members.h"

struct row_members {
    const catenc_model *model;
    member_reader **readers; /* by term; NULL for one without members */
    /* Each of these has one list, of members. */
    const strand **strands;
    list_counters *met;
    size_t strand_count;
    uint32_t *ids;
};

static const feature *first_feature(const catenc_model *model, const strand *part) {
    return &model->plan->features[part->features[0]];
}

catenc_status ce_row_members_create(const catenc_model *model, row_members **created,
                                    catenc_error *error) {
    const fit_plan *plan = model->plan;
    const term_rules rules = plan_term_rules(plan, -1, 1);
    ALLOCATE(*created, 1, error);
    row_members *own = *created;
    own->model = model;
    ALLOCATE(own->readers, plan->served_term_count, error);
    ALLOCATE(own->strands, model->strands.count, error);
    ALLOCATE(own->met, model->strands.count, error);
    ALLOCATE_UNSET(own->ids, USUAL_MEMBERS, error);
    for (size_t i = 0; i < plan->served_term_count; i++) {
        if (!term_has_members(plan->terms[i]))
            continue;
        TRY(ce_member_reader_create(plan->terms[i], &rules, &own->readers[i], error));
        TRY(ce_member_reader_reserve(own->readers[i], error));
    }
    for (size_t i = 0; i < model->strands.count; i++)
        if (feature_has_members(first_feature(model, &model->strands.each[i])))
            own->strands[own->strand_count++] = &model->strands.each[i];
    return CATENC_OK;
}

void ce_row_members_free(row_members *members) {
    if (!members)
        return;
    for (size_t i = 0; members->readers && i < members->model->plan->served_term_count; i++)
        ce_member_reader_free(members->readers[i]);
    ce_release((void *)members->readers);
    ce_release((void *)members->strands);
    ce_release(members->met);
    ce_release(members->ids);
    ce_release(members);
}

static void find_ids(const catenc_encoder *encoder, size_t list, const dictionary *keys,
                     uint32_t *ids, list_counters *met) {
    const dictionary *index = encoder->model->dictionaries[list];
    for (uint32_t i = 0; i < keys->size; i++) {
        key member = dictionary_key(keys, i);
        uint32_t id = dictionary_find(index, member);
        if (id == NO_ID)
            id = ce_second_chance(encoder->model->vocabularies[list].chance, index, &member);
        ids[i] = MIN(id, unseen_id(index) + key_is_missing(member));
        if (ids[i] == unseen_id(index) && met->unseen++ == 0 && encoder->counters[list].unseen == 0)
            met->example = ce_key_quote(member);
    }
    met->example_row = encoder->rows;
    met->checksum = ids_checksum(ids, keys->size);
    ce_count_members(index, ids, (size_t[]){0, keys->size}, 1, met);
}

static catenc_status apply_error_rules(const catenc_model *model, const feature *asked,
                                       const dictionary *keys, const uint32_t *ids,
                                       catenc_error *error) {
    if (asked->missing.kind == RULE_ERROR && keys->missing_id != NO_ID)
        return ce_fail_missing(model->plan, asked, -1, error);
    for (uint32_t i = 0; asked->unknown.kind == RULE_ERROR && i < keys->size; i++)
        if (refuses_unseen(asked, model->dictionaries[asked->vocabulary], ids[i]))
            return ce_fail_unseen(model->plan, asked, (key[]){dictionary_key(keys, i)}, -1, error);
    return CATENC_OK;
}

static catenc_status encode_strand(row_members *members, const catenc_encoder *encoder,
                                   size_t place, const catenc_matrix *matrix, catenc_error *error) {
    const catenc_model *model = members->model;
    const strand *part = members->strands[place];
    const feature *first = first_feature(model, part);
    const dictionary *keys = members->readers[first->parts[0]->place]->met;
    RESERVE_UNSET(members->ids, keys->size, error);
    members->met[place] = (list_counters){.missing = keys->missing_id != NO_ID};
    if (first->vocabulary != NO_INDEX)
        find_ids(encoder, first->vocabulary, keys, members->ids, &members->met[place]);
    for (uint32_t i = 0; first->vocabulary == NO_INDEX && i < keys->size; i++)
        members->ids[i] = ce_hash_code(first, model->features[part->features[0]].prefix,
                                       (key[]){dictionary_key(keys, i)});
    for (size_t i = 0; i < part->feature_count; i++) {
        const model_feature *placed = &model->features[part->features[i]];
        const feature_tile one = {.asked = &model->plan->features[part->features[i]],
                                  .table = &placed->table,
                                  .first_output = placed->first_output,
                                  .count = 1,
                                  .ids = members->ids,
                                  .starts = (size_t[]){0, keys->size},
                                  .unseen_id = model_unseen_id(model, first)};
        TRY(apply_error_rules(model, one.asked, keys, members->ids, error));
        if (form_of(one.asked) == FORM_VALUES)
            ce_emit_means(&one, &(member_sight){.size = one.unseen_id}, matrix, (sparse_rows){0});
        else
            ce_emit(&one, matrix, (sparse_rows){0});
    }
    return CATENC_OK;
}

catenc_status ce_row_members_encode(row_members *members, catenc_encoder *encoder,
                                    const catenc_text *texts, const catenc_matrix *matrix,
                                    catenc_error *error) {
    for (size_t i = 0; i < members->model->plan->served_term_count; i++)
        if (members->readers[i])
            TRY(ce_read_lone_members(members->readers[i], texts[i], error));
    for (size_t i = 0; i < members->strand_count; i++)
        TRY(encode_strand(members, encoder, i, matrix, error));
    for (size_t i = 0; i < members->strand_count; i++)
        counters_add(&encoder->counters[members->strands[i]->lists[0]], &members->met[i]);
    return CATENC_OK;
}
