#include "csv/reader.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "csv/notes.h"

enum {
    HEAD_BYTES = 128 * 1024,
    HEAD_LINES = 32,
    LONGEST_EMPTY_RUN = 4 << 20 /* that is held back in case it ends the table */
};

catenc_status blame_file(const char *name, int64_t line, catenc_status status,
                         catenc_error *error) {
    bool about_table = status != CATENC_OK && status != CATENC_IO_ERROR &&
                       status != CATENC_NO_MEMORY && status != CATENC_BAD_USAGE;
    if (status == CATENC_OK || (!about_table && error->row < 0))
        return status;
    catenc_error cause = *error;

    const char *message = cause.row >= 0 ? strchr(cause.message, ':') + 2 : cause.message;
    if (line > 0 && status != CATENC_BAD_FILE)
        ce_describe(error, -1, "%s, line %" PRId64 ": %s", name, line, message);
    else if (cause.row >= 0)
        ce_describe(error, -1, "%s, data row %" PRId64 ": %s", name, cause.row + 1, message);
    else
        ce_describe(error, -1, "%s: %s", name, message);
    return status;
}

catenc_status csv_reader_blame(const csv_reader *reader, int64_t line, catenc_status status,
                               catenc_error *error) {
    return blame_file(reader->source.file.name, line, status, error);
}

static void drop_pending(csv_reader *reader, size_t bytes) {
    byte_buffer *pending = &reader->pending;
    if (bytes > 0)
        memmove(pending->data, pending->data + bytes, pending->length - bytes);
    pending->length -= bytes;
}

static void skip_head(csv_reader *reader, size_t bytes) {
    reader->body_line += (int64_t)csv_count_lines(reader->pending.data, bytes);
    reader->head_bytes += bytes;
    drop_pending(reader, bytes);
}

/* Reads more, and ends the last line of the file if it is open. */
static catenc_status read_more(csv_reader *reader, size_t bytes, byte_buffer *text,
                               catenc_error *error) {
    TRY(csv_source_read(&reader->source, bytes, text, error));
    if (reader->source.ended && text->length > 0 && !csv_is_line_end(text->data[text->length - 1]))
        ce_buffer_append(text, "\n", 1);
    return text->failed ? FAIL_MEMORY(error) : CATENC_OK;
}

/* Doubles what is held, but goes only a little past the longest record. */
static size_t growth_of(const byte_buffer *text) {
    size_t allowed = MAX_RECORD_BYTES - MIN(text->length, (size_t)MAX_RECORD_BYTES);
    return MIN(text->length, allowed) + 2;
}

static catenc_status fill_head(csv_reader *reader, catenc_error *error) {
    byte_buffer *head = &reader->pending;
    while (!reader->source.ended && head->length <= MAX_RECORD_BYTES + 1 &&
           (head->length < HEAD_BYTES || csv_count_lines(head->data, head->length) < HEAD_LINES)) {
        size_t bytes = head->length < HEAD_BYTES ? HEAD_BYTES : growth_of(head);
        catenc_status status = read_more(reader, bytes, head, error);
        if (status != CATENC_OK) {
            reader->body_line += (int64_t)csv_count_lines(head->data, head->length);
            return status;
        }
    }
    return CATENC_OK;
}

static bool head_has(const csv_reader *reader, size_t offset, const char *bytes) {
    return reader->pending.length >= offset + strlen(bytes) &&
           memcmp(reader->pending.data + offset, bytes, strlen(bytes)) == 0;
}

static catenc_status refuse_other_formats(const csv_reader *reader, catenc_error *error) {
    static const struct {
        const char *signature;
        const char *advice;
    } formats[] = {
        {"PAR1\x15",
         "a Parquet file, which cannot be read from a pipe or an archive; give its path"},
        {"ARROW1",
         "an Arrow file; export it as CSV or Parquet, or read it with the Python package"},
        {"\xD0\xCF\x11\xE0", "an Excel workbook; save the sheet as CSV"},
        {"\xFF\xFE", "UTF-16 text; add --encoding utf-16"},
        {"\xFE\xFF", "UTF-16 text; add --encoding utf-16"},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (head_has(reader, 0, formats[i].signature))
            return FAIL(error, CATENC_BAD_FILE, "this is %s", formats[i].advice);
    }
    if (head_has(reader, 257, "ustar") && memchr(reader->pending.data, '\0', 257))
        return FAIL(error, CATENC_BAD_FILE, "this is a tar archive; take the table out of it");
    return CATENC_OK;
}

static catenc_status skip_lines(csv_reader *reader, catenc_error *error) {
    const byte_buffer *head = &reader->pending;
    for (int64_t left = reader->settings->skip_lines; left > 0;) {
        /* A last CR may be half of a line end that is still to be read. */
        size_t usable = head->length - (head->length > 0 && !reader->source.ended);
        size_t skipped = 0;
        for (size_t i = 0; i < usable && left > 0; i++) {
            if (i >= skipped && csv_is_line_end(head->data[i])) {
                skipped = csv_next_line(head->data, head->length, i);
                left--;
            }
        }
        if (skipped == 0 && !reader->source.ended)
            return csv_fail_too_long(false, error);
        skip_head(reader, skipped);
        TRY(fill_head(reader, error));
        if (head->length == 0)
            return FAIL(error, CATENC_BAD_DATA, "--skip-rows leaves no header row");
    }
    return CATENC_OK;
}

/* Reads past Excel's "sep=;" line, and gives the delimiter that it names, or 0. */
static char take_separator_line(csv_reader *reader) {
    const byte_buffer *head = &reader->pending;
    size_t quotes = head_has(reader, 0, "\"");
    size_t end = sizeof "sep=;" - 1 + 2 * quotes;
    if (head->length <= end || !csv_is_line_end(head->data[end]) ||
        !text_equals_word((catenc_text){head->data + quotes, 4}, "sep="))
        return 0;
    char delimiter = head->data[quotes + 4];
    if (!csv_can_delimit(delimiter))
        return 0;
    skip_head(reader, csv_next_line(head->data, head->length, end));
    return delimiter;
}

static catenc_status read_head(csv_reader *reader, catenc_error *error) {
    TRY(fill_head(reader, error));
    TRY(refuse_other_formats(reader, error));
    if (head_has(reader, 0, "\xEF\xBB\xBF"))
        skip_head(reader, 3);
    TRY(skip_lines(reader, error));
    csv_settings settings = *reader->settings;
    char delimiter = take_separator_line(reader);
    if (!settings.delimiter)
        settings.delimiter = delimiter;
    catenc_text head = {reader->pending.data, reader->pending.length};
    catenc_status status =
        csv_layout_find(&reader->layout, head, reader->body_line, &settings, reader->names, error);
    if (status == CATENC_OK)
        skip_head(reader, reader->layout.body_start);
    else
        reader->body_line = reader->layout.header_line;
    return status;
}

catenc_status csv_reader_open(csv_reader *reader, const char *path, const csv_settings *settings,
                              const string_list *names, bool twice, catenc_error *error) {
    *reader = (csv_reader){.settings = settings, .names = names, .body_line = 1};
    catenc_status status = csv_source_open(&reader->source, path, settings->encoding, twice, error);
    if (status == CATENC_OK)
        status = read_head(reader, error);
    return csv_reader_blame(reader, reader->body_line, status, error);
}

void csv_reader_close(csv_reader *reader) {
    csv_source_close(&reader->source);
    csv_layout_free(&reader->layout);
    ce_release(reader->pending.data);
    *reader = (csv_reader){0};
}

catenc_status csv_reader_rewind(csv_reader *reader, catenc_error *error) {
    TRY(csv_source_rewind(&reader->source, error));
    reader->finished = false;
    reader->pending.length = 0;
    for (size_t left = reader->head_bytes; left > 0 && !reader->source.ended;) {
        TRY(read_more(reader, HEAD_BYTES, &reader->pending, error));
        size_t bytes = MIN(left, reader->pending.length);
        drop_pending(reader, bytes);
        left -= bytes;
    }
    return CATENC_OK;
}

/* Sets `cut` to the end of the last record whose line end starts before `limit`, or to 0. */
static catenc_status find_record_end(const csv_layout *layout, csv_chunk *chunk, size_t limit,
                                     size_t *cut, catenc_error *error) {
    const char *text = chunk->text.data;
    csv_marks *marks = &chunk->marks;
    size_t after = limit;
    marks->in_quotes = false;
    bool has_quotes = memchr(text, '"', limit) != NULL;
    if (has_quotes) {
        if (!csv_scan(layout->kernel, text, limit, layout->delimiter, marks))
            return FAIL_MEMORY(error);
        size_t fields = marks->records > 0 ? marks->record_ends[marks->records - 1] : 0;
        after = fields > 0 ? marks->field_ends[fields - 1] + (size_t)1 : 0;
        if (marks->too_wide && after == 0)
            return csv_fail_too_wide(error);
    } else {
        while (after > 0 && !csv_is_line_end(text[after - 1]))
            after--;
    }
    *cut = after > 0 ? csv_next_line(text, chunk->text.length, after - 1) : 0;
    chunk->is_scanned = has_quotes && *cut > 0 && !marks->too_wide;
    if (chunk->is_scanned)
        csv_marks_cut(marks, text, limit, *cut);
    return CATENC_OK;
}

/* Cuts before the last row that notes could not reach. The rest waits for the next chunk, so the
 * rules for the end of a table, on totals, notes and blank lines, need look at only one chunk. */
static catenc_status find_cut(const csv_layout *layout, csv_chunk *chunk, size_t *cut,
                              catenc_error *error) {
    const catenc_text text = {chunk->text.data, chunk->text.length};
    const bool is_full = text.length > MAX_RECORD_BYTES;
    const size_t filled = csv_filled_length(text, layout->delimiter);
    const catenc_text above = {text.data,
                               filled - (is_full ? 0 : MIN(filled, (size_t)NOTES_REACH))};
    TRY(find_record_end(layout, chunk, csv_filled_length(above, layout->delimiter), cut, error));
    if (*cut > 0 || text.length - filled < (is_full ? 1 : LONGEST_EMPTY_RUN))
        return CATENC_OK;
    chunk->may_end_table = true;
    return find_record_end(layout, chunk, chunk->text.length - 1, cut, error);
}

catenc_status csv_reader_take(csv_reader *reader, size_t bytes, csv_chunk *chunk,
                              catenc_error *error) {
    byte_buffer *text = &chunk->text;
    text->length = 0;
    chunk->is_scanned = false;
    ce_buffer_append(text, reader->pending.data, reader->pending.length);
    reader->pending.length = 0;
    reader->finished = true;
    for (size_t cut = 0; cut == 0; bytes = growth_of(text)) {
        catenc_status status = text->failed ? FAIL_MEMORY(error) : CATENC_OK;
        if (status == CATENC_OK && !reader->source.ended)
            status = read_more(reader, bytes, text, error);
        chunk->fault_offset = status == CATENC_OK ? 0 : text->length;
        chunk->is_last = chunk->may_end_table = reader->source.ended;
        if (status != CATENC_OK || chunk->is_last)
            return status;
        TRY(find_cut(&reader->layout, chunk, &cut, error));
        if (cut == 0 && text->length > MAX_RECORD_BYTES + 2)
            return csv_fail_too_long(chunk->marks.in_quotes, error);
        if (cut > 0) {
            ce_buffer_append(&reader->pending, text->data + cut, text->length - cut);
            text->length = cut;
        }
    }
    reader->finished = reader->pending.failed;
    return reader->pending.failed ? FAIL_MEMORY(error) : CATENC_OK;
}
