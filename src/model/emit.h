/* From one feature's ids to its columns of the caller's matrix.
 *
 * Nothing is checked here: the matrix has passed matrix.h, and every id has a row in the table.
 * Features come in order, which keeps a sparse row's indices sorted. The layout is a constant in
 * each copy of the loops. */
#ifndef CATENC_MODEL_EMIT_H
#define CATENC_MODEL_EMIT_H

#include "model/model.h"

/* The most rows that are encoded together. */
enum { LONGEST_TILE = 4096 };

typedef struct {
    const feature *asked;
    const value_table *table; /* the model's, or the training rows' */
    size_t first_output;
    size_t first_row;
    size_t count;
    const uint32_t *ids;
    const uint8_t *folds; /* needed where the table has several */
    bool is_large;        /* whether the table outgrows the cache */
    const double *ready;  /* if set, the table's `width` values for each row; ids are not read */
    /* For members (member_means.h); else `starts` is NULL. A sparse matrix needs `scratch`, with
     * room for any row's. */
    const size_t *starts;
    uint32_t unseen_id;
    uint32_t *scratch;
} feature_tile;

/* While a sparse matrix is being written, row r starts at places[r], or where there are none at
 * r * `width`, and row_starts[r + 1] holds its length. */
typedef struct {
    size_t width;
    const size_t *places;
} sparse_rows;

static inline size_t sparse_place(sparse_rows rows, size_t row) {
    return rows.places ? rows.places[row] : row * rows.width;
}

void ce_emit(const feature_tile *tile, const catenc_matrix *matrix, sparse_rows places);

/* Closes the gaps between the rows of a sparse matrix. */
void ce_pack_sparse(const catenc_matrix *matrix, size_t rows, sparse_rows places);

#endif
