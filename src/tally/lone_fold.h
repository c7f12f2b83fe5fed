/* A few groups or row ids may all hash into one fold, which leaves none to encode them from.
 *
 * For as long as that is so, a tally keeps a second one, `halves`, of the same rows and ids in two
 * folds. They part at the highest bit in which the hashes differ, a rule that no order, batch size
 * or merge can change. When a new hash differs at a higher bit, all earlier rows fall in one half,
 * so a copy of the tally starts the halves afresh, with its sums in row order. The model always
 * comes from the tally itself; the halves give only the training values. */
#ifndef CATENC_TALLY_LONE_FOLD_H
#define CATENC_TALLY_LONE_FOLD_H

#include "tally/state.h"

/* Each works out what the tally's state will be once it has the batch or the other tally, and
 * changes nothing. The halves in `next` do not have the new rows yet. Always settle `next`. */
catenc_status ce_lone_fold_before_add(const catenc_tally *tally, const catenc_batch *batch,
                                      const double *weights, lone_fold *next, catenc_error *error);
catenc_status ce_lone_fold_before_merge(const catenc_tally *tally, const catenc_tally *other,
                                        lone_fold *next, catenc_error *error);

/* Makes `next` the tally's state if the change was made, and frees the halves that lose. */
void ce_lone_fold_settle(catenc_tally *tally, lone_fold next, bool is_made);

/* For when memory runs out as the halves follow a change that cannot be taken back. The tally stays
 * sound, and training values are refused as for any one fold. */
void ce_lone_fold_give_up(catenc_tally *tally);

/* How the halves part. The bit is 0 where there are none. */
static inline hash_split lone_fold_split(lone_fold state) {
    const uint64_t bits = state.is_over ? 0 : state.differing;
    return (hash_split){state.first, bits ? UINT64_C(1) << (63 - __builtin_clzll(bits)) : 0};
}

#endif
