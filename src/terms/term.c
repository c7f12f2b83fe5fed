#include "terms/term.h"

static catenc_status find_function(scanner *input, const key_function **found) {
    suggestion nearest = {.word = input->word.data};
    char names[200] = "";
    for (const key_function *const *known = ce_key_functions; *known; known++) {
        *found = *known;
        if (ce_scan_is(input, (*known)->name))
            return CATENC_OK;
        ce_suggestion_offer(&nearest, (*known)->name);
        ce_list_word(names, sizeof names, (*known)->name);
    }
    return FAIL_HERE(input,
                     "%s is not a function of a column; use %s%s, or put a column's name that has "
                     "brackets in double quotes",
                     ce_quote_name(input->word.data).text, nearest.best ? "" : "one of ",
                     nearest.best ? nearest.best : names);
}

/* Reads up to the column, and lists the functions on the way, the outermost first. */
static catenc_status parse_opening(scanner *input, key_term *term, const key_function **opened,
                                   size_t *count) {
    for (;;) {
        TRY(ce_scan_word(input, "a column's name"));
        if (input->was_quoted || *input->at != '(')
            return ce_scan_copy(input, &term->column);
        if (*count == MAX_STEPS) {
            ce_scan_describe(input, "a key has a limit of %d functions, one inside the other",
                             MAX_STEPS);
            return CATENC_PAST_LIMIT;
        }
        TRY(find_function(input, &opened[*count]));
        if (*count > 0 && opened[*count]->has_members)
            return FAIL_HERE(input, "%s gives several keys a row, so it cannot go inside %s",
                             opened[*count]->name, opened[*count - 1]->name);
        ++*count;
        input->at++;
    }
}

catenc_status ce_term_parse(scanner *input, key_term **parsed) {
    ALLOCATE(*parsed, 1, input->error);
    key_term *term = *parsed;
    const key_function *opened[MAX_STEPS];
    size_t count = 0;
    TRY(parse_opening(input, term, opened, &count));
    while (count > 0) {
        key_step *step = &term->steps[term->step_count++];
        step->function = opened[--count];
        if (step->function->parse)
            TRY(step->function->parse(input, step));
        if (step->draft.bins > 0 && opened[0]->has_members)
            return FAIL_HERE(input, "inside %s, bin needs its edges, as in bin(x, [0, 18, 65])",
                             opened[0]->name);
        if (!ce_scan_mark(input, ')'))
            return FAIL_HERE(input, "expected ) to close %s", step->function->name);
    }
    byte_buffer name = {0};
    if (term->step_count == 0)
        ce_buffer_append_string(&name, term->column);
    else
        ce_term_print(term, &name);
    return ce_buffer_finish(&name, &term->name, input->error);
}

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
