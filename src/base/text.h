/* Small tests of text. None needs a terminator, reads past a text's end, or depends on the locale.
 */
#ifndef CATENC_BASE_TEXT_H
#define CATENC_BASE_TEXT_H

#include <stdbool.h>
#include <string.h>

#include "catenc/catenc.h"

/* NULL gives the missing text, which equals no string. */
static inline catenc_text text_of(const char *string) {
    return (catenc_text){string, string ? strlen(string) : 0};
}

static inline bool text_equals(catenc_text text, const char *string) {
    return text.data && text.length == strlen(string) &&
           memcmp(text.data, string, text.length) == 0;
}

/* `words` ends with NULL. */
static inline bool text_is_among(catenc_text text, const char *const *words) {
    while (*words && !text_equals(text, *words))
        words++;
    return *words != NULL;
}

/* Or -1. Setting bit 0x20 puts a letter in lower case. */
static inline int hex_digit(char c) {
    const int letter = c | 0x20;
    return c >= '0' && c <= '9' ? c - '0' : letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

/* The bytes of the UTF-8 character that opens `data`, which is not empty; 1 for a stray byte. */
static inline size_t character_length(const char *data, size_t length) {
    const unsigned char *bytes = (const unsigned char *)data;
    const size_t size = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    if (bytes[0] < 0xC2 || bytes[0] > 0xF4 || size > length)
        return 1;
    /* These bounds rule out overlong forms, surrogates, and what lies past U+10FFFF. */
    const unsigned least = bytes[0] == 0xE0 ? 0xA0 : bytes[0] == 0xF0 ? 0x90 : 0x80;
    const unsigned most = bytes[0] == 0xED ? 0x9F : bytes[0] == 0xF4 ? 0x8F : 0xBF;
    bool is_valid = bytes[1] >= least && bytes[1] <= most;
    for (size_t i = 2; i < size; i++)
        is_valid &= (bytes[i] & 0xC0) == 0x80;
    return is_valid ? size : 1;
}

#endif
