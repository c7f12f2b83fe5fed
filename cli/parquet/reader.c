#include "parquet/reader.h"

#include <string.h>

#include "base/memory.h"
#include "keys/arrow.h"

void parquet_append_field(byte_buffer *text, catenc_text value, char delimiter) {
    /* Quotes tell the empty text from a null, and keep the blanks that open a value. */
    bool needs_quotes = value.data && (value.length == 0 || value.data[0] == ' ');
    for (size_t i = 0; value.data && i < value.length; i++)
        needs_quotes |=
            value.data[i] == delimiter || value.data[i] == '"' || csv_is_line_end(value.data[i]);
    if (needs_quotes)
        append_quoted(text, value);
    else if (value.data)
        ce_buffer_append(text, value.data, value.length);
}

/* The layout owns its header's text and ends. */
static catenc_status lay_out_header(parquet_reader *reader, char delimiter, catenc_error *error) {
    const size_t width = (size_t)reader->schema.n_children;
    byte_buffer text = {0};
    uint32_t *ends;
    ALLOCATE(ends, width, error);
    for (size_t i = 0; i < width; i++) {
        const char *name = reader->schema.children[i]->name;
        parquet_append_field(&text, text_of(name ? name : ""), delimiter);
        ends[i] = (uint32_t)text.length;
        ce_buffer_append(&text, &delimiter, 1);
    }
    reader->layout = (csv_layout){
        .delimiter = delimiter, .width = width, .header = {text.data, ends, 0, (uint32_t)width}};
    return text.failed ? FAIL_MEMORY(error) : CATENC_OK;
}

catenc_status parquet_reader_open(parquet_reader *reader, const parquet_library *library,
                                  const char *path, char delimiter, catenc_error *error) {
    *reader = (parquet_reader){.library = library};
    TRY(library->open(path, &reader->table, &reader->schema, &reader->rows, error));
    return lay_out_header(reader, delimiter, error);
}

static void release_schema(struct ArrowSchema *schema) {
    if (schema->release)
        schema->release(schema);
}

void parquet_reader_close(parquet_reader *reader) {
    release_schema(&reader->schema);
    release_schema(&reader->scanned);
    if (reader->library)
        reader->library->release(reader->table);
    csv_layout_free(&reader->layout);

    *reader = (parquet_reader){0};
}

static const struct ArrowSchema *values_of(const parquet_reader *reader, size_t position) {
    const struct ArrowSchema *schema = reader->schema.children[position];
    return schema->dictionary ? schema->dictionary : schema;
}

column_content parquet_reader_content(const parquet_reader *reader, size_t position) {
    column type = {0};
    ce_column_set_format(&type, values_of(reader, position)->format);
    if (type.type == TYPE_OFFSET_TEXT || type.type == TYPE_VIEW_TEXT)
        return HOLDS_TEXT;
    return type.type == TYPE_INSTANT ? HOLDS_INSTANTS : HOLDS_VALUES;
}

/* Whether every value has a key that is UTF-8. The core judges a type by a column of no rows. */
static bool can_be_spelt(const struct ArrowSchema *schema) {
    column type = {.name = ""};
    const bool is_read =
        ce_column_from_arrow(&type, &(arrow_chunks){schema, NULL, 0, -1}, NULL) == CATENC_OK &&
        type.type != TYPE_REFUSED;
    ce_column_clear(&type);
    const bool is_binary = strchr("zZw", schema->format[schema->format[0] == 'v']) != NULL;
    return is_read && !is_binary;
}

catenc_status parquet_reader_scan(parquet_reader *reader, parquet_scan scan, bool spells_all,
                                  catenc_error *error) {
    bool *as_text;
    ALLOCATE(as_text, scan.read.count, error);
    for (size_t i = 0; spells_all && i < scan.read.count; i++)
        as_text[i] = !can_be_spelt(values_of(reader, scan.read.items[i]));
    scan.as_text = as_text;
    reader->rows_taken = 0;
    release_schema(&reader->scanned);
    const catenc_status status =
        reader->library->scan(reader->table, &scan, &reader->scanned, error);
    ce_release(as_text);
    return status;
}
