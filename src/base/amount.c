#include "base/amount.h"

#include <string.h>

static const char *const minus_signs[] = {"-", "−", "–", NULL};
static const char *const currencies[] = {"$", "€", "£", "¥", "₹", NULL};
static const char *const blanks[] = {" ", "\t", "\u00A0", NULL};
static const char *const group_spaces[] = {" ", "\u00A0", "\u202F", "\u2009", "'", "’", NULL};

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool take_prefix(catenc_text *text, const char *const *choices) {
    for (; *choices; choices++) {
        if (text->length == 0 || text->data[0] != **choices)
            continue;
        size_t size = strlen(*choices);
        if (text->length >= size && memcmp(text->data, *choices, size) == 0) {
            *text = (catenc_text){text->data + size, text->length - size};
            return true;
        }
    }
    return false;
}

static bool take_suffix(catenc_text *text, const char *const *choices) {
    if (text->length > 0 && is_digit(text->data[text->length - 1]))
        return false;
    for (; *choices; choices++) {
        size_t size = strlen(*choices);
        if (text->length >= size && memcmp(text->data + text->length - size, *choices, size) == 0) {
            text->length -= size;
            return true;
        }
    }
    return false;
}

static bool take_byte(catenc_text *text, char byte) {
    if (text->length == 0 || text->data[0] != byte)
        return false;
    *text = (catenc_text){text->data + 1, text->length - 1};
    return true;
}

static size_t copy_digits(catenc_text *text, amount *result) {
    size_t count = 0;
    for (; count < text->length && is_digit(text->data[count]); count++)
        result->text[result->length++] = text->data[count];
    *text = (catenc_text){text->data + count, text->length - count};
    return count;
}

static catenc_text trimmed(catenc_text text) {
    while (take_prefix(&text, blanks) || take_suffix(&text, blanks))
        continue;
    return text;
}

static void take_currency(catenc_text *text) {
    if (take_prefix(text, currencies) || take_suffix(text, currencies))
        *text = trimmed(*text);
}

/* Takes the sign and the currency from around the digits. True for a negative number. */
static bool take_sign(catenc_text *text) {
    take_currency(text);
    bool negative = text->length > 2 && text->data[0] == '(' && text->data[text->length - 1] == ')';
    if (negative)
        *text = (catenc_text){text->data + 1, text->length - 2};
    else if (!take_byte(text, '+'))
        negative = take_prefix(text, minus_signs) || take_suffix(text, minus_signs);
    take_currency(text);
    return negative;
}

/* Groups have three digits; in India, all but the last have two. */
static bool copy_whole_part(catenc_text *text, char group_mark, amount *result) {
    bool leading_zero = text->length > 0 && text->data[0] == '0';
    size_t digits = copy_digits(text, result);
    size_t groups = 0;
    while (take_byte(text, group_mark) || take_prefix(text, group_spaces)) {
        if (leading_zero || digits > 3 || digits < (groups > 0 ? 2U : 1U))
            return false;
        digits = copy_digits(text, result);
        groups++;
    }
    return groups == 0 || digits == 3;
}

static bool copy_exponent(catenc_text *text, amount *result) {
    if (!take_byte(text, 'e') && !take_byte(text, 'E'))
        return true;
    result->text[result->length++] = 'e';
    if (take_byte(text, '-'))
        result->text[result->length++] = '-';
    else
        take_byte(text, '+');
    return copy_digits(text, result) > 0;
}

bool ce_amount_read(catenc_text text, char decimal, amount *result) {
    result->length = 0;
    if (text.length == 0 || text.length >= AMOUNT_TEXT)
        return false;
    size_t sign =
        !(is_digit(text.data[0]) && is_digit(text.data[text.length - 1])) && take_sign(&text);
    if (sign)
        result->text[result->length++] = '-';
    if (!copy_whole_part(&text, decimal == '.' ? ',' : '.', result))
        return false;
    size_t digits = result->length - sign;
    if (take_byte(&text, decimal)) {
        result->text[result->length++] = '.';
        digits += copy_digits(&text, result);
    }
    bool whole = digits > 0 && copy_exponent(&text, result) && text.length == 0;
    result->text[result->length] = '\0';
    return whole;
}

catenc_text ce_amount_unit(catenc_text text) {
    size_t end = text.length;
    while (end > 0 && !is_digit(text.data[end - 1]))
        end--;
    catenc_text digits = {text.data, end};
    catenc_text unit = {text.data + end, text.length - end};
    amount number;
    if (unit.length == 0 ||
        !(ce_amount_read(digits, '.', &number) || ce_amount_read(digits, ',', &number)))
        return (catenc_text){0};
    /* With nothing to set them apart, as in 1st or 2B, the letters are part of a name. */
    bool is_apart = trimmed(unit).length < unit.length || unit.data[0] == '%' ||
                    memchr(digits.data, '.', end) || memchr(digits.data, ',', end);
    return is_apart ? trimmed(unit) : (catenc_text){0};
}
