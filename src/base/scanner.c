#include "base/scanner.h"

#include <stdio.h>
#include <string.h>

#include "base/bounds.h"
#include "base/memory.h"
#include "base/text.h"

static bool is_word_character(char c) {
    return (unsigned char)c > ' ' && c != 0x7F && !strchr("()[],*=\"'#;", c);
}

char ce_scan_peek(scanner *input) {
    for (input->at += strspn(input->at, " \t\r\n"); *input->at == '#';
         input->at += strspn(input->at, " \t\r\n"))
        input->at += strcspn(input->at, "\r\n");
    input->start = input->at;
    return *input->at;
}

bool ce_scan_mark(scanner *input, char mark) {
    if (ce_scan_peek(input) != mark)
        return false;
    input->at++;
    return true;
}

static catenc_status scan_quoted(scanner *input) {
    for (;;) {
        const char *close = strchr(++input->at, '"');
        if (!close)
            return FAIL_HERE(input, "this quote is never closed; write \"\" for a quote inside it");
        bool doubled = close[1] == '"';
        ce_buffer_append(&input->word, input->at, (size_t)(close - input->at) + doubled);
        input->at = close + 1;
        if (!doubled)
            return CATENC_OK;
    }
}

/* Turns each \xNN of the last word into its byte. The word only shrinks, so this is done in place.
 */
static catenc_status unescape(scanner *input) {
    char *end = input->word.data;
    for (const char *at = end; *at;) {
        const bool is_escape = *at == '\\';
        int byte = (unsigned char)*at;
        if (is_escape)
            byte = at[1] == 'x' && hex_digit(at[2]) >= 0 && hex_digit(at[3]) >= 0
                       ? 16 * hex_digit(at[2]) + hex_digit(at[3])
                       : 0;
        if (byte == 0)
            return FAIL_HERE(input, "in e\"...\", a backslash opens a byte from \\x01 to \\xff; "
                                    "write \\x5c for a backslash itself");
        *end++ = (char)byte;
        at += is_escape ? 4 : 1;
    }
    *end = '\0';
    input->word.length = (size_t)(end - input->word.data);
    return CATENC_OK;
}

catenc_status ce_scan_word(scanner *input, const char *wanted) {
    char first = ce_scan_peek(input);
    input->word.length = 0;
    const bool has_escapes = first == 'e' && input->at[1] == '"';
    input->was_quoted = first == '"' || has_escapes;
    if (input->was_quoted) {
        input->at += has_escapes;
        TRY(scan_quoted(input));
        if (has_escapes && !input->word.failed)
            TRY(unescape(input));
    } else if (is_word_character(first)) {
        while (is_word_character(*input->at))
            input->at++;
        ce_buffer_append(&input->word, input->start, (size_t)(input->at - input->start));
    } else {
        return FAIL_HERE(input, "expected %s%s", wanted,
                         first == '\'' ? "; use double quotes, not single ones" : "");
    }
    if (input->word.length > MAX_KEY_BYTES) {
        ce_scan_describe(input, "this word is longer than the limit of 1 MiB");
        return CATENC_PAST_LIMIT;
    }
    return input->word.failed ? FAIL_MEMORY(input->error) : CATENC_OK;
}

bool ce_scan_is(const scanner *input, const char *keyword) {
    return strcmp(input->word.data, keyword) == 0;
}

catenc_status ce_scan_copy(const scanner *input, char **copy) {
    *copy = ce_duplicate_text(input->word.data, input->word.length);
    return *copy ? CATENC_OK : FAIL_MEMORY(input->error);
}

enum { EXCERPT_SIDE = 60 };

void ce_scan_describe(const scanner *input, const char *format, ...) {
    char fault[600];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);

    if (input->option) {
        const size_t length = (size_t)(input->at - input->option) + strcspn(input->at, ",");
        const quoted given = ce_quote(input->option, length);
        ce_describe(input->error, -1, "%s (given %.*s)", fault, (int)strlen(given.text) - 2,
                    given.text + 1);
        return;
    }
    const char *place = input->start;
    while (!*input->start && place > input->text && strchr(" \t\r\n", place[-1]))
        place--;
    const char *line = place;
    while (line > input->text && line[-1] != '\n')
        line--;
    const char *from = place - line > EXCERPT_SIDE ? place - EXCERPT_SIDE : line;
    const char *end = place + MIN(strcspn(place, "\r\n"), (size_t)EXCERPT_SIDE);

    char excerpt[2 * EXCERPT_SIDE + 1];
    size_t used = 0;
    int caret = 0;
    for (const char *at = from; at < end;) {
        size_t size = ce_printable_length(at, (size_t)(end - at));
        caret += at < place;
        memcpy(excerpt + used, size ? at : " ", MAX(size, 1));
        used += MAX(size, 1);
        at += MAX(size, 1);
    }
    ce_describe(input->error, -1, "%s\n  %.*s\n  %*s^", fault, (int)used, excerpt, caret, "");
}

void ce_print_word(byte_buffer *text, const char *word) {
    bool plain = *word != '\0';
    for (const char *at = word; plain && *at; at++)
        plain = is_word_character(*at);
    if (plain) {
        ce_buffer_append_string(text, word);
        return;
    }
    ce_buffer_append_string(text, "\"");
    for (const char *at = word; *at; at++)
        ce_buffer_append(text, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    ce_buffer_append_string(text, "\"");
}

static bool is_printable(const char *at, const char *end) {
    for (size_t size = 1; size > 0 && at < end; at += size)
        size = ce_printable_length(at, (size_t)(end - at));
    return at == end;
}

void ce_print_escaped(byte_buffer *text, const char *printed) {
    for (const char *at = printed; *at;) {
        const bool is_quoted = *at == '"';
        const char *end = at + 1;
        for (bool is_open = is_quoted; *end && is_quoted && (is_open || *end == '"'); end++)
            is_open ^= *end == '"';
        while (is_word_character(*at) && is_word_character(*end))
            end++;
        if (is_printable(at, end)) {
            ce_buffer_append(text, at, (size_t)(end - at));
            at = end;
            continue;
        }
        ce_buffer_append_string(text, is_quoted ? "e" : "e\"");
        while (at < end) {
            const size_t size = *at == '\\' ? 0 : ce_printable_length(at, (size_t)(end - at));
            if (size > 0)
                ce_buffer_append(text, at, size);
            else
                ce_buffer_print(text, "\\x%02x", (unsigned char)*at);
            at += MAX(size, 1);
        }
        ce_buffer_append_string(text, is_quoted ? "" : "\"");
    }
}

void ce_list_word(char *list, size_t room, const char *word) {
    size_t used = strlen(list);
    snprintf(list + used, room - used, "%s%s", used > 0 ? ", " : "", word);
}
