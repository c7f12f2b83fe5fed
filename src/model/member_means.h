/* Rows with several keys: what they count as, and the means of their members' values.
 *
 * The `count` rows of a tile have `starts`, and row r's ids are those from starts[r] - starts[0] up
 * to starts[r + 1] - starts[0]. Every row has one at least. No result depends on their order. */
#ifndef CATENC_MODEL_MEMBER_MEANS_H
#define CATENC_MODEL_MEMBER_MEANS_H

#include "model/emit.h"
#include "model/encoder.h"

/* Which of a row's members are seen. For a training row, that is as if the row were new. */
typedef struct {
    uint32_t size;             /* of the vocabulary */
    const uint8_t *sole_folds; /* NULL, or by id: a row of that fold has not seen the key */
    /* For exclude_self, or else NULL; `weights` is by row, and may be NULL all the same. */
    const model_vocabulary *excluding;
    const double *weights;
    double total;
    uint32_t missing_id;
} member_sight;

/* Makes a catenc_training's `sole_folds` from a feature's sums by fold. */
catenc_status ce_find_sole_folds(const cells *sums, size_t size, uint8_t **sole_folds,
                                 catenc_error *error);

/* Writes a feature of FORM_VALUES: the mean over each row's seen members, or else over all. */
void ce_emit_means(const feature_tile *tile, const member_sight *sight, const catenc_matrix *matrix,
                   sparse_rows places);

/* Counts the members, and the rows that have none that is seen. */
void ce_count_members(const dictionary *index, const uint32_t *ids, const size_t *starts,
                      size_t count, list_counters *counters);

#endif
