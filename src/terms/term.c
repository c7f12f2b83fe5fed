#include "terms/term.h"

void ce_term_free(key_term *term) {
    if (!term)
        return;
    for (size_t i = 0; i < term->step_count; i++) {
        ce_release(term->steps[i].numbers);
        ce_release(term->steps[i].text);
    }
    ce_release(term->column);
    ce_release(term->name);
    ce_release(term);
}

void ce_term_print(const key_term *term, byte_buffer *text) {
    for (size_t i = term->step_count; i-- > 0;)
        ce_buffer_print(text, "%s(", term->steps[i].function->name);
    ce_print_word(text, term->column);
    for (const key_step *step = term->steps; step < term->steps + term->step_count; step++) {
        if (step->function->print)
            step->function->print(step, text);
        ce_buffer_append_string(text, ")");
    }
}

void ce_term_label(const key_term *term, byte_buffer *text) {
    ce_buffer_append_string(text, term->column);
    for (size_t i = 0; i < term->step_count; i++)
        ce_buffer_print(text, "_%s", term->steps[i].function->name);
}

catenc_status ce_apply_steps(const key_term *term, const term_rules *rules, char *room,
                             catenc_text *text, catenc_error *error) {
    for (size_t i = 0; i + term_has_members(term) < term->step_count; i++) {
        const key_step *step = &term->steps[i];
        const term_rules applied = rules_of_step(*rules, i);
        TRY(step->function->derive_text(step, term->column, &applied, text, room, error));
        room += step->function->room_bytes;
    }
    return CATENC_OK;
}

void ce_derived_column_clear(derived_column *derived) {
    for (size_t block = 0; block < OWNED_BLOCKS; block++)
        ce_release(derived->owned[block]);
    for (size_t piece = 0; piece < derived->piece_count; piece++)
        ce_release(derived->pieces[piece]);
    ce_release((void *)derived->pieces);
    *derived = (derived_column){0};
}
