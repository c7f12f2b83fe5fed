/* Whether a column holds categories, amounts, or ids that are written as numbers. */
#include <strings.h>

#include "survey/choice.h"

/* A column of numbers may hold a word or two for "missing". */
enum { STRAY_WORDS = 2, NUMBERS_AMONG_STRAYS = 10, FEW_CODES = 3, NOTABLE_ROWS = 4 };

/* Digits with a sign, marks or an exponent, as a spreadsheet in any language writes them. */
static bool spells_number(key value) {
    char buffer[NUMBER_TEXT];
    catenc_text text = ce_key_text(value, buffer);
    double number;
    size_t digits = 0;
    size_t marks = 0;
    for (size_t i = 0; i < text.length; i++) {
        digits += text.data[i] >= '0' && text.data[i] <= '9';
        marks += text.data[i] == ',' || (i == 0 && text.data[i] == '-');
    }
    const bool has_point = text.length > 0 && memchr(text.data, '.', text.length);
    return ce_parse_double(text.data, text.length, &number) ||
           (digits > 0 && marks > 0 && digits + marks + has_point == text.length);
}

static bool is_all_digits(key value) {
    char buffer[NUMBER_TEXT];
    catenc_text text = ce_key_text(value, buffer);
    size_t digits = 0;
    while (digits < text.length && text.data[digits] >= '0' && text.data[digits] <= '9')
        digits++;
    return digits == text.length;
}

static bool is_named_as_id(const char *name) {
    static const char *const endings[] = {"id", "code", "key", "zip", "no"};
    const size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const size_t start = length - MIN(strlen(endings[i]), length);
        const bool starts_word = start == 0 || name[start - 1] < 'A' || name[start - 1] == '_' ||
                                 (name[start] < 'a' && name[start - 1] >= 'a');
        if (starts_word && strcasecmp(name + start, endings[i]) == 0)
            return true;
    }
    return false;
}

/* An amount is about as common as the next one up or down. An id's neighbours are unrelated to it.
 */
static bool is_spiky(const dictionary *keys, const uint32_t *counts) {
    double rows = 0;
    double spiky_rows = 0;
    for (uint32_t id = 0; id < keys->size; id++) {
        key value = dictionary_key(keys, id);
        rows += counts[id];
        for (int step = -1; counts[id] >= NOTABLE_ROWS && value.tail == TAIL_INTEGER && step <= 1;
             step += 2) {
            uint32_t next =
                dictionary_find(keys, integer_key((int64_t)(value.word + (uint64_t)step)));
            spiky_rows +=
                next == NO_ID || counts[next] < counts[id] / NOTABLE_ROWS ? counts[id] / 2.0 : 0;
        }
    }
    return spiky_rows > 0.4 * rows;
}

column_fate ce_judge_type(const surveyed_column *surveyed, const uint32_t *counts) {
    if (surveyed->typing == TYPED_KEYS)
        return USED;
    size_t whole = 0;
    size_t fractions = 0;
    size_t words = 0;
    for (uint32_t id = 0; id < surveyed->keys->size; id++) {
        key value = dictionary_key(surveyed->keys, id);
        if (counts[id] == 0 || key_is_missing(value))
            continue;
        size_t *sort = value.tail == TAIL_INTEGER || is_all_digits(value) ? &whole
                       : spells_number(value)                             ? &fractions
                                                                          : &words;
        ++*sort;
    }
    if (whole + fractions == 0 ||
        words > (whole + fractions >= NUMBERS_AMONG_STRAYS ? STRAY_WORDS : 0))
        return USED;
    if (fractions > 0)
        return LEFT_NUMBERS;
    bool is_id =
        is_named_as_id(surveyed->name) || (whole > FEW_CODES && is_spiky(surveyed->keys, counts));
    return is_id ? LEFT_NUMBERED_IDS : LEFT_WHOLE_NUMBERS;
}
