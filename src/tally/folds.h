/* Which fold each training row is in. */
#ifndef CATENC_TALLY_FOLDS_H
#define CATENC_TALLY_FOLDS_H

#include "batch/batch.h"
#include "spec/spec.h"

typedef enum {
    FOLDS_NONE, /* no rows yet */
    FOLDS_SEEDED,
    FOLDS_BY_GROUP,
    FOLDS_BY_ROW_ID,
    FOLDS_GIVEN,
    FOLDS_MIXED /* no one rule gives them: the model is sound, but has no training values */
} fold_source;

typedef struct {
    fold_source source;
    uint32_t count;
    dictionary *names; /* given folds' keys; an id is a fold */
} fold_plan;

catenc_status ce_fold_source(const catenc_batch *batch, fold_source *source, catenc_error *error);

/* Writes the folds of rows first to first + count - 1 to folds[0], ... Seeded folds take the
 * batch's row 0 to be row `position` of the table. A given fold that `names` lacks is added if
 * `may_add`, and is otherwise an error. */
typedef struct {
    const catenc_batch *batch;
    const fit_options *options;
    fold_source source;
    int64_t position;
    dictionary *names;
    bool may_add;
} fold_reader;

catenc_status ce_read_folds(const fold_reader *reader, size_t first, size_t count, uint8_t *folds,
                            catenc_error *error);

/* The same for all of the batch's rows. */
catenc_status ce_read_all_folds(const fold_reader *reader, int threads, uint8_t *folds,
                                catenc_error *error);

/* "seeded", "by group", ... */
const char *ce_fold_source_name(fold_source source);

#endif
