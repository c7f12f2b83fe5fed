#include "csv/field.h"

#include <limits.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>
#include <wctype.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/number.h"

#define NO_BREAK_SPACE "\xC2\xA0"

size_t csv_filled_width(const csv_record *record) {
    size_t width = record->width;
    while (width > 0 && text_trim(csv_field(record, width - 1)).length == 0)
        width--;
    return width;
}

size_t csv_filled_count(const csv_record *record) {
    size_t count = 0;
    for (size_t column = 0; column < record->width; column++)
        count += csv_value(record, column).length > 0;
    return count;
}

bool csv_is_prose(const csv_record *record) {
    size_t filled = csv_filled_width(record);
    for (size_t column = 1; column < filled; column++)
        if (csv_field(record, column).data[0] != ' ')
            return false;
    return filled > 1;
}

catenc_text csv_bare(catenc_text field) {
    field = text_trim(field);
    if (field.length < 2 || field.data[0] != '"' || field.data[field.length - 1] != '"')
        return field;
    return text_trim((catenc_text){field.data + 1, field.length - 2});
}

catenc_text csv_value(const csv_record *record, size_t column) {
    return column < record->width ? csv_bare(csv_field(record, column)) : text_of("");
}

typedef enum { UNQUOTED, QUOTED, ESCAPED, MISQUOTED } quoting;

/* Sets `inner` to what lies between the outer quotes, if the field is QUOTED or ESCAPED. */
static quoting find_quoting(catenc_text field, catenc_text *inner) {
    const char *start = field.data;
    const char *end = start + field.length;
    while (start < end && *start == ' ')
        start++;
    if (start == end || *start++ != '"')
        return UNQUOTED;
    while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    if (end == start || *--end != '"')
        return MISQUOTED;
    *inner = (catenc_text){start, (size_t)(end - start)};
    quoting found = QUOTED;
    for (const char *quote; (quote = memchr(start, '"', (size_t)(end - start))) != NULL;) {
        if (quote + 1 == end || quote[1] != '"')
            return MISQUOTED;
        found = ESCAPED;
        start = quote + 2;
    }
    return found;
}

catenc_text csv_unquote(catenc_text field, char *room) {
    catenc_text inner;
    quoting found = find_quoting(field, &inner);
    if (found != ESCAPED)
        return found == QUOTED ? inner : field;
    size_t length = 0;
    for (size_t i = 0; i < inner.length; i += 1 + (inner.data[i] == '"'))
        room[length++] = inner.data[i];
    return (catenc_text){room, length};
}

bool csv_is_misquoted(catenc_text field) {
    catenc_text inner;
    return find_quoting(field, &inner) == MISQUOTED;
}

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t' || csv_is_line_end(byte);
}

catenc_text text_trim(catenc_text text) {
    while (text.length > 0) {
        if (is_blank(text.data[0]))
            text = (catenc_text){text.data + 1, text.length - 1};
        else if (is_blank(text.data[text.length - 1]))
            text.length--;
        else if (text.length >= 2 && memcmp(text.data, NO_BREAK_SPACE, 2) == 0)
            text = (catenc_text){text.data + 2, text.length - 2};
        else if (text.length >= 2 && memcmp(text.data + text.length - 2, NO_BREAK_SPACE, 2) == 0)
            text.length -= 2;
        else
            break;
    }
    return text;
}

bool text_equals_word(catenc_text text, const char *word) {
    return text.data && text.length == strlen(word) &&
           strncasecmp(text.data, word, text.length) == 0;
}

bool text_starts_with(catenc_text text, const char *word) {
    return text_equals_word((catenc_text){text.data, MIN(text.length, strlen(word))}, word);
}

bool text_ends_with(catenc_text text, const char *word) {
    size_t length = MIN(text.length, strlen(word));
    return text_equals_word((catenc_text){text.data + text.length - length, length}, word);
}

bool text_has_digit(catenc_text text) {
    for (size_t i = 0; i < text.length; i++)
        if (text.data[i] >= '0' && text.data[i] <= '9')
            return true;
    return false;
}

bool text_is_numeric(catenc_text text) {
    for (size_t i = 0; i < text.length; i++)
        if ((text.data[i] | ' ') >= 'a' && (text.data[i] | ' ') <= 'z')
            return false;
    return text_has_digit(text);
}

void text_fold(catenc_text text, byte_buffer *folded) {
    text = text_trim(text);
    folded->length = 0;
    ce_buffer_extend(folded, 0);
    for (size_t i = 0; i < text.length;) {
        mbstate_t state = {0};
        wchar_t character;
        char lower[MB_LEN_MAX];
        size_t size = mbrtowc(&character, text.data + i, text.length - i, &state);
        if (size == 0 || size > MB_LEN_MAX) {
            ce_buffer_append(folded, text.data + i++, 1);
            continue;
        }
        size_t lower_size = wcrtomb(lower, (wchar_t)towlower((wint_t)character), &state);
        if (lower_size <= MB_LEN_MAX)
            ce_buffer_append(folded, lower, lower_size);
        i += size;
    }
}

size_t text_valid_length(catenc_text text) {
    const unsigned char *bytes = (const unsigned char *)text.data;
    size_t valid = 0;
    while (valid < text.length) {
        if (text.length - valid >= 8) {
            /* Skips ASCII, which has no top bit, eight bytes at a time. */
            uint64_t high_bits = load64(bytes + valid) & UINT64_C(0x8080808080808080);
            valid += high_bits ? (size_t)__builtin_ctzll(high_bits) / 8 : 8;
            if (!high_bits)
                continue;
        }
        const size_t size = character_length(text.data + valid, text.length - valid);
        if (size == 1 && bytes[valid] >= 0x80)
            break;
        valid += size;
    }
    return valid;
}

void text_append_printable(byte_buffer *output, catenc_text text, const char *allowed) {
    size_t copied = 0;
    for (size_t i = 0; i < text.length;) {
        size_t size = ce_printable_length(text.data + i, text.length - i);
        char byte = text.data[i];
        if (byte == '\r' && i + 1 < text.length && text.data[i + 1] == '\n')
            byte = '\n'; /* only a lone CR can hide what came before it */
        if (size > 0 || (byte != '\0' && strchr(allowed, byte))) {
            i += MAX(size, 1);
            continue;
        }
        ce_buffer_append(output, text.data + copied, i - copied);
        ce_buffer_print(output, "\\x%02x", (unsigned char)text.data[i]);
        copied = ++i;
    }
    if (copied < text.length)
        ce_buffer_append(output, text.data + copied, text.length - copied);
}

static bool looks_like_formula(catenc_text value) {
    value = text_trim(value);
    if (value.length == 0 || value.data[0] == '\0' || !strchr("=+-@", value.data[0]))
        return false;
    double number;
    bool negative_number = value.length > 1 && value.data[0] == '-' && value.data[1] <= '9' &&
                           ce_parse_double(value.data, value.length, &number);
    return !negative_number;
}

void csv_append_field(byte_buffer *output, catenc_text value, char delimiter) {
    /* A spreadsheet may split at a semicolon or a tab whatever we chose. */
    bool needs_quotes = value.length == 0;
    for (size_t i = 0; i < value.length; i++) {
        char byte = value.data[i];
        needs_quotes |= byte == delimiter || (byte != '\0' && strchr("\",;\t\n", byte));
    }
    if (needs_quotes)
        ce_buffer_append_string(output, "\"");
    if (looks_like_formula(value))
        ce_buffer_append_string(output, "'");
    while (value.length > 0) {
        const char *quote = memchr(value.data, '"', value.length);
        size_t length = quote ? (size_t)(quote - value.data) + 1 : value.length;
        text_append_printable(output, (catenc_text){value.data, length}, "\t\n");
        if (quote)
            ce_buffer_append_string(output, "\"");
        value = (catenc_text){value.data + length, value.length - length};
    }
    if (needs_quotes)
        ce_buffer_append_string(output, "\"");
}

void append_quoted(byte_buffer *output, catenc_text text) {
    ce_buffer_append_string(output, "\"");
    for (size_t i = 0; i < text.length; i++)
        ce_buffer_append(output, text.data[i] == '"' ? "\"\"" : text.data + i,
                         text.data[i] == '"' ? 2 : 1);
    ce_buffer_append_string(output, "\"");
}
