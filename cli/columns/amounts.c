#include "columns/amounts.h"

#include <string.h>
#include <strings.h>

#include "base/amount.h"
#include "base/memory.h"
#include "csv/field.h"

measure_kind target_measure(const char *type, const char *positive) {
    if (type && text_equals_word(text_of(type), "multiclass"))
        return MEASURE_CLASSES;
    return positive || (type && text_equals_word(text_of(type), "binary")) ? MEASURE_BINARY
                                                                           : MEASURE_TARGET;
}

measure_column measure_column_of(const table_source *source, size_t place, measure_kind kind) {
    /* Semicolons are how spreadsheets save where the decimal mark is a comma. */
    return (measure_column){.name = source->names->items[place],
                            .place = place,
                            .is_typed = source_content(source, place) != HOLDS_TEXT,
                            .kind = kind,
                            .decimal = source->given->decimal,
                            .points_may_group = source->csv.layout.delimiter == ';'};
}

/* Takes the decimal mark from the first value that can be read in only one way. */
static void settle_decimal(measure_column *column, const catenc_text *cells, size_t count) {
    bool has_points = false;
    for (size_t i = 0; i < count; i++) {
        catenc_text value = cells[i];
        if (value.length < 2)
            continue;
        if (!memchr(value.data, '.', value.length) && !memchr(value.data, ',', value.length))
            continue;
        amount number;
        bool by_point = ce_amount_read(text_trim(value), '.', &number);
        bool has_point = by_point && strchr(number.text, '.'); /* and not just that of Rs. */
        if (by_point != ce_amount_read(text_trim(value), ',', &number)) {
            column->decimal = by_point ? '.' : ',';
            return;
        }
        has_points |= has_point;
    }
    if (has_points && !column->points_may_group)
        column->decimal = '.';
}

static bool is_plain_number(catenc_text value, bool point_is_decimal) {
    if (value.length == 1 && value.data[0] >= '0' && value.data[0] <= '9')
        return true;
    size_t points = 0;
    bool has_sign = value.length > 1 && (value.data[0] == '-' || value.data[0] == '+');
    for (size_t i = has_sign; i < value.length; i++) {
        if (value.data[i] == '.')
            points++;
        else if (value.data[i] < '0' || value.data[i] > '9')
            return false;
    }
    return points <= point_is_decimal;
}

static catenc_status fail_value(const measure_column *column, catenc_text value, int64_t row,
                                const char *problem, catenc_error *error) {
    return FAIL_AT(error, row, CATENC_BAD_DATA, "the %s %s in column %s %s",
                   column->kind == MEASURE_WEIGHT ? "weight"
                   : column->kind <= MEASURE_KEY  ? "number"
                                                  : "target",
                   ce_quote(value.data, value.length).text, ce_quote_name(column->name).text,
                   problem);
}

static bool rewrite_answer(catenc_text value, catenc_text *cell) {
    bool is_yes = text_equals_word(value, "yes") || text_equals_word(value, "true");
    if (!is_yes && !text_equals_word(value, "no") && !text_equals_word(value, "false"))
        return false;
    *cell = text_of(is_yes ? "1" : "0");
    return true;
}

/* A digit, or the dash of "$ -". 0xE2 opens the longer dashes. */
static bool may_be_amount(catenc_text value) {
    for (size_t i = 0; i < value.length; i++)
        if ((value.data[i] >= '0' && value.data[i] <= '9') || value.data[i] == '-' ||
            value.data[i] == '\xE2')
            return true;
    return false;
}

/* Two bytes tell currencies apart, and let US$ pass for USD. */
static bool changes_currency(measure_column *column, catenc_text letters) {
    if (!column->currency[0])
        memcpy(column->currency, letters.data, MIN(letters.length, sizeof column->currency - 1));
    return strncasecmp(column->currency, letters.data, 2) != 0;
}

static catenc_status rewrite_cell(measure_column *column, catenc_text *cell, int64_t row,
                                  byte_buffer *room, catenc_error *error) {
    catenc_text value = text_trim(*cell);
    if (column->kind <= MEASURE_NUMBER && rewrite_answer(value, cell))
        return CATENC_OK;
    if (!may_be_amount(value)) /* the name of a class, which is no amount in any notation */
        return CATENC_OK;
    bool by_comma = column->decimal == ',';
    amount number;
    amount other;
    bool is_number = ce_amount_read(value, by_comma ? ',' : '.', &number);
    bool is_other =
        !(is_number && column->decimal) && ce_amount_read(value, by_comma ? '.' : ',', &other);
    if (is_number && number.letters.data) {
        if (column->kind == MEASURE_BINARY) /* --positive names the class as it is written */
            return CATENC_OK;
        if (changes_currency(column, number.letters))
            return fail_value(column, value, row,
                              "is in another currency than those above it; convert them to one "
                              "or, if they are a target's classes, add --target-type multiclass",
                              error);
    }
    if (is_number && is_other && strcmp(number.text, other.text) != 0)
        return fail_value(column, value, row,
                          "can be read in two ways; give the decimal mark, as --decimal . or "
                          "--decimal ,",
                          error);
    if (is_number) {
        /* The room was made beforehand, so earlier cells do not move. */
        *cell = (catenc_text){room->data + room->length, number.length};
        ce_buffer_append(room, number.text, number.length);
    } else if (is_other) {
        return fail_value(column, value, row,
                          by_comma ? "does not fit the column's decimal comma; write all its "
                                     "numbers one way, and see --decimal"
                                   : "does not fit the column's decimal point; write all its "
                                     "numbers one way, and see --decimal",
                          error);
    } else if (column->kind == MEASURE_TARGET && ce_amount_unit(value).data) {
        return fail_value(column, value, row,
                          "is a number with a unit; remove the unit or, if these are classes, add "
                          "--target-type binary or multiclass",
                          error);
    }
    return CATENC_OK;
}

catenc_status measure_rewrite(measure_column *column, const row_block *block, byte_buffer *room,
                              catenc_error *error) {
    if (column->kind == MEASURE_CLASSES || column->is_typed)
        return CATENC_OK;
    TRY(block_spell(block, column->place, error));
    catenc_text *cells = block_column(block, column->place);
    const size_t count = block->count;
    if (!column->decimal)
        settle_decimal(column, cells, count);
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += cells[i].length;
    room->length = 0;
    RESERVE(room->data, bytes + 1, error);
    for (size_t i = 0; i < count; i++) {
        if (!is_plain_number(cells[i], column->decimal == '.'))
            TRY(rewrite_cell(column, &cells[i], block->first_row + (int64_t)i, room, error));
    }
    return CATENC_OK;
}
