/* The table of key functions, and the parser of terms, which is all that reads it. */
#include "terms/term.h"

/* clang-format off */
#define FUNCTIONS(ROW) \
    ROW(hour)          \
    ROW(weekday)       \
    ROW(day)           \
    ROW(month)         \
    ROW(year)          \
    ROW(bin)           \
    ROW(prefix)        \
    ROW(folded)        \
    ROW(each)          \
    ROW(words)
/* clang-format on */

#define DECLARE(name) extern const key_function ce_function_##name;
#define LIST(name) &ce_function_##name,

FUNCTIONS(DECLARE)

static const key_function *const functions[] = {FUNCTIONS(LIST) NULL};

static catenc_status find_function(scanner *input, const key_function **found) {
    suggestion nearest = {.word = input->word.data};
    char names[200] = "";
    for (const key_function *const *known = functions; *known; known++) {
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
