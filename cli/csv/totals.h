/* Telling rows of totals from data. The verdict on a row rests on that row and on the head of the
 * file, and so never on where a chunk ends. */
#ifndef CATENC_CLI_CSV_TOTALS_H
#define CATENC_CLI_CSV_TOTALS_H

#include <string.h>

#include "csv/field.h"

enum { LABEL_FIELDS = 2, STEM_BITS = 12 };

/* What the rows at the head, other than those with a label such as Total, hold in a column. */
typedef struct {
    bool has_gap;
    bool has_word;
    double sum;
    double group_sum; /* since the latest label */
    size_t sums_met;  /* labelled rows that hold one of the two sums */
    bool has_added;   /* one of those was more than a copy of the row above */
} column_habits;

/* Starts as {0}; release `columns` with ce_release. */
typedef struct {
    column_habits *columns;
    size_t width;
    size_t plain_rows;
    bool labels_add_up;
    bool stems[1 << STEM_BITS]; /* by totals_stem, of each label */
} totals_survey;

/* Learns from the records of the head, from `first` on. */
catenc_status totals_learn(totals_survey *survey, catenc_text head, const csv_marks *marks,
                           size_t first, size_t width, catenc_error *error);

/* A label and a number suffice in the last row. Elsewhere a shop may be called Total, so the row
 * must also differ from the data. */
bool totals_match(const totals_survey *survey, const csv_record *record, bool is_last);

/* A hash of three bytes, in either letter case: 0x20 makes a letter lower case, and a product with
 * 2^32 over the golden ratio mixes them all into its top bits. */
static inline size_t totals_stem(const char *text) {
    uint16_t pair;
    memcpy(&pair, text, sizeof pair);
    uint32_t bytes = pair | (uint32_t)(unsigned char)text[2] << 16;
    return (bytes | 0x202020) * UINT32_C(0x9E3779B1) >> (32 - STEM_BITS);
}

/* Whether a value starts as a label does, or ends as "North Total" does. */
static inline bool totals_may_label(const totals_survey *survey, catenc_text value) {
    return value.length >= 3 && (survey->stems[totals_stem(value.data)] ||
                                 ((value.data[value.length - 1] | ' ') == 'l' &&
                                  (value.data[value.length - 3] | ' ') == 't'));
}

/* Rules out nearly every row of data, in a few instructions. */
static inline bool totals_may_match(const totals_survey *survey, const csv_record *record) {
    if (record->width < 2)
        return false;
    const catenc_text first = csv_field(record, 0);
    const catenc_text second = csv_field(record, 1);
    if (first.length > 0 && second.length > 0 && (unsigned char)first.data[0] > '"' &&
        (unsigned char)second.data[0] > '"')
        return totals_may_label(survey, first) || totals_may_label(survey, second);
    for (size_t column = 0, filled = 0; filled < LABEL_FIELDS && column < record->width; column++) {
        catenc_text field = csv_field(record, column);
        if (field.length >= 2 && field.data[0] == '"')
            field = (catenc_text){field.data + 1, field.length - 2};
        if (field.length > 0 && field.data[0] == ' ')
            field = csv_bare(field);
        filled += field.length > 0;
        if (totals_may_label(survey, field))
            return true;
    }
    return false;
}

#endif
