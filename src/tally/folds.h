/* Which fold each training row is in.
 *
 * A fold depends only on the seed and on the row's position, group, id or given name, and never on
 * the batches or threads. So the training pass finds each row in the fold that the tally counted it
 * in. Folds are below MAX_FOLDS, and so fit a byte. */
#ifndef CATENC_TALLY_FOLDS_H
#define CATENC_TALLY_FOLDS_H

#include "base/hash.h"
#include "batch/batch.h"
#include "plan/plan.h"

typedef enum {
    FOLDS_NONE, /* no rows yet */
    FOLDS_SEEDED,
    FOLDS_BY_GROUP,
    FOLDS_BY_ROW_ID,
    FOLDS_GIVEN,
    FOLDS_MIXED /* no one rule gives them: the model is sound, but has no training values */
} fold_source;

/* Parts one hashed fold in two (see lone_fold.h): a hash that differs from `first` in `bit` goes to
 * the next fold. With a bit of 0, every hash has its own fold. */
typedef struct {
    uint64_t first;
    uint64_t bit;
} hash_split;

static inline uint32_t hashed_fold(const fit_options *options, uint64_t hash) {
    return (uint32_t)scale_hash(hash, (uint64_t)options->folds);
}

static inline uint32_t split_fold(const fit_options *options, hash_split split, uint64_t hash) {
    if (split.bit == 0)
        return hashed_fold(options, hash);
    const bool moves = (hash ^ split.first) & split.bit;
    return (hashed_fold(options, split.first) + moves) % (uint32_t)options->folds;
}

typedef struct {
    fold_source source;
    uint32_t count;
    hash_split split;
    dictionary *names; /* given folds' keys; an id is a fold */
} fold_plan;

catenc_status ce_fold_source(const catenc_batch *batch, fold_source *source, catenc_error *error);
/* The column that gives folds which are not seeded. */
const column *ce_fold_column(const catenc_batch *batch, fold_source source);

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
    hash_split split;
} fold_reader;

catenc_status ce_read_folds(const fold_reader *reader, size_t first, size_t count, uint8_t *folds,
                            catenc_error *error);

/* The same for all of the batch's rows. */
catenc_status ce_read_all_folds(const fold_reader *reader, int threads, uint8_t *folds,
                                catenc_error *error);

/* "seeded", "by group", ... */
const char *ce_fold_source_name(fold_source source);

#endif
