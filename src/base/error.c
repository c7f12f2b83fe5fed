#include "base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

const char *catenc_version(void) {
    return CATENC_VERSION;
}

int catenc_version_number(void) {
    return CATENC_VERSION_NUMBER;
}

/* A message that was cut to fit must not end inside a character. */
static void drop_broken_end(char *text) {
    size_t length = strlen(text);
    size_t last = length;
    while (last > 0 && ((unsigned char)text[last - 1] & 0xC0) == 0x80)
        last--;
    if (last > 0 && (unsigned char)text[last - 1] >= 0xC0 &&
        ce_printable_length(text + last - 1, length - last + 1) == 0)
        text[last - 1] = '\0';
}

void ce_describe(catenc_error *error, int64_t row, const char *format, ...) {
    if (!error)
        return;
    error->row = row;
    error->system_error = 0;
    int used = 0;
    if (row >= 0)
        used = snprintf(error->message, sizeof error->message, "row %" PRId64 ": ", row);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - (size_t)used, format, arguments);
    va_end(arguments);
    drop_broken_end(error->message);
}

void ce_describe_system(catenc_error *error, const char *action, const char *path) {
    int cause = errno;
    ce_describe(error, -1, "cannot %s %s: %s", action, ce_quote_name(path).text, strerror(cause));
    if (error)
        error->system_error = cause;
}

void ce_advise(catenc_error *error, const char *advice) {
    if (error)
        strncat(error->message, advice, sizeof error->message - 1 - strlen(error->message));
}

size_t ce_printable_length(const char *data, size_t length) {
    const unsigned char *bytes = (const unsigned char *)data;
    const size_t size = length > 0 ? character_length(data, length) : 0;
    if (size <= 1)
        return size == 1 && bytes[0] >= 0x20 && bytes[0] < 0x7F;
    uint32_t code = bytes[0] & (0xFFU >> (size + 1));
    for (size_t i = 1; i < size; i++)
        code = code << 6 | (bytes[i] & 0x3FU);
    const bool is_control = code < 0xA0;
    const bool reorders_text =
        (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return is_control || reorders_text ? 0 : size;
}

size_t ce_escape(const char *data, size_t length, char *shown, size_t room, size_t *read) {
    size_t used = 0;
    for (*read = 0; *read < length && used + sizeof "\\x00" <= room;) {
        const size_t size = ce_printable_length(data + *read, length - *read);
        if (size > 0) {
            memcpy(shown + used, data + *read, size);
            used += size;
            *read += size;
        } else {
            used += (size_t)snprintf(shown + used, 5, "\\x%02x", (unsigned char)data[(*read)++]);
        }
    }
    return used;
}

quoted ce_quote(const char *data, size_t length) {
    quoted result = {"\""};
    size_t read;
    const size_t used = 1 + ce_escape(data, length, result.text + 1,
                                      sizeof result.text - 1 - strlen("...\""), &read);
    snprintf(result.text + used, sizeof result.text - used, "%s\"", read < length ? "..." : "");
    return result;
}

quoted ce_quote_name(const char *name) {
    return ce_quote(name, strlen(name));
}

enum { LONGEST_WORD = 64 };

static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Edits between two words, where a swap of neighbours is one and letter case is free. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
                             above[j - 1] + (lower(a[i - 1]) != lower(b[j - 1])));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = smaller(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void ce_suggestion_offer(suggestion *search, const char *candidate) {
    size_t length = strnlen(search->word, LONGEST_WORD);
    size_t distance =
        edit_distance(search->word, length, candidate, strnlen(candidate, LONGEST_WORD));
    if (distance <= (length + 2) / 3 && (!search->best || distance < search->distance)) {
        search->best = candidate;
        search->distance = distance;
    }
}
