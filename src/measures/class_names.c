#include "measures/class_names.h"

int ce_answer_of(key name) {
    /* Clearing bit 5 of each byte makes a letter upper case, and makes no other byte a letter. */
    const uint64_t upper = UINT64_C(0xDFDFDFDFDFDFDFDF);
    key yes = ce_key_of_bytes("YES", 3);
    key no = ce_key_of_bytes("NO", 2);
    return (name.tail == yes.tail && (name.word & upper) == yes.word) -
           (name.tail == no.tail && (name.word & upper) == no.word);
}

uint32_t ce_find_class(const dictionary *classes, key name) {
    uint32_t id = dictionary_find(classes, name);
    int answer = id == NO_ID ? ce_answer_of(name) : 0;
    for (uint32_t other = 0; answer != 0 && other < classes->size; other++)
        if (ce_answer_of(dictionary_key(classes, other)) == answer)
            return other;
    return id;
}

key ce_positive_key(const fit_plan *plan) {
    return ce_key_of_text(plan->options.positive, strlen(plan->options.positive), false);
}

bool ce_positive_is_number(const fit_plan *plan, double *number) {
    if (!plan->options.positive)
        return false;
    const catenc_text text = {plan->options.positive, strlen(plan->options.positive)};
    const column lone = text_column(NULL, &text);
    return ce_column_number(&lone, 0, number) == READING_NUMBER && isfinite(*number);
}

bool ce_spells_non_finite(const column *source, size_t row) {
    char printed[CATENC_KEY_BUFFER];
    double number;
    return column_is_text(column_values(source)) &&
           ce_key_number(ce_column_key(source, row, false, printed), &number) && !isfinite(number);
}
