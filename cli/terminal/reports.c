#include "terminal/reports.h"

#include <math.h>
#include <string.h>
#include <wchar.h>

#include "base/memory.h"
#include "base/number.h"
#include "csv/field.h"
#include "parquet/report_writer.h"
#include "table/formats.h"

enum { SHOWN_DIGITS = 4, GAP = 2, LINE_WIDTH = 100, WRITE_BYTES = 64 * 1024 };

typedef struct {
    size_t width;
    bool has_text;
    bool has_number;
} column_form;

/* The terminal cells that printable UTF-8 takes. */
static size_t display_width(const char *text, size_t length) {
    size_t width = 0;
    for (size_t i = 0; i < length;) {
        mbstate_t state = {0};
        wchar_t character;
        size_t size = mbrtowc(&character, text + i, length - i, &state);
        bool valid = size > 0 && size <= length - i;
        width += valid ? (size_t)MAX(wcwidth(character), 0) : 1;
        i += valid ? size : 1;
    }
    return width;
}

static double rounded(double number) {
    return fabs(number) >= 1000 ? round(number) : ce_round_digits(number, SHOWN_DIGITS);
}

/* Puts a cell into `shown` and returns its width. Line 0 is the names, and line 1 the first row. */
static size_t show_cell(const catenc_table *table, size_t line, size_t column, byte_buffer *shown) {
    shown->length = 0;
    catenc_text text = line == 0 ? text_of(catenc_table_name(table, column))
                                 : catenc_table_text(table, line - 1, column);
    if (text.data)
        text_append_printable(shown, text, "");
    else if (!isnan(catenc_table_number(table, line - 1, column)))
        ce_buffer_append_string(
            shown, ce_number(rounded(catenc_table_number(table, line - 1, column))).text);
    return display_width(shown->data, shown->length);
}

static column_form measure_column(const catenc_table *table, size_t column, byte_buffer *shown) {
    column_form form = {.width = show_cell(table, 0, column, shown)};
    for (size_t row = 0; row < catenc_table_rows(table); row++) {
        size_t width = show_cell(table, row + 1, column, shown);
        form.width = MAX(form.width, width);
        form.has_text |= catenc_table_text(table, row, column).data != NULL;
        form.has_number |= !isnan(catenc_table_number(table, row, column));
    }
    return form;
}

static void append_lines(const catenc_table *table, size_t first_line, const char *hidden,
                         byte_buffer *text) {
    size_t columns = catenc_table_columns(table);
    column_form *forms = ce_allocate(columns, sizeof *forms);
    byte_buffer shown = {0};
    for (size_t column = 0; forms && column < columns; column++) {
        if (!hidden || strcmp(catenc_table_name(table, column), hidden) != 0)
            forms[column] = measure_column(table, column, &shown);
    }
    for (size_t line = first_line; forms && line <= catenc_table_rows(table); line++) {
        size_t spaces = 0;
        for (size_t column = 0; column < columns; column++) {
            const column_form *form = &forms[column];
            if (!form->has_text && !form->has_number)
                continue;
            size_t padding = form->width - MIN(form->width, show_cell(table, line, column, &shown));
            size_t before = form->has_text ? 0 : padding;
            spaces += before;
            if (shown.length > 0) {
                ce_buffer_print(text, "%*s", (int)spaces, "");
                ce_buffer_append(text, shown.data, shown.length);
                spaces = 0;
            }
            spaces += padding - before + GAP;
        }
        ce_buffer_append_string(text, "\n");
    }
    text->failed |= !forms || shown.failed;
    ce_release(forms);
    ce_release(shown.data);
}

void report_append_aligned(const catenc_table *table, const char *hidden, byte_buffer *text) {
    append_lines(table, 0, hidden, text);
}

void report_append_wrapped(const char *lead, catenc_text words, byte_buffer *text) {
    ce_buffer_append_string(text, lead);
    size_t width = strlen(lead);
    bool in_quotes = false;
    for (size_t start = 0, end = 0; end <= words.length; end++) {
        in_quotes ^= end < words.length && words.data[end] == '"';
        if (end < words.length && (words.data[end] != ' ' || in_quotes))
            continue;
        size_t word_width = display_width(words.data + start, end - start);
        bool wraps = start > 0 && width + word_width >= LINE_WIDTH;
        ce_buffer_append_string(text, wraps ? "\n  " : start > 0 ? " " : "");
        text_append_printable(text, (catenc_text){words.data + start, end - start}, "");
        width = (wraps ? 2 : width + 1) + word_width;
        start = end + 1;
    }
}

/* Appends a line for each feature: its name, and its definition. */
static void append_definitions(const catenc_table *features, byte_buffer *text) {
    for (size_t row = 0; row < catenc_table_rows(features); row++) {
        text_append_printable(text, catenc_table_text(features, row, 0), "");
        ce_buffer_append_string(text, " = ");
        text_append_printable(text, catenc_table_text(features, row, 1), "");
        ce_buffer_append_string(text, "\n");
    }
}

catenc_status report_append_model(const catenc_model *model, bool in_full, byte_buffer *text,
                                  catenc_error *error) {
    catenc_table *table;
    TRY(catenc_model_report(model, CATENC_FACTS, &table, error));
    append_lines(table, 1, NULL, text);
    catenc_table_free(table);
    TRY(catenc_model_report(model, CATENC_FEATURES, &table, error));
    ce_buffer_append_string(text, "\n");
    report_append_aligned(table, "feature", text);
    if (in_full) {
        ce_buffer_append_string(text, "\n");
        append_definitions(table, text);
    }
    catenc_table_free(table);
    return text->failed ? FAIL_MEMORY(error) : CATENC_OK;
}

catenc_status report_append_tally(const catenc_tally *tally, byte_buffer *text,
                                  catenc_error *error) {
    catenc_table *table;
    TRY(catenc_tally_report(tally, CATENC_FACTS, &table, error));
    append_lines(table, 1, NULL, text);
    catenc_table_free(table);
    TRY(catenc_tally_report(tally, CATENC_FEATURES, &table, error));
    ce_buffer_append_string(text, "\n");
    report_append_aligned(table, NULL, text);
    catenc_table_free(table);
    return text->failed ? FAIL_MEMORY(error) : CATENC_OK;
}

static void append_csv_line(const catenc_table *table, size_t line, char delimiter,
                            byte_buffer *text) {
    size_t columns = catenc_table_columns(table);
    for (size_t column = 0; column < columns; column++) {
        catenc_text cell = line == 0 ? text_of(catenc_table_name(table, column))
                                     : catenc_table_text(table, line - 1, column);
        if (cell.data)
            csv_append_field(text, cell, delimiter);
        else if (!isnan(catenc_table_number(table, line - 1, column)))
            ce_buffer_append_string(text,
                                    ce_number(catenc_table_number(table, line - 1, column)).text);
        ce_buffer_append(text, column + 1 < columns ? &delimiter : "\n", 1);
    }
}

catenc_status report_write_table(const catenc_table *table, char delimiter, const arguments *given,
                                 output_file *output, catenc_error *error) {
    if (is_parquet_output(output->name))
        return parquet_write_report(given->parquet, table, output, error);
    byte_buffer text = {0};
    catenc_status status = CATENC_OK;
    size_t rows = catenc_table_rows(table);
    for (size_t line = 0; line <= rows && status == CATENC_OK; line++) {
        append_csv_line(table, line, delimiter, &text);
        if (text.failed) {
            status = FAIL_MEMORY(error);
        } else if (text.length >= WRITE_BYTES || line == rows) {
            status = output_write(output, text.data, text.length, error);
            text.length = 0;
        }
    }
    ce_release(text.data);
    return status;
}
