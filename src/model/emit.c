#include "model/emit.h"

#include <assert.h>
#include <stdlib.h>

typedef struct {
    catenc_matrix matrix;
    sparse_rows places;
} writer;

ALWAYS_INLINE void *dense_place(const catenc_matrix *matrix, catenc_layout layout, size_t row,
                                size_t output) {
    int64_t place = (int64_t)row * matrix->row_stride + (int64_t)output * matrix->column_stride;
    return layout == CATENC_FLOAT64 ? (void *)((double *)matrix->values + place)
                                    : (void *)((float *)matrix->values + place);
}

ALWAYS_INLINE void put(const writer *out, catenc_layout layout, size_t row, size_t output,
                       double value) {
    const catenc_matrix *matrix = &out->matrix;
    if (layout == CATENC_FLOAT64) {
        *(double *)dense_place(matrix, layout, row, output) = value;
    } else if (layout == CATENC_FLOAT32) {
        *(float *)dense_place(matrix, layout, row, output) = (float)value;
    } else if (value != 0) {
        size_t entry = sparse_place(out->places, row) + (size_t)matrix->row_starts[row + 1]++;
        ((double *)matrix->values)[entry] = value;
        matrix->indices[entry] = (int32_t)output;
    }
}

/* `folds` is NULL, or has each row's. */
ALWAYS_INLINE void gather_values(const writer *out, catenc_layout layout, const feature_tile *tile,
                                 const uint8_t *folds, size_t width) {
    const double *values = tile->table->values;
    const size_t fold_count = folds ? tile->table->folds : 1;
#define CELL(i) (values + (tile->ids[i] * fold_count + (folds ? folds[i] : 0)) * width)
#define PUT_ROW(i)                                                                                 \
    for (size_t output = 0; output < width; output++)                                              \
    put(out, layout, tile->first_row + (i), tile->first_output + output, CELL(i)[output])
    size_t i = 0;
    for (; i + 8 <= tile->count; i += 8) {
        prefetch_past(tile->ids + i, STREAM_AHEAD);
        if (layout != CATENC_SPARSE)
            prefetch_past(
                dense_place(&out->matrix, layout, tile->first_row + i, tile->first_output),
                STREAM_AHEAD);
        if (tile->is_large && i + PREFETCH_ROWS + 8 <= tile->count)
            for (size_t j = 0; j < 8; j++)
                prefetch(CELL(i + j + PREFETCH_ROWS));
        for (size_t j = 0; j < 8; j++)
            PUT_ROW(i + j);
    }
    for (; i < tile->count; i++)
        PUT_ROW(i);
#undef PUT_ROW
#undef CELL
}

ALWAYS_INLINE void emit_values(const writer *out, catenc_layout layout, const feature_tile *tile) {
    const uint8_t *folds = tile->table->folds > 1 ? tile->folds : NULL;
    if (tile->table->width > 1)
        gather_values(out, layout, tile, folds, tile->table->width);
    else if (folds)
        gather_values(out, layout, tile, folds, 1);
    else
        gather_values(out, layout, tile, NULL, 1);
}

/* Goes along whichever way the matrix lies in memory. */
ALWAYS_INLINE void emit_zeros(const writer *out, catenc_layout layout, const feature_tile *tile) {
    const size_t outputs = tile->table->outputs;
    if (layout == CATENC_SPARSE)
        return;
    if (out->matrix.row_stride == 1)
        for (size_t output = 0; output < outputs; output++)
            for (size_t i = 0; i < tile->count; i++)
                put(out, layout, tile->first_row + i, tile->first_output + output, 0);
    else
        for (size_t i = 0; i < tile->count; i++)
            for (size_t output = 0; output < outputs; output++)
                put(out, layout, tile->first_row + i, tile->first_output + output, 0);
}

ALWAYS_INLINE void put_mark(const writer *out, catenc_layout layout, const feature_tile *tile,
                            size_t row, double mark) {
    if (mark >= 0) {
        put(out, layout, row, tile->first_output + (size_t)(int64_t)mark, 1);
    } else if (mark != MARK_ZEROS) {
        rule applied = mark == MARK_UNKNOWN_NUMBER ? tile->asked->unknown : tile->asked->missing;
        for (size_t output = 0; output < tile->table->outputs; output++)
            put(out, layout, row, tile->first_output + output, applied.number);
    }
}

ALWAYS_INLINE void emit_indicators(const writer *out, catenc_layout layout,
                                   const feature_tile *tile) {
    emit_zeros(out, layout, tile);
    for (size_t i = 0; i < tile->count; i++)
        put_mark(out, layout, tile, tile->first_row + i, tile->table->values[tile->ids[i]]);
}

static int compare_codes(const void *one, const void *other) {
    return (load32(one) > load32(other)) - (load32(one) < load32(other));
}

static void sort_codes(uint32_t *codes, size_t count) {
    if (count > 64) {
        qsort(codes, count, sizeof *codes, compare_codes);
        return;
    }
    for (size_t next = 1; next < count; next++) {
        uint32_t code = codes[next];
        for (size_t at = 0; at < next; at++) { /* with no branch to mispredict */
            const uint32_t other = codes[at];
            codes[at] = MIN(other, code);
            code = MAX(other, code);
        }
        codes[next] = code;
    }
}

/* A number for unknown keys fills a row only if none of its members is seen. */
ALWAYS_INLINE void put_member_marks(const writer *out, catenc_layout layout,
                                    const feature_tile *tile, size_t row, const uint32_t *ids,
                                    size_t count) {
    const double *marks = tile->table->values;
    size_t unseen = 0;
    size_t listed = 0;
    for (size_t i = 0; i < count; i++)
        unseen += ids[i] == tile->unseen_id;
    if (count == 1 || unseen == count) {
        put_mark(out, layout, tile, row, marks[*ids]);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (marks[ids[i]] >= 0 && layout == CATENC_SPARSE)
            tile->scratch[listed++] = (uint32_t)marks[ids[i]];
        else if (marks[ids[i]] >= 0)
            put_mark(out, layout, tile, row, marks[ids[i]]);
    }
    sort_codes(tile->scratch, listed);
    for (size_t i = 0; i < listed; i++)
        if (i == 0 || tile->scratch[i] != tile->scratch[i - 1])
            put(out, layout, row, tile->first_output + tile->scratch[i], 1);
}

/* Members that share a bucket add up. */
ALWAYS_INLINE void put_member_buckets(const writer *out, catenc_layout layout,
                                      const feature_tile *tile, size_t row, const uint32_t *codes,
                                      size_t count) {
    if (*codes == NO_ID)
        return;
    if (layout == CATENC_SPARSE) {
        codes = memcpy(tile->scratch, codes, count * sizeof *codes);
        sort_codes(tile->scratch, count);
    }
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t output = tile->first_output + (codes[i] >> 1);
        const double sign = 1 - 2.0 * (codes[i] & 1);
        sum += sign;
        if (layout == CATENC_FLOAT64) {
            *(double *)dense_place(&out->matrix, layout, row, output) += sign;
        } else if (layout == CATENC_FLOAT32) {
            *(float *)dense_place(&out->matrix, layout, row, output) += (float)sign;
        } else if (i + 1 == count || codes[i + 1] >> 1 != codes[i] >> 1) {
            put(out, layout, row, output, sum);
            sum = 0;
        }
    }
}

ALWAYS_INLINE void emit_members(const writer *out, catenc_layout layout, const feature_tile *tile) {
    emit_zeros(out, layout, tile);
    for (size_t i = 0; i < tile->count; i++) {
        const uint32_t *ids = tile->ids + (tile->starts[i] - tile->starts[0]);
        const size_t count = tile->starts[i + 1] - tile->starts[i];
        if (form_of(tile->asked) == FORM_HASHED)
            put_member_buckets(out, layout, tile, tile->first_row + i, ids, count);
        else
            put_member_marks(out, layout, tile, tile->first_row + i, ids, count);
    }
}

ALWAYS_INLINE void emit_buckets(const writer *out, catenc_layout layout, const feature_tile *tile) {
    const bool gives_index = tile->asked->gives_index;
    if (!gives_index)
        emit_zeros(out, layout, tile);
    for (size_t i = 0; i < tile->count; i++) {
        uint32_t code = tile->ids[i];
        uint32_t bucket = code >> 1;
        if (gives_index)
            put(out, layout, tile->first_row + i, tile->first_output,
                code == NO_ID ? -1.0 : bucket);
        else if (code != NO_ID)
            put(out, layout, tile->first_row + i, tile->first_output + bucket,
                1 - 2.0 * (code & 1));
    }
}

ALWAYS_INLINE void emit_in_layout(writer out, catenc_layout layout, feature_tile tile) {
    output_form form = form_of(tile.asked);
    if (tile.ready)
        for (size_t i = 0; i < tile.count; i++)
            for (size_t output = 0, width = tile.table->width; output < width; output++)
                put(&out, layout, tile.first_row + i, tile.first_output + output,
                    tile.ready[i * width + output]);
    else if (tile.starts)
        emit_members(&out, layout, &tile);
    else if (form == FORM_VALUES)
        emit_values(&out, layout, &tile);
    else if (form == FORM_INDICATOR)
        emit_indicators(&out, layout, &tile);
    else
        emit_buckets(&out, layout, &tile);
}

void ce_emit(const feature_tile *tile, const catenc_matrix *matrix, sparse_rows places) {
    assert(tile->count <= LONGEST_TILE);
    writer out = {*matrix, places};
    if (matrix->layout == CATENC_FLOAT64)
        emit_in_layout(out, CATENC_FLOAT64, *tile);
    else if (matrix->layout == CATENC_FLOAT32)
        emit_in_layout(out, CATENC_FLOAT32, *tile);
    else
        emit_in_layout(out, CATENC_SPARSE, *tile);
}

/* Rows only ever move toward the start, so none overwrites one that has yet to move. */
void ce_pack_sparse(const catenc_matrix *matrix, size_t rows, sparse_rows places) {
    double *values = matrix->values;
    size_t used = 0;
    matrix->row_starts[0] = 0;
    for (size_t row = 0; row < rows; row++) {
        size_t length = (size_t)matrix->row_starts[row + 1];
        size_t from = sparse_place(places, row);
        for (size_t i = 0; from != used && i < length; i++) {
            values[used + i] = values[from + i];
            matrix->indices[used + i] = matrix->indices[from + i];
        }
        used += length;
        matrix->row_starts[row + 1] = (int64_t)used;
    }
}
