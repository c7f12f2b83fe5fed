#include "terms/binding.h"

#include "terms/members.h"

static catenc_status bind_term(const key_term *term, const catenc_batch *batch,
                               const term_rules *rules, bound_terms *bound, catenc_error *error) {
    derived_column *own = &bound->columns[bound->count++];
    if (!term)
        return CATENC_OK;
    if (term_has_members(term))
        return ce_derive_members(term, batch, rules, own, error);
    const column *source;
    TRY(ce_batch_find(batch, term->column, &source, error));
    if (term->step_count == 0)
        own->keys = *source;
    for (size_t i = 0; i < term->step_count; i++) {
        const bool is_last = i + 1 == term->step_count;
        derived_column *result = is_last ? own : &bound->inner[bound->inner_count++];
        const term_rules applied = rules_of_step(*rules, i);
        TRY(term->steps[i].function->derive(&term->steps[i], source, &applied, result, error));
        result->keys.name = is_last ? term->name : term->column;
        source = &result->keys;
    }
    return CATENC_OK;
}

catenc_status ce_bind_terms(key_term *const *terms, size_t count, const catenc_batch *batch,
                            const term_rules *rules, bound_terms *bound, catenc_error *error) {
    size_t inner = 0;
    for (size_t i = 0; i < count; i++)
        inner += terms[i] ? MAX(terms[i]->step_count, 1) - 1 : 0;
    ALLOCATE(bound->columns, count + inner, error);
    bound->inner = bound->columns + count;
    for (size_t i = 0; i < count; i++)
        TRY(bind_term(terms[i], batch, rules, bound, error));
    return CATENC_OK;
}

void ce_bound_terms_clear(bound_terms *bound) {
    for (size_t i = 0; i < bound->count; i++)
        ce_derived_column_clear(&bound->columns[i]);
    for (size_t i = 0; i < bound->inner_count; i++)
        ce_derived_column_clear(&bound->inner[i]);
    ce_release(bound->columns);
    *bound = (bound_terms){0};
}

size_t ce_term_room(key_term *const *terms, size_t count) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += term_has_members(terms[i]) ? 0 : term_room(terms[i]);
    return bytes;
}

catenc_status ce_term_texts(key_term *const *terms, size_t count, const catenc_text *inputs,
                            const term_rules *rules, char *room, catenc_text *texts,
                            catenc_error *error) {
    for (size_t i = 0; i < count; i++) {
        const key_term *term = terms[i];
        texts[i] = inputs[term->input];
        if (term->step_count == 0 || term_has_members(term))
            continue;
        TRY(ce_apply_steps(term, rules, room, &texts[i], error));
        room += term_room(term);
    }
    return CATENC_OK;
}
