/* Whether a caller's matrix can hold a batch's values. Each check comes before any is written. */
#ifndef CATENC_MODEL_MATRIX_H
#define CATENC_MODEL_MATRIX_H

#include "model/model.h"

catenc_status ce_check_matrix(const catenc_model *model, const catenc_matrix *matrix, size_t rows,
                              catenc_error *error);

/* Fails if two values of a dense matrix would share an element. */
catenc_status ce_check_strides(const catenc_matrix *matrix, size_t rows, size_t outputs,
                               catenc_error *error);

/* Fails if there are more outputs than a dense matrix may have. */
catenc_status ce_check_dense_width(size_t outputs, catenc_error *error);

#endif
