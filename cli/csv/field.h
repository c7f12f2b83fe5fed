/* The text of one field: reading it out of CSV, comparing it as people would, and writing it.
 *
 * A record and its fields borrow the scanned text. Only a function that is given a buffer
 * allocates. */
#ifndef CATENC_CLI_CSV_FIELD_H
#define CATENC_CLI_CSV_FIELD_H

#include "base/buffer.h"
#include "base/text.h"
#include "csv/scan.h"

/* A scanned record. */
typedef struct {
    const char *text; /* what the offsets count from */
    const uint32_t *field_ends;
    uint32_t start;
    uint32_t width;
} csv_record;

/* Record `index` of the text that `marks` describes. */
static inline csv_record csv_record_at(const char *text, size_t length, const csv_marks *marks,
                                       size_t index) {
    uint32_t first = index > 0 ? marks->record_ends[index - 1] : 0;
    size_t start = index > 0 ? csv_next_line(text, length, marks->field_ends[first - 1]) : 0;
    return (csv_record){text, marks->field_ends + first, (uint32_t)start,
                        marks->record_ends[index] - first};
}

/* A field as it was written, with its quotes. */
static inline catenc_text csv_field(const csv_record *record, size_t column) {
    uint32_t start = column > 0 ? record->field_ends[column - 1] + 1 : record->start;
    return (catenc_text){record->text + start, record->field_ends[column] - start};
}

/* The first `width` fields as they were written. */
static inline catenc_text csv_fields(const csv_record *record, size_t width) {
    return (catenc_text){record->text + record->start,
                         record->field_ends[width - 1] - record->start};
}

/* The fields up to the last one that is not blank. */
size_t csv_filled_width(const csv_record *record);

/* The fields that hold a value. */
size_t csv_filled_count(const csv_record *record);

/* Whether there are delimiters, and a space follows each, as it does a comma in a sentence. */
bool csv_is_prose(const csv_record *record);

/* A field less its outer quotes and spaces, to judge its kind by. Inner quotes stay doubled. */
catenc_text csv_bare(catenc_text field);
/* A bare field, which is empty past the end of the record. */
catenc_text csv_value(const csv_record *record, size_t column);

/* The value of a field, which may lie in `room`, a space as long as the field. A field that goes
 * on after its closing quote is its own value. */
catenc_text csv_unquote(catenc_text field, char *room);

/* Whether a field opens a quote, and goes on after closing it. */
bool csv_is_misquoted(catenc_text field);

/* Without the spaces, tabs, no-break spaces and line ends at either end. */
catenc_text text_trim(catenc_text text);
/* These three ignore the case of ASCII letters. */
bool text_equals_word(catenc_text text, const char *word);
bool text_starts_with(catenc_text text, const char *word);
bool text_ends_with(catenc_text text, const char *word);
bool text_has_digit(catenc_text text);
/* A digit and no ASCII letter: a number in any notation, or a date. */
bool text_is_numeric(catenc_text text);
/* Replaces the contents of `folded` with the text, trimmed and in lower case. */
void text_fold(catenc_text text, byte_buffer *folded);
/* The bytes before the first that is not valid UTF-8. */
size_t text_valid_length(catenc_text text);

/* Appends text with control characters and bad UTF-8 as \xNN, but for the bytes in `allowed`. */
void text_append_printable(byte_buffer *output, catenc_text text, const char *allowed);

/* Appends text in double quotes, with each quote in it doubled: as CSV or as a feature reads it. */
void append_quoted(byte_buffer *output, catenc_text text);

/* Appends a field that we compose: quoted if need be, with no control characters but tabs and line
 * breaks, and with an apostrophe before what a spreadsheet would take for a formula. */
void csv_append_field(byte_buffer *output, catenc_text value, char delimiter);

#endif
