#include "table/block.h"

#include <assert.h>

#include "base/error.h"
#include "base/number.h"

row_block block_slice(const row_block *block, size_t first, size_t count) {
    assert(first + count <= block->count);
    row_block slice = *block;
    slice.first_row += (int64_t)first;
    slice.count = count;
    slice.records = block->records ? block->records + first : NULL;
    slice.cells = block->cells ? block->cells + first : NULL;
    slice.first_typed += first;
    return slice;
}

static bool has_cells(const row_block *block, size_t place) {
    return !block->typed || parquet_chunk_is_spelt(block->typed, place);
}

catenc_status block_spell(const row_block *block, size_t place, catenc_error *error) {
    return block->typed ? parquet_chunk_spell(block->typed, place, error) : CATENC_OK;
}

catenc_text block_text(const row_block *block, size_t place, size_t row,
                       char room[CATENC_KEY_BUFFER]) {
    return has_cells(block, place)
               ? block_column(block, place)[row]
               : parquet_chunk_text(block->typed, place, block->first_typed + row, room);
}

bool block_number(const row_block *block, size_t place, size_t row, double *number) {
    if (!has_cells(block, place))
        return parquet_chunk_number(block->typed, place, block->first_typed + row, number);
    const catenc_text cell = block_column(block, place)[row];
    return ce_parse_double(cell.data, cell.length, number);
}

catenc_status block_lend(const row_block *block, size_t place, const char *name,
                         catenc_batch *batch, catenc_error *error) {
    return has_cells(block, place)
               ? catenc_batch_add_texts(batch, name, block_column(block, place), error)
               : parquet_chunk_lend(block->typed, place, block->first_typed, block->count, name,
                                    batch, error);
}

catenc_status block_to_batch(const row_block *block, const string_list *names, size_t columns,
                             catenc_batch **batch, catenc_error *error) {
    TRY(catenc_batch_create(block->first_row, (int64_t)block->count, batch, error));
    for (size_t place = 0; place < columns; place++)
        TRY(block_lend(block, place, names->items[place], *batch, error));
    return CATENC_OK;
}

catenc_status role_label(const string_list *names, const char *name, const char *role, char **label,
                         catenc_error *error) {
    byte_buffer text = {0};
    ce_buffer_append_string(&text, name);
    if (string_list_has(names, name))
        ce_buffer_print(&text, " (as the %s)", role);
    return ce_buffer_finish(&text, label, error);
}
