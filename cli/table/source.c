#include "table/source.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "csv/name_matching.h"
#include "table/formats.h"

enum { SMALL_ROWS = 16 * 1024 };

static catenc_status open_parquet(table_source *source, const char *path, catenc_error *error) {
    const arguments *given = source->given;
    source->is_parquet = source->can_reopen = true;
    source->layout = &source->parquet.layout;
    /* The path may have become Parquet since the formats were settled. */
    if (!given->parquet)
        return FAIL(error, CATENC_BAD_DATA, "%s changed as the run began; run again", path);
    if (stat(path, &source->at_open) != 0)
        return FAIL_SYSTEM(error, "open", path);
    const char delimiter = given->csv.delimiter ? given->csv.delimiter : (char)',';
    TRY(parquet_reader_open(&source->parquet, given->parquet, path, delimiter, error));
    return source_request(source, source->names, error);
}

catenc_status source_open(table_source *source, const char *path, const arguments *given,
                          const string_list *names, bool twice, catenc_error *error) {
    *source = (table_source){.given = given, .name = path, .names = names};
    if (is_parquet_input(path))
        return open_parquet(source, path, error);
    TRY(csv_reader_open(&source->csv, path, &given->csv, names, twice, error));
    const input_file *file = &source->csv.source.file;
    source->name = file->name;
    source->layout = &source->csv.layout;
    source->at_open = file->at_open;
    source->can_reopen = S_ISREG(file->at_open.st_mode) && strcmp(path, "-") != 0;
    return CATENC_OK;
}

void source_close(table_source *source) {
    csv_reader_close(&source->csv);
    parquet_reader_close(&source->parquet);
    *source = (table_source){0};
}

/* Each pass over Parquet starts afresh. */
catenc_status source_rewind(table_source *source, catenc_error *error) {
    return source->is_parquet ? CATENC_OK : csv_reader_rewind(&source->csv, error);
}

catenc_status source_request(table_source *source, const string_list *names, catenc_error *error) {
    csv_layout *layout = source->layout;
    name_matcher matcher;
    RESERVE(layout->positions, names->count, error);
    source->names = source->csv.names = names;
    catenc_status status = name_matcher_init(&matcher, names, error);
    matcher.is_header_certain = source->is_parquet;
    if (status == CATENC_OK)
        status = name_matcher_place(&matcher, &layout->header, layout->positions, error);
    name_matcher_free(&matcher);
    return source_blame(source, layout->header_line, status, error);
}

column_content source_content(const table_source *source, size_t place) {
    return source->is_parquet
               ? parquet_reader_content(&source->parquet, source->layout->positions[place])
               : HOLDS_TEXT;
}

bool source_is_small(const table_source *source) {
    return source->is_parquet ? source->parquet.rows <= SMALL_ROWS : source->csv.source.ended;
}

catenc_status source_check_unchanged(const table_source *source, int64_t rows, catenc_status status,
                                     catenc_error *error) {
    const bool has_changed = source->is_parquet
                                 ? source->parquet.library->has_changed(source->parquet.table)
                                 : input_file_changed(&source->csv.source.file);
    if (!has_changed && (status != CATENC_OK || source->met.rows == rows))
        return status;
    status = FAIL(error, CATENC_BAD_DATA,
                  "the file changed while it was being read; run again once it is complete");
    return source_blame(source, 0, status, error);
}

catenc_status source_blame(const table_source *source, int64_t line, catenc_status status,
                           catenc_error *error) {
    if (!source->is_parquet)
        return csv_reader_blame(&source->csv, line, status, error);
    if (status == CATENC_OK || status == CATENC_BAD_FILE) /* the library has named the part */
        return status;
    byte_buffer part = {0};
    if (error->row >= 0)
        source->parquet.library->locate(source->parquet.table, &error->row, &part);
    blame_file(part.data && !part.failed ? part.data : source->name, 0, status, error);
    ce_release(part.data);
    return status;
}

catenc_status source_begin(table_source *source, const source_needs *needs, size_t chunk_rows,
                           catenc_error *error) {
    source->met = (source_counts){0};
    source->finished = source->csv.finished;
    if (!source->is_parquet)
        return CATENC_OK;
    const parquet_scan scan = {.read = {source->layout->positions, needs->columns},
                               .printed = needs->printed,
                               .held = needs->held,
                               .batch_rows = chunk_rows};
    return parquet_reader_scan(&source->parquet, scan, needs->spells_all, error);
}

catenc_status source_take(table_source *source, size_t bytes, source_chunk *chunk,
                          catenc_error *error) {
    if (source->is_parquet) {
        const catenc_status status = parquet_chunk_take(&chunk->parquet, &source->parquet, error);
        source->finished = chunk->parquet.row_count == 0;
        source->parquet.rows_taken += (int64_t)chunk->parquet.row_count;
        chunk->done = source->parquet.rows_taken;
        chunk->total = source->parquet.rows;
        return status;
    }
    const catenc_status status = csv_reader_take(&source->csv, bytes, &chunk->csv, error);
    source->finished = source->csv.finished;
    chunk->done = source->csv.source.file.position;
    chunk->total = source->csv.source.file.size;
    return status;
}

catenc_status source_parse(const table_source *source, const source_needs *needs,
                           source_chunk *chunk, row_block *rows, catenc_error *error) {
    if (source->is_parquet) {
        parquet_chunk *own = &chunk->parquet;
        TRY(parquet_chunk_parse(own, needs->columns, &source->given->csv.missing,
                                source->layout->delimiter, error));
        chunk->met = (source_counts){.rows = (int64_t)own->row_count};
        *rows = (row_block){.records = own->records, .cells = own->cells, .typed = own};
    } else {
        csv_chunk *own = &chunk->csv;
        TRY(csv_chunk_parse(own, &source->csv, needs->columns, error));
        chunk->met = (source_counts){(int64_t)own->row_count, own->empty_lines, own->dropped_totals,
                                     own->note_lines};
        chunk->lines = (int64_t)own->marks.lines;
        *rows = (row_block){.records = own->rows, .cells = own->cells};
    }
    rows->count = rows->column_stride = (size_t)chunk->met.rows;
    return CATENC_OK;
}

int64_t source_line(const table_source *source, const source_chunk *chunk, int64_t first_line,
                    size_t row) {
    if (source->is_parquet)
        return 0;
    const csv_chunk *own = &chunk->csv;
    const size_t offset = row == SIZE_MAX ? own->fault_offset : own->rows[row].start;
    return offset <= own->text.length
               ? first_line + (int64_t)csv_count_lines(own->text.data, offset)
               : 0;
}

void source_chunk_free(source_chunk *chunk) {
    csv_chunk_free(&chunk->csv);
    parquet_chunk_free(&chunk->parquet);
}
