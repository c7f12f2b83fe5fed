/* A borrowed view of a column of lists, which only a term with members can read. To everything else
 * the column has a type that is refused.
 *
 * Offsets are not trusted: list_items checks each row's against the items before any is read. */
#ifndef CATENC_KEYS_LISTS_H
#define CATENC_KEYS_LISTS_H

#include "keys/arrow.h"
#include "keys/list_text.h"

typedef struct {
    column offsets; /* integers, with the rows' validity; of no width for lists of a fixed size */
    const char *sizes; /* a list view's, laid out as the offsets are; else NULL */
    size_t fixed_size;
    column items;
} list_chunk;

typedef struct {
    list_chunk *chunks; /* none is empty */
    size_t chunk_count;
    bool is_written; /* then there is only `written` */
    column written;
} list_column;

/* Leaves NULL unless the arrays are well-formed lists. Free the view whatever the outcome. */
catenc_status ce_lists_from_arrow(const char *name, const arrow_chunks *given, list_column **lists,
                                  catenc_error *error);
void ce_lists_free(list_column *lists);

/* For messages: the first row of written lists that is one, or else -1. */
int64_t ce_first_list_row(const list_column *lists, int64_t first_row);

/* Finds a row's items, of which a null has none. False if they lie outside the chunk's. */
static inline bool list_items(const list_chunk *chunk, size_t row, size_t *first, size_t *count) {
    const column *offsets = &chunk->offsets;
    const size_t place = offsets->offset + row;
    *first = *count = 0;
    if (column_is_null(offsets, row))
        return true;
    *first = offsets->width ? (size_t)column_integer(offsets, row) : place * chunk->fixed_size;
    *count = chunk->sizes
                 ? (size_t)load_integer(chunk->sizes + place * offsets->width, offsets->width, true)
             : offsets->width ? (size_t)column_integer(offsets, row + 1) - *first
                              : chunk->fixed_size;
    return *count == 0 || (*first <= chunk->items.rows && *count <= chunk->items.rows - *first);
}

#endif
