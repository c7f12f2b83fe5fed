/* From a chunk's text to its rows and cells. */
#include <string.h>

#include "base/bounds.h"
#include "base/memory.h"
#include "csv/notes.h"
#include "csv/reader.h"

void csv_chunk_free(csv_chunk *chunk) {
    ce_release(chunk->text.data);
    csv_marks_free(&chunk->marks);
    ce_release(chunk->rows);
    ce_release(chunk->cells);
    ce_release(chunk->unescaped);
    *chunk = (csv_chunk){0};
}

static csv_record chunk_record(const csv_chunk *chunk, size_t index) {
    return csv_record_at(chunk->text.data, chunk->text.length, &chunk->marks, index);
}

static catenc_text unquote(const csv_chunk *chunk, catenc_text field) {
    if (!chunk->marks.has_quotes)
        return field;
    return csv_unquote(field, chunk->unescaped + (field.data - chunk->text.data));
}

/* A quote that was left open pairs with the next one, swallowing the lines between. The sign is a
 * field of several lines that goes on after its closing quote. */
static catenc_status check_quotes(csv_chunk *chunk, catenc_error *error) {
    const csv_marks *marks = &chunk->marks;
    for (size_t i = 0; marks->lines > marks->records && i < marks->records; i++) {
        csv_record record = chunk_record(chunk, i);
        for (size_t column = 0; column < record.width; column++) {
            catenc_text field = csv_field(&record, column);
            if (csv_is_misquoted(field) && csv_count_lines(field.data, field.length) > 0) {
                chunk->fault_offset = (size_t)(field.data - chunk->text.data);
                return csv_fail_unclosed(error);
            }
        }
    }
    if (!marks->in_quotes && !marks->too_wide)
        return CATENC_OK;
    size_t last_end = marks->fields > 0 ? marks->field_ends[marks->fields - 1] : 0;
    chunk->fault_offset = marks->fields > 0 ? last_end + 1 : 0;
    return marks->too_wide ? csv_fail_too_wide(error) : csv_fail_unclosed(error);
}

static catenc_status scan_chunk(csv_chunk *chunk, const csv_layout *layout, catenc_error *error) {
    catenc_text text = {chunk->text.data, chunk->text.length};
    if (!chunk->is_scanned &&
        !csv_scan(layout->kernel, text.data, text.length, layout->delimiter, &chunk->marks))
        return FAIL_MEMORY(error);
    if (chunk->marks.has_non_ascii) {
        chunk->fault_offset = text_valid_length(text);
        if (chunk->fault_offset < text.length)
            return csv_fail_encoding(text.data[chunk->fault_offset], error);
    }
    if (chunk->marks.has_quotes)
        RESERVE(chunk->unescaped, text.length, error);
    return check_quotes(chunk, error);
}

/* Passes if the user has said to drop such a row. */
static catenc_status check_dropped(csv_chunk *chunk, const csv_reader *reader,
                                   const csv_record *record, const char *likeness,
                                   catenc_error *error) {
    if (reader->settings->totals == TOTALS_DROP)
        return CATENC_OK;
    catenc_text line = csv_fields(record, record->width);
    chunk->fault_offset = record->start;
    return FAIL(error, CATENC_BAD_DATA,
                "the row %s looks like %s; add --totals drop to leave out such rows, or --totals "
                "keep if they are data",
                ce_quote(line.data, line.length).text, likeness);
}

/* What ends a table: its last row, and then only empty lines and notes. */
typedef struct {
    size_t records; /* up to and with the last row */
    bool is_totals;
    csv_notes notes;
} table_end;

static table_end find_table_end(const csv_chunk *chunk, const csv_reader *reader) {
    table_end end = {chunk->marks.records, false, {chunk->marks.records, false}};
    if (!chunk->may_end_table)
        return end;
    const bool keeps = reader->settings->totals == TOTALS_KEEP;
    const csv_notes notes = csv_find_notes(
        &reader->layout, (catenc_text){chunk->text.data, chunk->text.length}, &chunk->marks);
    if (!(keeps && notes.may_be_rows))
        end.notes = notes;
    size_t filled = end.notes.first;
    for (; filled > 0; filled--) {
        csv_record last = chunk_record(chunk, filled - 1);
        end.is_totals = !keeps && totals_match(&reader->layout.totals, &last, true);
        if (csv_filled_width(&last) > 0)
            break;
    }
    end.records = end.is_totals || chunk->is_last ? filled : end.notes.first;
    return end;
}

/* Counts, or refuses, what the rows leave of the chunk. */
static catenc_status skip_table_end(csv_chunk *chunk, const csv_reader *reader,
                                    const table_end *end, catenc_error *error) {
    for (size_t i = end->records - end->is_totals; i < chunk->marks.records; i++) {
        const csv_record record = chunk_record(chunk, i);
        if (i < end->records) {
            TRY(check_dropped(chunk, reader, &record, "totals", error));
            chunk->dropped_totals++;
        } else if (csv_filled_width(&record) == 0) {
            chunk->empty_lines++;
        } else {
            if (end->notes.may_be_rows)
                TRY(check_dropped(chunk, reader, &record, "a note", error));
            chunk->note_lines++;
        }
    }
    return CATENC_OK;
}

static catenc_status check_width(const csv_reader *reader, const csv_record *record, size_t filled,
                                 catenc_error *error) {
    const csv_layout *layout = &reader->layout;
    catenc_text line = csv_fields(record, record->width);
    if (line.length > MAX_RECORD_BYTES)
        return csv_fail_too_long(false, error);
    if (record->width > MAX_COLUMNS + 1)
        return csv_fail_too_wide(error);
    if (csv_row_fits(layout, record, filled))
        return CATENC_OK;
    const char *remedy = "put a value that holds the delimiter in double quotes";
    if (record->width < layout->width)
        remedy = "give it a field for each column, or remove the line";
    else if (record->width <= layout->header.width)
        remedy = "give the last column a name";
    else if (filled <= layout->width)
        remedy = "remove the delimiter at its end, or quote a value that holds one";
    else if (record->width == layout->header.width + 1 && !reader->settings->no_header)
        remedy = "put a value that holds the delimiter in double quotes, or name every column";
    return FAIL(error, CATENC_BAD_DATA,
                "the row %s has %u field%s, but the %s on line %lld has %zu; %s",
                ce_quote(line.data, line.length).text, record->width, record->width == 1 ? "" : "s",
                reader->settings->no_header ? "row" : "header", (long long)layout->header_line,
                layout->width, remedy);
}

static catenc_status find_rows(csv_chunk *chunk, const csv_reader *reader, size_t records,
                               catenc_error *error) {
    const csv_layout *layout = &reader->layout;
    const bool seeks_totals = reader->settings->totals != TOTALS_KEEP;
    RESERVE_UNSET(chunk->rows, records, error);
    const char *text = chunk->text.data;
    const size_t length = chunk->text.length;
    const csv_marks marks = chunk->marks;
    const size_t plain_width = length <= MAX_RECORD_BYTES ? layout->width : 0;
    const char delimiter = layout->delimiter;
    csv_record *next = chunk->rows;
    for (size_t i = 0; i < records; i++) {
        *next = csv_record_at(text, length, &marks, i);
        if (seeks_totals && totals_may_match(&layout->totals, next) &&
            totals_match(&layout->totals, next, false)) {
            TRY(check_dropped(chunk, reader, next, "totals", error));
            chunk->dropped_totals++;
            continue;
        }
        /* Most rows show at a glance that they are whole and not empty. */
        char first = text[next->start];
        if (next->width != plain_width || first <= ' ' || first > '~' || first == delimiter) {
            size_t filled = csv_filled_width(next);
            /* In a table of one column, a blank line is a row whose key is missing. */
            if (filled == 0 && layout->width > 1) {
                chunk->empty_lines++;
                continue;
            }
            chunk->fault_offset = next->start;
            TRY(check_width(reader, next, filled, error));
        }
        next++;
    }
    chunk->row_count = (size_t)(next - chunk->rows);
    return CATENC_OK;
}

static void blank_missing(catenc_text *cells, size_t count, const string_list *missing) {
    for (size_t word = 0; word < missing->count; word++) {
        catenc_text marker = text_trim(text_of(missing->items[word]));
        for (size_t i = 0; i < count; i++) {
            if (!cells[i].data || cells[i].length < marker.length)
                continue;
            catenc_text value = text_trim(cells[i]);
            if (value.length == marker.length && memcmp(value.data, marker.data, value.length) == 0)
                cells[i] = (catenc_text){0};
        }
    }
}

/* Every column is gathered from so many rows while those are in the cache. */
enum { GATHERED_ROWS = 128 };

/* With no inner quotes in the chunk, a field that starts and ends with a quote has no others, and
 * they come off with no search and no branch. An empty field's one byte is its separator. */
static inline catenc_text unquote_quickly(const csv_chunk *chunk, catenc_text field) {
    char first = field.data[0];
    size_t opens = first == '"';
    size_t closes = field.data[field.length - opens] == '"';
    if ((first == ' ') | (opens & (!closes | chunk->marks.has_inner_quotes)))
        return unquote(chunk, field);
    return (catenc_text){field.data + opens, field.length - 2 * opens};
}

static void gather_column(const csv_chunk *chunk, size_t first, size_t position,
                          catenc_text *restrict cells) {
    const csv_record *rows = chunk->rows + first;
    size_t count = MIN(GATHERED_ROWS, chunk->row_count - first);
    if (chunk->marks.has_quotes)
        for (size_t row = 0; row < count; row++)
            cells[row] = unquote_quickly(chunk, csv_field(&rows[row], position));
    else
        for (size_t row = 0; row < count; row++)
            cells[row] = csv_field(&rows[row], position);
}

catenc_status csv_chunk_parse(csv_chunk *chunk, const csv_reader *reader, size_t columns,
                              catenc_error *error) {
    const csv_layout *layout = &reader->layout;
    chunk->row_count = 0;
    chunk->empty_lines = chunk->dropped_totals = chunk->note_lines = 0;
    TRY(scan_chunk(chunk, layout, error));
    const table_end end = find_table_end(chunk, reader);
    TRY(find_rows(chunk, reader, end.records - end.is_totals, error));
    TRY(skip_table_end(chunk, reader, &end, error));
    size_t rows = chunk->row_count;
    RESERVE_UNSET(chunk->cells, rows * columns, error);
    for (size_t first = 0; first < rows; first += GATHERED_ROWS)
        for (size_t column = 0; column < columns; column++)
            gather_column(chunk, first, layout->positions[column],
                          chunk->cells + column * rows + first);
    for (size_t column = 0; layout->width == 1 && column < columns; column++)
        for (size_t row = 0; row < rows; row++)
            if (csv_field(&chunk->rows[row], 0).length == 0)
                chunk->cells[column * rows + row] = (catenc_text){0};
    blank_missing(chunk->cells, rows * columns, &reader->settings->missing);
    return CATENC_OK;
}
