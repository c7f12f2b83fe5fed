#include "dictionary/second_chance.h"

#include <float.h>
#include <math.h>

/* 0 or 1 for a boolean in either form; else -1. */
static int truth_of(key value) {
    if (value.tail == TAIL_INTEGER)
        return value.word <= 1 ? (int)value.word : -1;
    for (int truth = 0; truth < 2; truth++) {
        const key word = ce_key_of_bytes(truth ? "true" : "false", truth ? 4 : 5);
        if (value.tail == word.tail && value.word == word.word)
            return truth;
    }
    return -1;
}

static bool read_number(key value, catenc_text *text, char buffer[NUMBER_TEXT], double *number) {
    *text = ce_key_text(value, buffer);
    return text->data && text->length < NUMBER_TEXT &&
           ce_parse_double(text->data, text->length, number);
}

twin_kind ce_twins_of(const dictionary *index) {
    enum { SAMPLE = 32 };
    bool are_booleans = true;
    bool are_numbers = !holds_only_integers(index);
    for (uint32_t id = 0; id < MIN(index->size, SAMPLE) && (are_booleans || are_numbers); id++) {
        const key value = dictionary_key(index, id);
        char buffer[NUMBER_TEXT];
        catenc_text text;
        double number;
        if (key_is_missing(value))
            continue;
        are_booleans = are_booleans && truth_of(value) >= 0;
        are_numbers = are_numbers && read_number(value, &text, buffer, &number);
    }
    return are_booleans ? TWINS_BOOLEANS : are_numbers ? TWINS_FLOATS : TWINS_NONE;
}

static uint32_t find_boolean_twin(const dictionary *index, key absent) {
    const int truth = truth_of(absent);
    for (uint32_t id = 0; truth >= 0 && id < index->size; id++)
        if (truth_of(dictionary_key(index, id)) == truth)
            return id;
    return NO_ID;
}

/* A float32 has two spellings: its own shortest digits, and those of the double that it widens to.
 * Only a key that is exactly one of them has a twin, so 1.6000001 is never taken for 1.6. */
static uint32_t find_float_twin(const dictionary *index, key absent) {
    char buffer[NUMBER_TEXT];
    catenc_text text;
    double number;
    if (absent.tail == TAIL_INTEGER || !read_number(absent, &text, buffer, &number) ||
        !(fabs(number) <= FLT_MAX))
        return NO_ID;
    char spellings[2][NUMBER_TEXT];
    const size_t lengths[] = {ce_format_float((float)number, spellings[0]),
                              ce_format_double((float)number, spellings[1])};
    for (size_t own = 0; own < 2; own++)
        if (text.length == lengths[own] && memcmp(text.data, spellings[own], text.length) == 0)
            return dictionary_find(index, ce_key_of_bytes(spellings[1 - own], lengths[1 - own]));
    return NO_ID;
}

uint32_t ce_second_chance(second_chance chance, const dictionary *index, key *absent) {
    if (stands_for_missing(chance.missing_keys, *absent)) {
        *absent = MISSING_KEY;
        return index->missing_id;
    }
    return chance.twins == TWINS_BOOLEANS ? find_boolean_twin(index, *absent)
           : chance.twins == TWINS_FLOATS ? find_float_twin(index, *absent)
                                          : NO_ID;
}
