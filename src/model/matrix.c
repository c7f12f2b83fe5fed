#include "model/matrix.h"

/* A float holds every whole number up to this. */
#define LARGEST_FLOAT32_CODE 0x1p24

static uint64_t magnitude(int64_t stride) {
    return stride < 0 ? -(uint64_t)stride : (uint64_t)stride;
}

static uint64_t common_divisor(uint64_t left, uint64_t right) {
    while (right != 0) {
        const uint64_t rest = left % right;
        left = right;
        right = rest;
    }
    return left;
}

/* Two values meet where some rows span as many elements as some columns. The fewest that do are
 * each the other's stride over the strides' common divisor. */
catenc_status ce_check_strides(const catenc_matrix *matrix, size_t rows, size_t outputs,
                               catenc_error *error) {
    const uint64_t down = magnitude(matrix->row_stride);
    const uint64_t across = magnitude(matrix->column_stride);
    const uint64_t divisor = common_divisor(down, across);
    const bool meet =
        divisor == 0 ? rows * outputs > 1 : across / divisor < rows && down / divisor < outputs;
    if (!meet)
        return CATENC_OK;
    return FAIL(error, CATENC_BAD_USAGE,
                "with a row_stride of %lld and a column_stride of %lld, the matrix's values would "
                "overwrite each other; use %zu and 1 to write by rows, or 1 and %zu by columns",
                (long long)matrix->row_stride, (long long)matrix->column_stride, outputs, rows);
}

/* The size of the largest number that names a category or a bucket; 0 where values are amounts. */
static double largest_code(const catenc_model *model, size_t index) {
    const feature *asked = &model->plan->features[index];
    if (asked->gives_index)
        return (double)asked->buckets - 1;
    if (model_kind_of(asked) != &ce_label)
        return 0;
    const dictionary *keys = model->dictionaries[asked->vocabulary];
    const size_t rare = model->features[index].table.rare_categories;
    const bool excuses_missing = asked->missing.kind != RULE_CATEGORY && keys->missing_id != NO_ID;
    const size_t codes = keys->size - excuses_missing - rare + (rare > 0);
    return fmax(-(double)asked->start, (double)asked->start + (double)codes - 1);
}

static catenc_status check_float32_codes(const catenc_model *model, catenc_error *error) {
    for (size_t i = 0; i < model->plan->feature_count; i++)
        if (largest_code(model, i) > LARGEST_FLOAT32_CODE)
            return FAIL(error, CATENC_PAST_LIMIT,
                        "%s has codes past 2^24, where float32 gives neighbours the same value; "
                        "use float64 (in C, CATENC_FLOAT64)",
                        feature_quote(&model->plan->features[i]).text);
    return CATENC_OK;
}

catenc_status ce_check_dense_width(size_t outputs, catenc_error *error) {
    if (outputs <= CATENC_MAX_DENSE_OUTPUTS)
        return CATENC_OK;
    return FAIL(error, CATENC_PAST_LIMIT,
                "the output has %zu columns, more than the dense limit of 100,000; ask for sparse "
                "output, or use max_categories, or hash with fewer buckets or output=index",
                outputs);
}

catenc_status ce_check_matrix(const catenc_model *model, const catenc_matrix *matrix, size_t rows,
                              catenc_error *error) {
    const bool has_values = rows > 0 && model->output_count > 0;
    if (!matrix || (unsigned)matrix->layout > CATENC_SPARSE || (has_values && !matrix->values))
        return FAIL(error, CATENC_BAD_USAGE, "the matrix needs a layout and room for its values");
    if (matrix->layout == CATENC_SPARSE) {
        if (!matrix->row_starts || (has_values && !matrix->indices))
            return FAIL(error, CATENC_BAD_USAGE, "a sparse matrix needs indices and row starts");
        return CATENC_OK;
    }
    if (matrix->layout == CATENC_FLOAT32)
        TRY(check_float32_codes(model, error));
    TRY(ce_check_dense_width(model->output_count, error));
    return ce_check_strides(matrix, rows, model->output_count, error);
}
