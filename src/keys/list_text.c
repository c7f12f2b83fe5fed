#include "keys/list_text.h"

#include <string.h>

#include "base/number.h"
#include "base/platform.h"
#include "base/text.h"
#include "keys/unicode.h"

typedef enum { ITEM_NONE, ITEM_BARE, ITEM_QUOTED, ITEM_ESCAPED, ITEM_BAD } item_kind;

static catenc_text trimmed(const char *start, const char *end) {
    while (start < end && is_ascii_blank(*start))
        start++;
    while (end > start && is_ascii_blank(end[-1]))
        end--;
    return (catenc_text){start, (size_t)(end - start)};
}

static bool holds(catenc_text text, const char *part) {
    return memmem(text.data, text.length, part, strlen(part)) != NULL;
}

static bool is_null(catenc_text item) {
    static const char *const nulls[] = {"null", "NULL", "None", "nan", "NaN", "<NA>", "NaT", NULL};
    return text_is_among(item, nulls);
}

static bool is_literal(catenc_text item) {
    double number;
    return ce_parse_double(item.data, item.length, &number) || is_null(item) ||
           text_equals(item, "true") || text_equals(item, "false") || text_equals(item, "True") ||
           text_equals(item, "False");
}

/* Not a piece of a nested list, of b'a' or np.int64(1), or of a list that was cut short. */
static bool is_plain(catenc_text item) {
    int depth = 0;
    for (size_t i = 0; i < item.length; i++) {
        const char c = item.data[i];
        const bool is_quote = c == '\'' || c == '"';
        if (c == '[' || c == ']' || c == '{' || c == '}' ||
            (is_quote && i > 0 && (item.data[i - 1] == '(' || (i == 1 && item.data[0] == 'b'))))
            return false;
        depth = c == '(' ? 1 : c == ')' ? depth - 1 : depth;
    }
    return depth == 0 && !(holds(item, "(") && memcmp(item.data, "np", 2) == 0) &&
           !text_equals(item, "...") && !holds(item, " ... ") && !holds(item, "\xE2\x80\xA6 ");
}

static item_kind scan_quoted(list_text *list, catenc_text *item) {
    const char quote = *list->at;
    const char *at = list->at + 1;
    bool has_escapes = false;
    for (; at < list->end && *at != quote; at++) {
        if (*at == '\\' && at + 1 < list->end) {
            has_escapes = true;
            at++;
        }
    }
    if (at == list->end)
        return ITEM_BAD;
    *item = (catenc_text){list->at + 1, (size_t)(at - list->at - 1)};
    const char *after = ++at;
    while (at < list->end && is_ascii_blank(*at))
        at++;
    if (at < list->end && (list->has_commas ? *at++ != ',' : at == after))
        return ITEM_BAD;
    list->at = at;
    return has_escapes ? ITEM_ESCAPED : ITEM_QUOTED;
}

static item_kind scan_item(list_text *list, catenc_text *item) {
    while (list->at < list->end && is_ascii_blank(*list->at))
        list->at++;
    if (list->at == list->end)
        return ITEM_NONE;
    if (*list->at == '"' || *list->at == '\'')
        return scan_quoted(list, item);
    const char *at = list->at;
    while (at < list->end && (list->has_commas ? *at != ',' : !is_ascii_blank(*at)))
        at++;
    *item = trimmed(list->at, at);
    list->at = at + (at < list->end);
    return ITEM_BARE;
}

/* Whether every item reads. It takes a copy of the list, so the caller's does not move. */
static bool is_sound(list_text list, bool allows_words) {
    catenc_text item;
    for (item_kind kind; (kind = scan_item(&list, &item)) != ITEM_NONE;)
        if (kind == ITEM_BAD ||
            (kind == ITEM_BARE && !is_literal(item) && !(allows_words && is_plain(item))))
            return false;
    return true;
}

bool ce_list_text_open(catenc_text text, bool allows_words, list_text *list) {
    text = trimmed(text.data, text.data + text.length);
    if (text_equals(text, "set()"))
        text = (catenc_text){"{}", 2};
    if (text.length < 2)
        return false;
    const char first = text.data[0];
    const char last = text.data[text.length - 1];
    if (!(first == '[' && last == ']') && !(first == '{' && last == '}') &&
        !(first == '(' && last == ')'))
        return false;
    *list = (list_text){text.data + 1, text.data + text.length - 1, false};
    list->has_commas = !is_sound(*list, false);
    return !list->has_commas || is_sound(*list, allows_words && first != '(');
}

/* Reads so many hexadecimal digits, or returns false. */
static bool read_hex(const char *at, const char *end, size_t digits, uint32_t *value) {
    *value = 0;
    if ((size_t)(end - at) < digits)
        return false;
    for (; digits > 0; digits--, at++) {
        if (hex_digit(*at) < 0)
            return false;
        *value = *value << 4 | (uint32_t)hex_digit(*at);
    }
    return *value <= 0x10FFFF;
}

static char *put_character(uint32_t point, char *out) {
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *out++ = (char)(leads[more] | point >> 6 * more);
    while (more-- > 0)
        *out++ = (char)(0x80 | (point >> 6 * more & 0x3F));
    return out;
}

/* No escape is shorter than what it stands for. One that nobody writes is kept as it is. */
static catenc_text unescape(catenc_text item, char *room) {
    static const char letters[] = "ntrbf\\/'\"", meanings[] = "\n\t\r\b\f\\/'\"";
    const char *end = item.data + item.length;
    char *out = room;
    for (const char *at = item.data; at < end;) {
        const int letter = *at == '\\' && at + 1 < end ? at[1] : 0;
        const char *simple = letter ? strchr(letters, letter) : NULL;
        const size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
        uint32_t point, low;
        if (simple) {
            *out++ = meanings[simple - letters];
            at += 2;
        } else if (digits > 0 && read_hex(at + 2, end, digits, &point)) {
            at += 2 + digits;
            /* 0x36 and 0x37 are the top bits of a surrogate pair's halves, D800 and DC00. */
            if (point >> 10 == 0x36 && end - at >= 6 && memcmp(at, "\\u", 2) == 0 &&
                read_hex(at + 2, end, 4, &low) && low >> 10 == 0x37) {
                point = 0x10000 + ((point & 0x3FF) << 10 | (low & 0x3FF));
                at += 6;
            }
            out = put_character(point, out);
        } else {
            *out++ = *at++;
        }
    }
    return (catenc_text){room, (size_t)(out - room)};
}

bool ce_list_text_next(list_text *list, char *room, catenc_text *item) {
    const item_kind kind = scan_item(list, item);
    if (kind == ITEM_ESCAPED)
        *item = unescape(*item, room);
    else if (kind == ITEM_BARE && is_null(*item))
        *item = (catenc_text){NULL, 0};
    else if (kind == ITEM_BARE && !list->has_commas && item->data[item->length - 1] == '.')
        item->length--; /* NumPy writes the float 7 as 7. */
    return kind != ITEM_NONE;
}
