#include "keys/unicode.h"

#include "base/hash.h"
#include "base/text.h"

#ifdef CATENC_HAVE_UTF8PROC
#include <utf8proc.h>
#endif

static bool is_ascii(catenc_text text) {
    uint64_t all = 0;
    size_t at = 0;
    for (; at + 8 <= text.length; at += 8)
        all |= load64(text.data + at);
    for (; at < text.length; at++)
        all |= (unsigned char)text.data[at];
    return !(all & UINT64_C(0x8080808080808080));
}

catenc_status ce_check_foldable(catenc_text text, const char *name, int64_t row,
                                catenc_error *error) {
    if (ce_knows_unicode() || is_ascii(text))
        return CATENC_OK;
    return FAIL_AT(error, row, CATENC_BAD_DATA,
                   "column %s has the text %s, but this build lacks utf8proc and can fold only "
                   "ASCII; install libutf8proc-dev, and build catenc again",
                   ce_quote_name(name).text, ce_quote(text.data, text.length).text);
}

typedef struct {
    char *room;
    size_t capacity;
    size_t length;
    bool owes_space;
} folded_text;

ALWAYS_INLINE void put_byte(folded_text *out, char byte) {
    if (is_ascii_blank(byte)) {
        out->owes_space = out->length > 0;
        return;
    }
    if (out->owes_space && out->length < out->capacity)
        out->room[out->length] = ' ';
    out->length += out->owes_space;
    out->owes_space = false;
    if (out->length < out->capacity)
        out->room[out->length] = (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
    out->length++;
}

#ifdef CATENC_HAVE_UTF8PROC

bool ce_knows_unicode(void) {
    return true;
}

/* No character decomposes into more than 18. No script stacks anything like 64 marks. */
enum { LONGEST_DECOMPOSITION = 32, USUAL_RUN = 64, LONGEST_RUN = 128 };

/* Decomposed characters, in canonical order, that may yet combine with later ones. */
typedef struct {
    utf8proc_int32_t points[LONGEST_RUN];
    size_t count;
    folded_form form;
} open_run;

static int combining_class(utf8proc_int32_t point) {
    return point < 0x300 ? 0 : utf8proc_get_property(point)->combining_class;
}

/* Only the last character can combine with a base that follows, so it alone need be kept. */
static void close_run(open_run *run, bool keeps_last, folded_text *out) {
    if (run->form == FOLD_COMPOSED && run->count > 1)
        run->count = (size_t)utf8proc_normalize_utf32(run->points, (utf8proc_ssize_t)run->count,
                                                      UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    for (size_t i = 0; i + keeps_last < run->count; i++) {
        const utf8proc_int32_t point = run->points[i];
        /* The blanks that NFKC leaves alone: next line, Ogham space, line and paragraph ends. */
        const bool is_blank =
            point == 0x85 || point == 0x1680 || point == 0x2028 || point == 0x2029;
        utf8proc_uint8_t bytes[4];
        const utf8proc_ssize_t size = utf8proc_encode_char(is_blank ? ' ' : point, bytes);
        for (utf8proc_ssize_t at = 0; at < size; at++)
            put_byte(out, (char)bytes[at]);
    }
    if (keeps_last)
        run->points[0] = run->points[run->count - 1];
    run->count = keeps_last;
}

static void add_point(open_run *run, utf8proc_int32_t point, folded_text *out) {
    const int class = combining_class(point);
    if (run->count >= (class == 0 ? USUAL_RUN : LONGEST_RUN))
        close_run(run, true, out);
    size_t at = run->count++;
    for (; class > 0 && at > 0 && combining_class(run->points[at - 1]) > class; at--)
        run->points[at] = run->points[at - 1];
    run->points[at] = point;
}

static utf8proc_int32_t point_at(const char *data, size_t size) {
    utf8proc_int32_t point;
    utf8proc_iterate((const utf8proc_uint8_t *)data, (utf8proc_ssize_t)size, &point);
    return point;
}

static void fold_unicode(catenc_text text, folded_form form, folded_text *out) {
    open_run run;
    run.count = 0;
    run.form = form;
    for (size_t at = 0, size; at < text.length; at += size) {
        const char *next = text.data + at;
        size = character_length(next, text.length - at);
        const bool may_take_mark = at + 1 < text.length && !(next[0] & 0x80) && (next[1] & 0x80);
        if (size == 1 && !may_take_mark) {
            if (run.count > 0)
                close_run(&run, false, out);
            put_byte(out, *next);
            continue;
        }
        utf8proc_int32_t parts[LONGEST_DECOMPOSITION];
        const utf8proc_ssize_t count = utf8proc_decompose_char(
            point_at(next, size), parts, LONGEST_DECOMPOSITION,
            UTF8PROC_CASEFOLD | UTF8PROC_COMPAT | UTF8PROC_DECOMPOSE | UTF8PROC_IGNORE, NULL);
        for (utf8proc_ssize_t i = 0; i < MIN(count, LONGEST_DECOMPOSITION); i++)
            add_point(&run, parts[i], out);
    }
    close_run(&run, false, out);
}

void ce_blank_out_signs(char *text, size_t length) {
    bool is_in_word = false;
    for (size_t at = 0, size; at < length; at += size) {
        const char first = text[at];
        size = character_length(text + at, length - at);
        if (size == 1) {
            is_in_word =
                (first & 0x80) || (first >= 'a' && first <= 'z') || (first >= '0' && first <= '9');
            continue;
        }
        /* The categories come in the order: letters, marks, numbers, the rest. */
        const utf8proc_category_t category = utf8proc_category(point_at(text + at, size));
        if (category < UTF8PROC_CATEGORY_MN || category > UTF8PROC_CATEGORY_ME)
            is_in_word = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
        if (!is_in_word)
            memset(text + at, ' ', size);
    }
}

#else

bool ce_knows_unicode(void) {
    return false;
}

void ce_blank_out_signs(char *text, size_t length) { // NOLINT(readability-non-const-parameter)
    (void)text, (void)length;
}

#endif

// NOLINTNEXTLINE(readability-non-const-parameter): it is written through `out`
size_t ce_fold_text(catenc_text text, folded_form form, char *room, size_t capacity) {
#ifdef CATENC_HAVE_UTF8PROC
    if (!is_ascii(text)) {
        folded_text out = {room, capacity, 0, false};
        fold_unicode(text, form, &out);
        return out.length;
    }
#endif
    (void)form;
    folded_text out = {room, capacity, 0, false};
    for (size_t at = 0; at < text.length; at++)
        put_byte(&out, text.data[at]);
    return out.length;
}
