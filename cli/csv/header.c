#include "csv/header.h"

#include <string.h>

#include "base/memory.h"

enum { ROWS_COMPARED = 100 };

static bool same_text(catenc_text a, catenc_text b) {
    return a.length == b.length && memcmp(a.data, b.data, a.length) == 0;
}

static bool is_word(catenc_text value) {
    static const char *const gaps[] = {"", "na", "n/a", "nan", "null", "none", "?", "-", "."};
    for (size_t i = 0; i < COUNT_OF(gaps); i++)
        if (text_equals_word(value, gaps[i]))
            return false;
    return !text_is_numeric(value);
}

/* Whether a column of records [from, to) has so many numbers, and more of them than words. */
static bool holds_numbers(const csv_head *head, size_t from, size_t to, size_t column,
                          size_t least) {
    size_t numbers = 0;
    size_t words = 0;
    for (size_t i = from; i < to; i++) {
        csv_record record = csv_head_record(head, i);
        numbers += text_is_numeric(csv_value(&record, column));
        words += is_word(csv_value(&record, column));
    }
    return numbers >= least && numbers > words;
}

typedef enum { UNTOLD, LIKE_A_HEADER, LIKE_A_ROW } likeness;

/* A header has a word where numbers begin, and a row has a number there. */
static likeness compare_numbers(const csv_head *head, size_t index) {
    const csv_record line = csv_head_record(head, index);
    const size_t start = index - MIN(index, (size_t)ROWS_COMPARED);
    const size_t end = MIN(head->marks.records, index + ROWS_COMPARED);
    likeness found = UNTOLD;
    for (size_t column = 0; column < line.width; column++) {
        catenc_text value = csv_value(&line, column);
        if (!holds_numbers(head, index + 1, end, column, 1))
            continue;
        if (is_word(value) && !holds_numbers(head, start, index, column, 3))
            return LIKE_A_HEADER;
        if (text_is_numeric(value))
            found = LIKE_A_ROW;
    }
    return found;
}

/* Whether a word of record `index` comes again in its column, other than in a repeated header. */
static bool has_recurring_word(const csv_head *head, size_t index) {
    const csv_record line = csv_head_record(head, index);
    for (size_t i = index + 1; i < MIN(head->marks.records, index + ROWS_COMPARED); i++) {
        const csv_record row = csv_head_record(head, i);
        if (line.width > 1 && same_text(csv_fields(&row, row.width), csv_fields(&line, line.width)))
            continue;
        for (size_t column = 0; column < MIN(line.width, row.width); column++) {
            catenc_text value = csv_value(&line, column);
            if (same_text(value, csv_value(&row, column)) && is_word(value))
                return true;
        }
    }
    return false;
}

bool csv_looks_like_row(const csv_head *head, size_t index) {
    return !csv_has_row_names(head, index) && compare_numbers(head, index) == LIKE_A_ROW &&
           has_recurring_word(head, index);
}

/* The name of a group of columns is repeated over them, or followed by gaps. */
static bool names_groups(const csv_record *record) {
    bool spans = false;
    catenc_text before = {0};
    for (size_t column = 0; column < record->width; column++) {
        catenc_text value = csv_value(record, column);
        if (text_is_numeric(value))
            return false;
        spans |= before.length > 0 && (value.length == 0 || same_text(before, value));
        before = value;
    }
    return spans;
}

static bool is_title(const csv_record *record, const csv_record *line) {
    if (line->width == 1)
        return memchr(csv_value(record, 0).data, ' ', csv_value(record, 0).length) != NULL;
    return 2 * csv_filled_count(record) <= csv_filled_count(line) ||
           (csv_is_prose(record) && !csv_is_prose(line));
}

size_t csv_table_top(const csv_head *head, size_t index, size_t names) {
    const likeness like = index > 0 ? compare_numbers(head, index) : LIKE_A_HEADER;
    if (like == LIKE_A_HEADER)
        return index;
    const bool is_like_row = like == LIKE_A_ROW || has_recurring_word(head, index);
    const csv_record line = csv_head_record(head, index);
    size_t top = index;
    size_t lines = 0;
    bool has_gap = false;
    for (size_t i = index; i-- > 0;) {
        const csv_record record = csv_head_record(head, i);
        const bool is_empty = csv_filled_width(&record) == 0;
        has_gap |= is_empty && lines == 0;
        if (is_empty && is_like_row)
            continue;
        bool is_short_header = record.width + 1 == line.width && csv_has_row_names(head, i);
        if (is_empty || (record.width != line.width && !is_short_header))
            break;
        if (!is_title(&record, &line)) {
            top = i;
            lines++;
        }
    }
    if (lines != 1)
        return top;
    /* One line above may be the header, or may not. Several names are seldom values by chance. */
    const csv_record above = csv_head_record(head, top);
    bool is_doubtful = is_like_row || (names == 1 && line.width > 1);
    return is_doubtful && !has_gap && !names_groups(&above) ? top : index;
}

/* Whether the extra field may come of a comma in a value, as in 1,5 or "Smith, Ann". */
static bool may_be_split(const csv_record *row) {
    for (size_t column = 2; column < row->width; column++)
        if (csv_field(row, column).data[0] == ' ' || (text_is_numeric(csv_field(row, column - 1)) &&
                                                      text_is_numeric(csv_field(row, column))))
            return true;
    return false;
}

/* Row names are all different. R quotes them, or else they are numbers, or tabs set them apart. */
bool csv_has_row_names(const csv_head *head, size_t index) {
    const csv_record header = csv_head_record(head, index);
    catenc_text names[ROWS_COMPARED];
    size_t rows = 0;
    bool fills_last = false;
    bool are_quoted = csv_field(&header, 0).data[0] == '"';
    bool are_numbers = true;
    bool are_split = head->delimiter == ',';
    for (size_t i = index + 1; i < head->marks.records && rows < ROWS_COMPARED; i++) {
        const csv_record row = csv_head_record(head, i);
        if (csv_filled_count(&row) < 2)
            continue;
        if (row.width != header.width + 1 || csv_value(&row, 0).length == 0)
            return false;
        names[rows] = csv_field(&row, 0);
        for (size_t earlier = 0; earlier < rows; earlier++)
            if (same_text(names[earlier], names[rows]))
                return false;
        fills_last |= csv_filled_width(&row) == row.width;
        are_quoted &= names[rows].data[0] == '"';
        are_numbers &= text_is_numeric(names[rows++]);
        are_split &= may_be_split(&row);
    }
    return fills_last &&
           (are_quoted || (rows > 1 && (head->delimiter == '\t' || (are_numbers && !are_split))));
}
