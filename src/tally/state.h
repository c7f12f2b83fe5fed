/* The inside of a catenc_tally.
 *
 * What always holds:
 * - Between calls, an accumulator by key has the `id_count` of its dictionary, and the shape
 *   that the tally's classes, folds and weights call for.
 * - Keys, classes and folds only join the end, so an id keeps its meaning. Only going back to a
 *   savepoint takes away ids that were given out, and the tally then gets a new `identity`.
 * - The plan and the dictionaries may be shared with models and copies, so a dictionary is owned
 *   before it changes (transaction.h). All else belongs to the tally alone.
 * - The array of accumulators never moves: vocabularies, needs and stand-ins point into it. */
#ifndef CATENC_TALLY_STATE_H
#define CATENC_TALLY_STATE_H

#include "accumulators/row_counts.h"
#include "measures/labels.h"
#include "tally/folds.h"
#include "tally/positions.h"

typedef struct {
    /* Among the tally's accumulators, for a served vocabulary. Its sums have its n. */
    accumulator *sums;
    accumulator *sightings; /* each category's rows; only up to 2 are ever told apart */
    /* Those of its labels that format 1 stores with it, or NULL. */
    accumulator *present_spreads;
    accumulator *row_counts;
    bool has_rounded_ids;
    uint32_t checksum; /* of the ids of `checked_rows` */
    pair_list waiting; /* see unit_pairs.h */
} vocabulary_tally;

/* See lone_fold.h. Rows of weight 0 play no part. */
typedef struct {
    bool is_over;         /* the rows lie in several folds, or their folds are not hashed */
    uint64_t first;       /* the first row's hash, once there is a row */
    uint64_t differing;   /* the bits in which any other differs from it */
    catenc_tally *halves; /* NULL while none does */
} lone_fold;

struct catenc_tally {
    fit_plan *plan;
    uint64_t identity;    /* tells its ids from any other tally's */
    int64_t rows;         /* those of weight 0 included */
    int64_t counted_rows; /* those of weight 0 left out */
    int64_t checked_rows; /* of those, the weighted ones added since it was made or loaded */
    bool is_weighted;
    bool has_fractional_weights; /* weights then tell how much a row counts, not how many it is */
    dictionary **dictionaries;   /* like the next, indexed as the plan's vocabularies */
    vocabulary_tally *vocabularies;
    label_state labels;
    fold_plan folds;
    lone_fold lone;
    row_positions positions; /* of rows with seeded folds */
    accumulator *accumulators;
    size_t accumulator_count;
    feature_accumulators *needs; /* by feature */
    accumulator *spreads;        /* of all labels */
    /* A measure that has been the same as the target in every row, though the plan does not take it
     * for one; else LABELS_MEASURE. For a warning, so no file holds it. */
    size_t target_twin;
    struct savepoint *savepoint; /* or NULL */
};

/* ---- What a savepoint keeps. The tally frees it, and savepoint.c does all else. ---- */

/* What an accumulator used to hold: either `whole`, or the entries. */
typedef struct {
    accumulator was; /* its array may be stale */
    size_t stride;   /* in bytes */
    char *whole;
    char *entries; /* oldest first: an id, and then its bytes */
    size_t count;
} old_array;

typedef struct {
    uint32_t size;
    vocabulary_tally tallied;
} old_vocabulary;

struct savepoint {
    catenc_tally tally; /* for its numbers: some pointers may be stale */
    uint32_t class_count;
    uint32_t fold_names;
    catenc_tally *halves; /* a copy, since few tallies have them */
    old_vocabulary *vocabularies;
    old_array *accumulators;
};

static inline catenc_status ce_refuse_in_savepoint(const catenc_tally *tally, catenc_error *error) {
    return tally->savepoint ? FAIL(error, CATENC_BAD_USAGE,
                                   "the tally is still reading a stream; add to it after that")
                            : CATENC_OK;
}

/* How many times, up to 2, a category has been seen. */
static inline uint8_t tally_sightings(const vocabulary_tally *tallied, size_t id, double count) {
    return (uint8_t)MIN(
        rows_are_kept(tallied->sightings) ? tallied->sightings->kept.values[id] : count, 2);
}

#endif
