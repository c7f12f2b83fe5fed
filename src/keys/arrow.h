/* Views of Arrow C Data Interface arrays.
 *
 * A view copies no values, so the arrays must outlive it. It owns only its list of chunks, the
 * views of its levels and the name of a refused type. Lengths and buffer counts are checked
 * here; the offsets of text are trusted, and an index outside its levels reads as a null. */
#ifndef CATENC_KEYS_ARROW_H
#define CATENC_KEYS_ARROW_H

#include "keys/column.h"

/* One column's chunks: the arrays themselves or, unless `child` is -1, that child of each. */
typedef struct {
    const struct ArrowSchema *schema; /* the column's own */
    const struct ArrowArray *arrays;
    size_t count;
    int64_t child;
} arrow_chunks;

static inline const struct ArrowArray *arrow_chunk(const arrow_chunks *given, size_t index) {
    return given->child < 0 ? &given->arrays[index] : given->arrays[index].children[given->child];
}

static inline validity arrow_validity(const struct ArrowArray *array, size_t skipped) {
    bool has_nulls = array->null_count != 0 && array->n_buffers > 0;
    return (validity){has_nulls ? array->buffers[0] : NULL, (size_t)array->offset + skipped};
}

/* Fills in a column that has only its name. A type that cannot be read is no error yet, but
 * TYPE_REFUSED. Clear the column whatever the outcome. */
catenc_status ce_column_from_arrow(column *target, const arrow_chunks *given, catenc_error *error);
void ce_column_clear(column *target);

#endif
