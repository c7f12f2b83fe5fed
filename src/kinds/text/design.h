/* The matrix that `text` regresses on: a row for each key, and a column for each token. A row has
 * a block of ones for its words and another for its 3-grams, each scaled to length 1.
 *
 * Keys share words, so the matrix is also kept in a shorter form. A word's 3-grams are its
 * *bundle*, and a key's 3-grams are its words' bundles, less the repeats among them. */
#ifndef CATENC_KINDS_TEXT_DESIGN_H
#define CATENC_KINDS_TEXT_DESIGN_H

#include "kinds/kind.h"

/* List i has the items from starts[i] up to starts[i + 1]. */
typedef struct {
    size_t count;
    size_t *starts;
    uint32_t *items;
} id_lists;

enum { PIECE_WORDS, PIECE_BUNDLES, PIECE_REPEATS, ROW_PIECES };

typedef struct {
    size_t rows;
    size_t column_count;
    uint32_t *ids;    /* by row: the keys are in sorted order */
    id_lists blocks;  /* two for each row, of columns */
    id_lists pieces;  /* ROW_PIECES for each row: of columns, of bundles, and of columns again */
    double *scales;   /* of each of those */
    id_lists bundles; /* of columns */
} token_design;

static inline double block_scale(size_t ones) {
    return ones > 0 ? 1 / sqrt((double)ones) : 0;
}

/* Adds the tokens to an empty dictionary, where an id is a column. The design starts as {0}; clear
 * it whatever the outcome. */
catenc_status ce_design_build(const evidence *known, dictionary *tokens, token_design *design,
                              catenc_error *error);
void ce_design_clear(token_design *design);

#endif
