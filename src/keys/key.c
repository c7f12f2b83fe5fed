#include "keys/key.h"

#include "base/bounds.h"
#include "keys/unicode.h"

key ce_key_of_bytes(const char *data, size_t length) {
    if (length > INLINE_BYTES)
        return (key){.data = data,
                     .tail = TAIL_LONG,
                     .length = (uint32_t)MIN(length, (size_t)MAX_KEY_BYTES + 1)};
    return length > 0 ? pack_short_text(data, length) : inline_key(0, 0, 0);
}

/* The length of the integer that opens the text, without a plus sign or leading zeros; else 0. */
static size_t integer_prefix(const char *data, size_t length) {
    size_t first = length > 0 && data[0] == '-';
    size_t end = first;
    while (end < length && data[end] >= '0' && data[end] <= '9')
        end++;
    return end == first || (data[first] == '0' && end > first + 1) ? 0 : end;
}

static bool is_zero_fraction(const char *data, size_t length) {
    size_t end = 1;
    while (end < length && data[end] == '0')
        end++;
    return length > 1 && data[0] == '.' && end == length;
}

static bool spells(const char *data, size_t length, const char *title, const char *upper) {
    return length == strlen(title) &&
           (memcmp(data, title, length) == 0 || memcmp(data, upper, length) == 0);
}

key ce_key_of_text(const char *data, size_t length, bool exact) {
    if (!data)
        return MISSING_KEY;
    if (!exact) {
        for (; length > 0 && is_ascii_blank(data[0]); length--)
            data++;
        while (length > 0 && is_ascii_blank(data[length - 1]))
            length--;
        if (length == 0)
            return MISSING_KEY;
        if (spells(data, length, "True", "TRUE"))
            return boolean_key(true);
        if (spells(data, length, "False", "FALSE"))
            return boolean_key(false);
    }
    size_t whole = integer_prefix(data, length);
    if (!exact && whole > 0 && is_zero_fraction(data + whole, length - whole))
        length = whole;
    int64_t value;
    bool is_integer = whole == length && ce_parse_integer(data, length, &value);
    if (is_integer && !(exact && value == 0 && data[0] == '-'))
        return integer_key(value);
    return ce_key_of_bytes(data, length);
}

catenc_text ce_key_text(key value, char buffer[NUMBER_TEXT]) {
    if (key_is_long(value))
        return (catenc_text){value.data, value.length};
    if (key_is_missing(value))
        return (catenc_text){NULL, 0};
    if (value.tail == TAIL_INTEGER)
        return (catenc_text){buffer, ce_format_integer((int64_t)value.word, buffer)};
    memcpy(buffer, &value.word, sizeof value.word);
    memcpy(buffer + sizeof value.word, &value.tail, sizeof value.tail);
    return (catenc_text){buffer, (value.tail >> 24) - 1};
}

bool ce_key_number(key value, double *number) {
    char buffer[NUMBER_TEXT];
    if (value.tail == TAIL_INTEGER) {
        *number = (double)(int64_t)value.word;
        return true;
    }
    const catenc_text text = ce_key_text(value, buffer);
    return text.data && ce_parse_double(text.data, text.length, number);
}

quoted ce_key_quote(key value) {
    char buffer[NUMBER_TEXT];
    catenc_text text = ce_key_text(value, buffer);
    return text.data ? ce_quote(text.data, text.length) : (quoted){"(missing)"};
}

uint64_t ce_key_frozen_hash(key value, uint64_t seed) {
    if (value.tail == TAIL_INTEGER)
        return mix64(mix64(seed) ^ value.word);
    if (key_is_missing(value))
        return mix64(mix64(seed) + 1);
    char buffer[NUMBER_TEXT];
    catenc_text text = ce_key_text(value, buffer);
    uint64_t hash = mix64(mix64(seed) + text.length + 2);
    for (size_t read = 0; read < text.length; read += 8) {
        uint64_t word = 0;
        memcpy(&word, text.data + read, MIN(text.length - read, sizeof word));
        hash = mix64(hash ^ word);
    }
    return hash;
}
