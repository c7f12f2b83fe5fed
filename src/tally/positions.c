#include "tally/positions.h"

#include "base/hash.h"

#define REMEDY                                                                                     \
    "so rows would see their own labels; give each batch the number of rows added before it as "   \
    "its first_row, or use a row id"

enum { DIGESTED_LISTS = 8 };

typedef struct {
    const uint32_t *lists[DIGESTED_LISTS];
    size_t count;
} digested;

static digested target_lists(const fit_plan *plan, uint32_t *const *ids) {
    digested found = {0};
    for (size_t i = 0; i < plan->served_vocabulary_count && found.count < DIGESTED_LISTS; i++)
        if (plan->vocabularies[i].is_cross_fitted && !plan->vocabularies[i].has_members)
            found.lists[found.count++] = ids[i];
    return found;
}

static uint16_t digest(const digested *keys, uint64_t row) {
    uint64_t hash = 0;
    for (size_t i = 0; i < keys->count; i++) {
        if (keys->lists[i][row] == NO_ID) /* a row of weight 0 */
            return 0;
        hash = (hash + keys->lists[i][row]) * GOLDEN_RATIO;
    }
    return (uint16_t)(hash >> 48 | 1); /* the best-mixed bits, and never the 0 of "not known" */
}

/* Landmarks are spaced as floating-point numbers are: every position below 2 * OCTAVE_MARKS, and
 * then OCTAVE_MARKS to each power of two. This rounds up to one, and position_of leads back. */
static size_t first_landmark_from(uint64_t position) {
    const int shift = 63 - __builtin_clzll(position | OCTAVE_MARKS) - OCTAVE_BITS;
    return (size_t)shift * OCTAVE_MARKS + ((position + (UINT64_C(1) << shift) - 1) >> shift);
}

static uint64_t position_of(size_t landmark) {
    if (landmark < OCTAVE_MARKS)
        return landmark;
    return (uint64_t)(OCTAVE_MARKS + landmark % OCTAVE_MARKS) << (landmark / OCTAVE_MARKS - 1);
}

void ce_positions_note(row_positions *known, const fit_plan *plan, const catenc_batch *batch,
                       int64_t position, uint32_t *const *ids) {
    if (batch->first_row != position) {
        known->may_restart |= batch->first_row == 0;
        known->is_disordered |= batch->first_row != 0 && batch->first_row != known->next_first_row;
    }
    known->next_first_row = batch_row(batch, batch->rows);
    const digested keys = target_lists(plan, ids);
    const uint64_t first = (uint64_t)position;
    for (size_t i = first_landmark_from(first); position_of(i) - first < batch->rows; i++)
        known->marks[i] = digest(&keys, position_of(i) - first);
}

/* A tally that was given 0 for each batch is sound, and so is a training pass that then counts
 * properly. One that gives 0 again is caught here even where every batch has the same keys. */
catenc_status ce_positions_check_batch(const row_positions *known, int64_t counted,
                                       const catenc_batch *batch, bool follows_head,
                                       catenc_error *error) {
    if (known->is_disordered)
        return FAIL(error, CATENC_BAD_USAGE,
                    "the batches were not added in the order of their first_row, " REMEDY);
    if (batch_row(batch, batch->rows) > counted)
        return FAIL(error, CATENC_BAD_USAGE,
                    "the batch ends at row %lld, but only %lld were fitted; check its first_row, "
                    "and encode new rows with catenc_encoder_transform",
                    (long long)batch_row(batch, batch->rows), (long long)counted);
    if (known->may_restart && follows_head && batch->first_row == 0 &&
        (int64_t)batch->rows < counted)
        return FAIL(error, CATENC_BAD_USAGE,
                    "this batch and the last both have a first_row of 0, " REMEDY);
    return CATENC_OK;
}

catenc_status ce_positions_check_keys(const row_positions *known, const fit_plan *plan,
                                      int64_t position, size_t count, uint32_t *const *ids,
                                      catenc_error *error) {
    const digested keys = target_lists(plan, ids);
    const uint64_t first = (uint64_t)position;
    for (size_t i = first_landmark_from(first); position_of(i) - first < count; i++)
        if (known->marks[i] != 0 && known->marks[i] != digest(&keys, position_of(i) - first))
            return FAIL_AT(error, (int64_t)position_of(i), CATENC_BAD_USAGE,
                           "the fit had other keys at this position, " REMEDY);
    return CATENC_OK;
}
