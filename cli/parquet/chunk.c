#include "parquet/chunk.h"

#include <string.h>

#include "base/memory.h"
#include "keys/arrow.h"

struct typed_column {
    column view;
    bool is_spelt;
    bool is_masked;
    uint8_t *mask; /* a clear bit for each value that --missing names */
    byte_buffer spellings;
};

static void drop_batch(parquet_chunk *chunk) {
    for (size_t i = 0; i < chunk->column_count; i++)
        ce_column_clear(&chunk->columns[i].view);
    if (chunk->batch.release)
        chunk->batch.release(&chunk->batch);
    chunk->row_count = chunk->column_count = 0;
}

void parquet_chunk_free(parquet_chunk *chunk) {
    drop_batch(chunk);
    for (size_t i = 0; i < chunk->most_columns; i++) {
        ce_release(chunk->columns[i].mask);
        ce_release(chunk->columns[i].spellings.data);
    }
    ce_release(chunk->columns);
    ce_release(chunk->cells);
    ce_release(chunk->records);
    ce_release(chunk->record_ends);
    ce_release(chunk->printed.data);
    *chunk = (parquet_chunk){0};
}

catenc_status parquet_chunk_take(parquet_chunk *chunk, const parquet_reader *reader,
                                 catenc_error *error) {
    drop_batch(chunk);
    chunk->schema = &reader->scanned;
    TRY(reader->library->next(reader->table, &chunk->batch, error));
    chunk->row_count = chunk->batch.release ? (size_t)chunk->batch.length : 0;
    return CATENC_OK;
}

catenc_text parquet_chunk_text(const parquet_chunk *chunk, size_t place, size_t row,
                               char room[CATENC_KEY_BUFFER]) {
    const column *view = &chunk->columns[place].view;
    return view->type == TYPE_REFUSED ? (catenc_text){0} : ce_row_text(view, row, room);
}

bool parquet_chunk_number(const parquet_chunk *chunk, size_t place, size_t row, double *number) {
    const column *view = &chunk->columns[place].view;
    return view->type != TYPE_REFUSED && ce_column_number(view, row, number) == READING_NUMBER;
}

/* The mask acts as the validity of a struct around the column, so the column itself is not copied.
 */
static catenc_status mask_marker(parquet_chunk *chunk, size_t place, catenc_text marker,
                                 catenc_error *error) {
    typed_column *own = &chunk->columns[place];
    const bool is_text = column_is_text(column_values(&own->view));
    if (!is_text && !text_has_digit(marker) && !text_ends_with(marker, "inf"))
        return CATENC_OK;
    if (!own->is_masked) {
        const size_t bytes = (chunk->row_count + 7) / 8;
        RESERVE_UNSET(own->mask, bytes, error);
        memset(own->mask, UINT8_MAX, bytes);
        own->is_masked = true;
        own->view.parent_valid = (validity){own->mask, 0};
    }
    char room[CATENC_KEY_BUFFER];
    char digits[NUMBER_TEXT];
    if (!is_text) /* so that -999.0 finds the float whose key is -999 */
        marker = ce_key_text(ce_key_of_text(marker.data, marker.length, false), digits);
    for (size_t row = 0; row < chunk->row_count; row++) {
        catenc_text value = parquet_chunk_text(chunk, place, row, room);
        if (!value.data || value.length < marker.length)
            continue;
        value = text_trim(value);
        if (value.length == marker.length && memcmp(value.data, marker.data, value.length) == 0)
            own->mask[row / 8] &= (uint8_t) ~(1U << row % 8);
    }
    return CATENC_OK;
}

static catenc_status print_records(parquet_chunk *chunk, size_t first, char delimiter,
                                   catenc_error *error) {
    byte_buffer *text = &chunk->printed;
    char room[CATENC_KEY_BUFFER];
    RESERVE_UNSET(chunk->records, chunk->row_count, error);
    RESERVE_UNSET(chunk->record_ends, chunk->row_count, error);
    text->length = 0;
    for (size_t row = 0; row < chunk->row_count; row++) {
        chunk->records[row] =
            (csv_record){NULL, chunk->record_ends + row, (uint32_t)text->length, 1};
        for (size_t place = first; place < chunk->column_count; place++) {
            parquet_append_field(text, parquet_chunk_text(chunk, place, row, room), delimiter);
            ce_buffer_append(text, &delimiter, 1);
        }
        chunk->record_ends[row] = (uint32_t)text->length - 1;
    }
    if (text->length > UINT32_MAX)
        return FAIL(error, CATENC_PAST_LIMIT,
                    "one batch of rows makes over 4 GiB of CSV; write Parquet, or leave the widest "
                    "columns out with --keep");
    for (size_t row = 0; row < chunk->row_count; row++)
        chunk->records[row].text = text->data;
    return text->failed ? FAIL_MEMORY(error) : CATENC_OK;
}

catenc_status parquet_chunk_parse(parquet_chunk *chunk, size_t columns, const string_list *missing,
                                  char delimiter, catenc_error *error) {
    if (chunk->row_count == 0)
        return CATENC_OK;
    const size_t count = (size_t)chunk->schema->n_children;
    RESERVE(chunk->columns, count, error);
    RESERVE_UNSET(chunk->cells, chunk->row_count * columns, error);
    chunk->most_columns = MAX(chunk->most_columns, count);
    for (size_t place = 0; place < count; place++) {
        const struct ArrowSchema *schema = chunk->schema->children[place];
        typed_column *own = &chunk->columns[chunk->column_count++];
        own->view = (column){.name = schema->name};
        own->is_spelt = own->is_masked = false;
        TRY(ce_column_from_arrow(&own->view,
                                 &(arrow_chunks){schema, &chunk->batch, 1, (int64_t)place}, error));
        for (size_t i = 0; place < columns && i < missing->count; i++)
            TRY(mask_marker(chunk, place, text_trim(text_of(missing->items[i])), error));
    }
    return count > columns ? print_records(chunk, columns, delimiter, error) : CATENC_OK;
}

bool parquet_chunk_is_spelt(const parquet_chunk *chunk, size_t place) {
    return chunk->columns[place].is_spelt;
}

catenc_status parquet_chunk_spell(parquet_chunk *chunk, size_t place, catenc_error *error) {
    typed_column *own = &chunk->columns[place];
    if (own->is_spelt)
        return CATENC_OK;
    if (own->view.type == TYPE_REFUSED)
        return FAIL(error, CATENC_BAD_TYPE,
                    "column %s has the type %s, which cannot be read; convert it to text, numbers, "
                    "dates or timestamps",
                    ce_quote_name(own->view.name).text, own->view.type_name);
    catenc_text *cells = chunk->cells + place * chunk->row_count;
    const bool is_text = column_is_text(column_values(&own->view));
    char room[CATENC_KEY_BUFFER];
    own->spellings.length = 0;
    for (size_t row = 0; row < chunk->row_count; row++) {
        cells[row] = parquet_chunk_text(chunk, place, row, room);
        if (!is_text && cells[row].data)
            ce_buffer_append(&own->spellings, cells[row].data, cells[row].length);
    }
    if (own->spellings.failed)
        return FAIL_MEMORY(error);
    /* Only now have the spellings stopped moving. */
    for (size_t row = 0, start = 0; !is_text && row < chunk->row_count;
         start += cells[row++].length)
        if (cells[row].data)
            cells[row].data = own->spellings.data + start;
    own->is_spelt = true;
    return CATENC_OK;
}

catenc_status parquet_chunk_lend(const parquet_chunk *chunk, size_t place, size_t first,
                                 size_t count, const char *name, catenc_batch *batch,
                                 catenc_error *error) {
    const typed_column *own = &chunk->columns[place];
    struct ArrowSchema named = *chunk->schema->children[place];
    named.name = name;
    struct ArrowSchema *child = &named;
    const struct ArrowSchema schema = {.format = "+s", .n_children = 1, .children = &child};
    const void *mask = own->is_masked ? own->mask : NULL;
    const struct ArrowArray rows = {.length = (int64_t)count,
                                    .null_count = mask ? -1 : 0,
                                    .offset = (int64_t)first,
                                    .n_buffers = 1,
                                    .buffers = &mask,
                                    .n_children = 1,
                                    .children = chunk->batch.children + place};
    return catenc_batch_add_arrow(batch, NULL, &schema, &rows, error);
}
