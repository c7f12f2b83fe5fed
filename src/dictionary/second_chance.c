#include "dictionary/second_chance.h"

#include <float.h>
#include <math.h>

/* 0 or 1 for a boolean in either form; else -1. */
static int truth_of(key value) {
    if (value.tail == TAIL_INTEGER)
        return value.word <= 1 ? (int)value.word : -1;
    return keys_are_equal(value, boolean_key(true))    ? 1
           : keys_are_equal(value, boolean_key(false)) ? 0
                                                       : -1;
}

twin_kind ce_twins_of(const dictionary *index) {
    enum { SAMPLE = 32 };
    bool are_booleans = true;
    bool are_numbers = !holds_only_integers(index);
    for (uint32_t id = 0; id < MIN(index->size, SAMPLE) && (are_booleans || are_numbers); id++) {
        const key value = dictionary_key(index, id);
        double number;
        if (key_is_missing(value))
            continue;
        are_booleans = are_booleans && truth_of(value) >= 0;
        are_numbers = are_numbers && value.length < NUMBER_TEXT && ce_key_number(value, &number);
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
    double number;
    if (absent.tail == TAIL_INTEGER || absent.length >= NUMBER_TEXT ||
        !ce_key_number(absent, &number) || !(fabs(number) <= FLT_MAX))
        return NO_ID;
    char spellings[2][NUMBER_TEXT];
    const size_t lengths[] = {ce_format_float((float)number, spellings[0]),
                              ce_format_double((float)number, spellings[1])};
    for (size_t own = 0; own < 2; own++)
        if (keys_are_equal(absent, ce_key_of_bytes(spellings[own], lengths[own])))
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
