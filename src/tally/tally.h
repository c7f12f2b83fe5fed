/* The inside of a catenc_tally. */
#ifndef CATENC_TALLY_TALLY_H
#define CATENC_TALLY_TALLY_H

#include "tally/folds.h"
#include "tally/labels.h"
#include "tally/lone_fold.h"
#include "tally/positions.h"

typedef struct {
    cells sums;
    /* The spread of the labels of rows whose key is not missing; NULL unless a feature needs it. */
    fold_spread *present_spreads;
    /* Each category's rows, up to 2. NULL until there are weights, which hide that from n. */
    uint8_t *sightings;
    /* Each cell's rows, for m=auto and the rare value. Kept from the first weight on, even a whole
     * one, since a later batch or part may bring fractions. */
    bool wants_row_counts;
    cells row_counts;
    bool has_rounded_ids;
    uint32_t checksum; /* of the ids of `checked_rows` */
    pair_list waiting; /* see pairs.h */
} vocabulary_tally;

struct catenc_tally {
    spec *plan;
    uint64_t identity; /* tells its ids from any other tally's */
    int64_t rows;      /* those of weight 0 included */
    int64_t counted_rows;
    int64_t
        checked_rows; /* those with weights above 0 that were added since it was made or loaded */
    bool is_weighted;
    bool has_fractional_weights; /* weights then tell how much a row counts, not how many it is */
    dictionary **dictionaries;   /* like the next, indexed as the plan's vocabularies */
    vocabulary_tally *vocabularies;
    label_state labels;
    fold_plan folds;
    lone_fold lone;
    row_positions positions; /* of rows with seeded folds */
    fold_spread spreads[MAX_FOLDS];
    struct savepoint *savepoint; /* or NULL */
};

static inline catenc_status ce_refuse_in_savepoint(const catenc_tally *tally, catenc_error *error) {
    return tally->savepoint ? FAIL(error, CATENC_BAD_USAGE,
                                   "the tally is still reading a stream; add to it after that")
                            : CATENC_OK;
}

/* An empty tally, which shares the plan. */
catenc_status ce_tally_start(spec *plan, catenc_tally **started, catenc_error *error);

/* How many times, up to 2, a category has been seen. */
static inline uint8_t tally_sightings(const vocabulary_tally *tallied, size_t id, double count) {
    return tallied->sightings ? tallied->sightings[id] : (uint8_t)MIN(count, 2);
}

static inline double tally_cell_rows(const vocabulary_tally *tallied, size_t id, size_t fold) {
    const cells *source = tallied->row_counts.values ? &tallied->row_counts : &tallied->sums;
    return cells_of(source, id)[fold * source->shape.width + CELL_COUNT];
}

#endif
