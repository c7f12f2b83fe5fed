#include "csv/totals.h"

#include <math.h>

#include "base/amount.h"
#include "base/memory.h"
#include "base/number.h"

/* A phrase is "Total North" or "North Total". A word may also be a name, and a term may not. */
typedef enum { NO_LABEL, PHRASE, WORD, TERM } label_kind;

static const struct {
    const char *text;
    label_kind kind;
} labels[] = {
    {"total", WORD},         {"totals", WORD},         {"sum", WORD},
    {"summe", WORD},         {"gesamt", WORD},         {"totaal", WORD},
    {"totale", WORD},        {"Итого", WORD},          {"Всего", WORD},
    {"合计", WORD},          {"总计", WORD},           {"合計", WORD},
    {"grand total", TERM},   {"subtotal", TERM},       {"sub-total", TERM},
    {"sub total", TERM},     {"sous-total", TERM},     {"total général", TERM},
    {"zwischensumme", TERM}, {"gesamtergebnis", TERM}, {"小计", TERM},
    {"小計", TERM},
};

typedef struct {
    label_kind kind;
    size_t column;
    bool leads; /* no field before it is filled */
} row_label;

static label_kind kind_of(catenc_text value) {
    if (value.length > 0 && value.data[value.length - 1] == ':')
        value = text_trim((catenc_text){value.data, value.length - 1});
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (text_equals_word(value, labels[i].text))
            return labels[i].kind;
    bool is_phrase = text_starts_with(value, "total ") || text_starts_with(value, "subtotal ") ||
                     text_ends_with(value, " total") || text_ends_with(value, " subtotal");
    return is_phrase ? PHRASE : NO_LABEL;
}

static row_label find_label(const csv_record *record) {
    for (size_t column = 0, filled = 0; filled < LABEL_FIELDS && column < record->width; column++) {
        catenc_text value = csv_value(record, column);
        row_label label = {kind_of(value), column, filled == 0};
        if (label.kind != NO_LABEL)
            return label;
        filled += value.length > 0;
    }
    return (row_label){0};
}

/* 0 for other text. */
static double number_of(catenc_text value) {
    amount plain;
    double number;
    bool is_read = (ce_amount_read(value, '.', &plain) || ce_amount_read(value, ',', &plain)) &&
                   ce_parse_double(plain.text, plain.length, &number);
    return is_read ? number : 0;
}

/* The parts may have been rounded. */
static bool is_near(double number, double sum) {
    return fabs(number - sum) <= 1e-3 * fabs(sum);
}

static void learn_row(totals_survey *survey, const csv_record *record, bool adds) {
    survey->plain_rows++;
    for (size_t i = 0; i < survey->width; i++) {
        column_habits *column = &survey->columns[i];
        catenc_text value = csv_value(record, i);
        double number = adds ? number_of(value) : 0;
        column->has_gap |= value.length == 0;
        column->has_word |= value.length > 0 && !text_is_numeric(value);
        column->sum += number;
        column->group_sum += number;
    }
}

static void learn_sums(totals_survey *survey, const csv_record *record, size_t group_rows) {
    for (size_t i = 0; i < survey->width; i++) {
        column_habits *column = &survey->columns[i];
        double number = number_of(csv_value(record, i));
        bool is_sum = is_near(number, column->group_sum) || is_near(number, column->sum);
        column->sums_met += is_sum;
        /* Zeros and ones add up by chance. */
        column->has_added |= is_sum && group_rows > 1 && fabs(number) > 1;
        column->group_sum = 0;
    }
}

static bool is_labelled(const totals_survey *survey, const csv_record *record) {
    return totals_may_match(survey, record) && find_label(record).kind != NO_LABEL;
}

catenc_status totals_learn(totals_survey *survey, catenc_text head, const csv_marks *marks,
                           size_t first, size_t width, catenc_error *error) {
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        survey->stems[totals_stem(labels[i].text)] = true;
    ALLOCATE(survey->columns, width, error);
    survey->width = width;
    bool has_label = false; /* most files have none, and are spared the sums */
    for (size_t i = first; i < marks->records && !has_label; i++) {
        csv_record record = csv_record_at(head.data, head.length, marks, i);
        has_label = is_labelled(survey, &record);
    }
    size_t labelled = 0;
    for (size_t i = first, group_rows = 0; i < marks->records; i++) {
        csv_record record = csv_record_at(head.data, head.length, marks, i);
        if (record.width < width || csv_filled_width(&record) < 2)
            continue;
        if (is_labelled(survey, &record)) {
            learn_sums(survey, &record, group_rows);
            labelled++;
            group_rows = 0;
        } else {
            learn_row(survey, &record, has_label);
            group_rows++;
        }
    }
    for (size_t i = 0; labelled > 1 && i < width; i++)
        survey->labels_add_up |=
            survey->columns[i].sums_met == labelled && survey->columns[i].has_added;
    return CATENC_OK;
}

bool totals_match(const totals_survey *survey, const csv_record *record, bool is_last) {
    const row_label label = find_label(record);
    if (label.kind == NO_LABEL || label.column >= survey->width)
        return false;
    bool has_number = false;
    bool has_gap = false;
    bool has_odd_gap = false;
    for (size_t i = 0; i < survey->width; i++) {
        catenc_text value = csv_value(record, i);
        has_number |= i > label.column && text_has_digit(value);
        has_gap |= value.length == 0;
        has_odd_gap |= value.length == 0 && !survey->columns[i].has_gap;
    }
    if (!has_number || label.kind == TERM || survey->labels_add_up)
        return has_number;
    if (is_last && label.leads &&
        (label.kind == WORD ||
         (has_gap && text_starts_with(csv_value(record, label.column), "total "))))
        return true;
    bool is_out_of_place =
        label.kind == WORD && label.leads && !survey->columns[label.column].has_word;
    return survey->plain_rows > 1 && (has_odd_gap || is_out_of_place);
}
