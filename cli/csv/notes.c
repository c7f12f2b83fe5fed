#include "csv/notes.h"

#include <ctype.h>

#include "base/memory.h"

typedef enum {
    ROW,        /* good or bad */
    LATER_NOTE, /* a note if one is above it */
    HEADING,    /* one word: a note if one is above or below it, and else a row cut short */
    DOUBTFUL_NOTE,
    NOTE
} line_kind;

size_t csv_filled_length(catenc_text text, char delimiter) {
    for (; text.length > 0; text.length--) {
        char byte = text.data[text.length - 1];
        if (byte != delimiter && byte != ' ' && byte != '\t' && !csv_is_line_end(byte))
            break;
    }
    return text.length;
}

static size_t count_byte(catenc_text text, char byte) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += text.data[i] == byte;
    return count;
}

static bool says_note(catenc_text text) {
    static const char *const openings[] = {
        "source:", "sources:", "note:", "notes:", "quelle:", "fuente:", "fonte:", "©"};
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (text_starts_with(text, openings[i]))
            return true;
    return false;
}

/* As where two files were joined. Such rows must not vanish as notes. */
static bool has_other_delimiter(catenc_text field, size_t width) {
    for (const char *mark = ",;\t|"; *mark; mark++) {
        const char *first = memchr(field.data, *mark, field.length);
        if (first && first[1] != ' ' && count_byte(field, *mark) == width - 1)
            return true;
    }
    return false;
}

static line_kind kind_of(const csv_layout *layout, const csv_record *record, bool follows_gap) {
    const catenc_text first = csv_value(record, 0);
    const size_t spaces = count_byte(first, ' ');
    const size_t filled = csv_filled_width(record);
    const bool is_prose = csv_is_prose(record) && !csv_is_prose(&layout->header);
    if (totals_match(&layout->totals, record, true) ||
        (record->width == 1 && csv_field(record, 0).data[0] != '"' &&
         has_other_delimiter(csv_field(record, 0), layout->width)))
        return ROW;
    if (csv_row_fits(layout, record, filled)) {
        /* A spreadsheet pads a note to the width of the table. */
        if (filled > 1 && !is_prose)
            return ROW;
        if (says_note(first))
            return NOTE;
        return spaces == 0 ? ROW : follows_gap && spaces > 2 ? DOUBTFUL_NOTE : LATER_NOTE;
    }
    /* A row that was cut short, or that has a field too many, is none of these. */
    if (is_prose || says_note(first) || text_starts_with(first, "#") ||
        text_ends_with(first, ":") || (follows_gap && 2 * filled <= layout->width))
        return NOTE;
    if (filled > 1 || first.length == 0 || text_is_numeric(first))
        return LATER_NOTE;
    return spaces > 0 || ispunct((unsigned char)first.data[0]) ? NOTE : HEADING;
}

csv_notes csv_find_notes(const csv_layout *layout, catenc_text text, const csv_marks *marks) {
    const size_t end = csv_filled_length(text, layout->delimiter);
    csv_notes notes = {marks->records, false};
    bool has_row = false;
    /* In one column any line is a row. */
    for (size_t i = marks->records; layout->width > 1 && i-- > 0;) {
        const csv_record record = csv_record_at(text.data, text.length, marks, i);
        if (csv_filled_width(&record) == 0)
            continue;
        if (record.start + (size_t)NOTES_REACH < end)
            return notes;
        const csv_record above = csv_record_at(text.data, text.length, marks, i - (i > 0));
        const line_kind kind = kind_of(layout, &record, csv_filled_width(&above) == 0);
        if (kind == ROW)
            return notes;
        if (kind > HEADING || (kind == HEADING && notes.first < marks->records))
            notes = (csv_notes){i, kind == DOUBTFUL_NOTE};
        has_row = kind == LATER_NOTE;
    }
    /* Notes need a table above them. */
    return has_row ? notes : (csv_notes){marks->records, false};
}
