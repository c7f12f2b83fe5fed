#include "tally/lone_fold.h"

#include <assert.h>

static bool stays_hashed(const catenc_tally *tally, fold_source source) {
    return (source == FOLDS_BY_GROUP || source == FOLDS_BY_ROW_ID) &&
           (tally->folds.source == FOLDS_NONE || tally->folds.source == source);
}

static void meet(lone_fold *state, const fit_options *options, uint64_t hash) {
    state->differing |= hash ^ state->first;
    state->is_over |= hashed_fold(options, hash) != hashed_fold(options, state->first);
}

static catenc_status choose_halves(const catenc_tally *tally, lone_fold *next,
                                   catenc_error *error) {
    const hash_split split = lone_fold_split(*next);
    if (split.bit == lone_fold_split(tally->lone).bit)
        return CATENC_OK;
    next->halves = NULL;
    if (split.bit == 0)
        return CATENC_OK;
    TRY(catenc_tally_copy(tally, &next->halves, error));
    ce_lone_fold_give_up(next->halves); /* halves have none of their own */
    next->halves->folds.split = split;
    return CATENC_OK;
}

catenc_status ce_lone_fold_before_add(const catenc_tally *tally, const catenc_batch *batch,
                                      const double *weights, lone_fold *next, catenc_error *error) {
    const fit_options *options = &tally->plan->options;
    fold_source source = FOLDS_NONE;
    *next = tally->lone;
    if (tally->plan->needs_folds)
        TRY(ce_fold_source(batch, &source, error));
    next->is_over |= !stays_hashed(tally, source);
    bool has_first = tally->counted_rows > 0;
    for (size_t first = 0; !next->is_over && first < batch->rows; first += KEY_BLOCK) {
        const size_t count = MIN(KEY_BLOCK, batch->rows - first);
        key_block block;
        ce_column_read_keys(ce_fold_column(batch, source), first, count, options->exact_keys,
                            &block);
        for (size_t i = 0; !next->is_over && i < count; i++) {
            if (weights && weights[first + i] == 0)
                continue;
            const uint64_t hash = ce_key_frozen_hash(block.keys[i], options->seed);
            next->first = has_first ? next->first : hash;
            has_first = true;
            meet(next, options, hash);
        }
    }
    return choose_halves(tally, next, error);
}

catenc_status ce_lone_fold_before_merge(const catenc_tally *tally, const catenc_tally *other,
                                        lone_fold *next, catenc_error *error) {
    *next = tally->lone;
    if (other->rows > 0)
        next->is_over |= other->lone.is_over || !stays_hashed(tally, other->folds.source);
    if (other->counted_rows > 0) {
        next->first = tally->counted_rows > 0 ? next->first : other->lone.first;
        meet(next, &tally->plan->options, other->lone.first);
        next->differing |= other->lone.differing;
    }
    return choose_halves(tally, next, error);
}

void ce_lone_fold_settle(catenc_tally *tally, lone_fold next, bool is_made) {
    if (next.halves != tally->lone.halves)
        catenc_tally_free(is_made ? tally->lone.halves : next.halves);
    if (is_made)
        tally->lone = next;
    assert(!tally->lone.halves || (!tally->lone.is_over && !tally->lone.halves->lone.halves));
}

void ce_lone_fold_give_up(catenc_tally *tally) {
    ce_lone_fold_settle(tally, (lone_fold){.is_over = true}, true);
}
