/* Where a tally counted its rows. A seeded fold follows a row's position: the tally takes that from
 * the order of the batches, and the training pass from `first_row`. Were the two to differ, a row
 * would be encoded from a fold that holds its label.
 *
 * So the tally notes how its batches were numbered, and the keys at some landmarks: the first rows,
 * and ever fewer later ones, which takes fixed room. None of this changes a value. */
#ifndef CATENC_TALLY_POSITIONS_H
#define CATENC_TALLY_POSITIONS_H

#include "batch/batch.h"
#include "plan/plan.h"

/* So many landmarks lie between each power of two and the next. */
enum { OCTAVE_BITS = 5, OCTAVE_MARKS = 1 << OCTAVE_BITS };
enum { LANDMARKS = OCTAVE_MARKS * (64 - OCTAVE_BITS) };

typedef struct {
    int64_t next_first_row;    /* of a batch that would follow the last one in its table */
    bool may_restart;          /* a batch past the first had a first_row of 0, or may have had */
    bool is_disordered;        /* a batch neither began a table nor went on with one */
    uint16_t marks[LANDMARKS]; /* a digest of the row's ids, or 0 where they are not known */
} row_positions;

/* Notes a batch that was counted from `position` on. `ids` has a list for each vocabulary. */
void ce_positions_note(row_positions *known, const fit_plan *plan, const catenc_batch *batch,
                       int64_t position, uint32_t *const *ids);

/* Fails unless the batch's first_row can be a position among `counted` rows. `follows_head` tells
 * that the batch encoded last began at row 0 and stopped short of the end. */
catenc_status ce_positions_check_batch(const row_positions *known, int64_t counted,
                                       const catenc_batch *batch, bool follows_head,
                                       catenc_error *error);

/* Fails if a landmark among the `count` rows from `position` on had other keys. */
catenc_status ce_positions_check_keys(const row_positions *known, const fit_plan *plan,
                                      int64_t position, size_t count, uint32_t *const *ids,
                                      catenc_error *error);

#endif
