/* From what a kind's formula gave to the caller's matrix, for both forms. A history's matrix is
 * always dense, with one output for each feature. */
#ifndef CATENC_HISTORY_OUTPUT_H
#define CATENC_HISTORY_OUTPUT_H

#include "history/state.h"
#include "model/matrix.h"

static inline catenc_status check_history_matrix(const catenc_history *history,
                                                 const catenc_matrix *matrix, size_t rows,
                                                 catenc_error *error) {
    if (!matrix || (unsigned)matrix->layout >= CATENC_SPARSE || (rows > 0 && !matrix->values))
        return FAIL(error, CATENC_BAD_USAGE,
                    "a history needs a dense matrix with room for its values");
    return ce_check_strides(matrix, rows, history->plan->feature_count, error);
}

static inline void write_value(const catenc_matrix *matrix, size_t row, size_t output,
                               double value) {
    const int64_t at = (int64_t)row * matrix->row_stride + (int64_t)output * matrix->column_stride;
    if (matrix->layout == CATENC_FLOAT64)
        ((double *)matrix->values)[at] = value;
    else
        ((float *)matrix->values)[at] = (float)value;
}

/* Applies the rules for unseen and missing keys to what a kind's formula gave. */
static inline double ruled_value(const feature *asked, double value, bool is_new, bool is_missing) {
    if (is_missing && asked->missing.kind == RULE_NUMBER)
        return asked->missing.number;
    return is_new && asked->unknown.kind == RULE_NUMBER ? asked->unknown.number : value;
}

#endif
