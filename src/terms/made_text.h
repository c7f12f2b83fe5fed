/* Columns of text that a function makes.
 *
 * Each thread makes a chunk of its own, so none waits or copies. The blocks belong to the
 * derived column from the moment that they exist, so a failure needs no other cleaning up. */
#ifndef CATENC_TERMS_MADE_TEXT_H
#define CATENC_TERMS_MADE_TEXT_H

#include "terms/term.h"

/* The blocks of one such column, which lie among a derived column's `pieces`. */
enum { TEXT_OFFSETS, TEXT_VALID, TEXT_BYTES, TEXT_BLOCKS };

typedef struct {
    column *made;
    void **blocks;
    size_t room; /* for bytes */
} text_maker;

/* Makes `made`, which keeps its name and start, an empty column with room for so many rows. */
catenc_status ce_text_maker_start(text_maker *maker, column *made, size_t rows, void **blocks,
                                  catenc_error *error);
/* NULL data makes a null. */
catenc_status ce_text_maker_add(text_maker *maker, catenc_text text, catenc_error *error);

/* Makes `keys` the column of `count` chunks that have all but their starts. */
void ce_join_chunks(column *chunks, size_t count, column *keys);

/* A `derive` for a function of text: its `derive_text` for each level, or else each row. That gets
 * the row as its rules' `first_row`. */
catenc_status ce_derive_by_text(const key_step *step, const column *source, const term_rules *rules,
                                derived_column *result, catenc_error *error);

/* The text of a text's key, perhaps in `buffer`; NULL data where that is, or stands for, missing.
 */
catenc_text ce_canonical_text(catenc_text text, const term_rules *rules, char buffer[NUMBER_TEXT]);

#endif
