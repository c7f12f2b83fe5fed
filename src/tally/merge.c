/* Adding one tally to another, as if its rows had followed.
 *
 * It is one transaction, and the other tally is only read. Its keys, classes and folds are entered
 * in its own order, so ids stay in order of first appearance. */
#include <assert.h>

#include "tally/lone_fold.h"
#include "tally/transaction.h"
#include "tally/unit_pairs.h"

typedef struct {
    catenc_tally *tally;
    const catenc_tally *other;
    uint64_t their_first; /* see lone_fold.first */
    transaction change;
    lone_fold lone;
    /* Each maps the other tally's numbers to this one's. */
    uint32_t **ids; /* by vocabulary */
    uint32_t classes[MAX_CLASSES];
    uint32_t folds[MAX_FOLDS];
} merging;

static catenc_status map_keys(merging *job, size_t index, catenc_error *error) {
    const catenc_tally *other = job->other;
    const vocabulary_plan *planned = &other->plan->vocabularies[index];
    const dictionary *theirs = other->dictionaries[index];
    ALLOCATE(job->ids[index], theirs->size, error);
    for (uint32_t first = 0; first < theirs->size; first += KEY_BLOCK) {
        key keys[KEY_BLOCK];
        uint32_t tuples[KEY_BLOCK][MAX_CROSS_PARTS];
        uint32_t count = MIN(KEY_BLOCK, theirs->size - first);
        for (uint32_t i = 0; i < count; i++)
            keys[i] = renumbered_key(planned, theirs, first + i, job->ids, tuples[i]);
        TRY(ce_dictionary_add_block(job->tally->dictionaries[index], keys, count,
                                    job->ids[index] + first, error));
    }
    return CATENC_OK;
}

static catenc_status map_labels(merging *job, catenc_error *error) {
    label_state *ours = &job->tally->labels;
    const label_state *theirs = &job->other->labels;
    if (ours->form == LABELS_UNDECIDED)
        ours->form = theirs->form;
    if (theirs->form != LABELS_UNDECIDED && theirs->form != ours->form)
        return FAIL(error, CATENC_BAD_DATA,
                    "the target is numbers in one part and text in another; correct it, or tally "
                    "both again with target_type=binary or target_type=multiclass");
    ours->has_fractions |= theirs->has_fractions;
    for (uint32_t id = 0; id < theirs->classes->size; id++)
        TRY(ce_enter_class(job->tally->plan, ours->classes, dictionary_key(theirs->classes, id), -1,
                           &job->classes[id], error));
    return CATENC_OK;
}

static catenc_status map_folds(merging *job, catenc_error *error) {
    dictionary *names = job->tally->folds.names;
    const fold_plan *theirs = &job->other->folds;
    for (uint32_t fold = 0; fold < theirs->count; fold++) {
        job->folds[fold] = fold;
        if (theirs->source == FOLDS_GIVEN)
            TRY(ce_dictionary_add(names, dictionary_key(theirs->names, fold), &job->folds[fold],
                                  error));
    }
    /* In halves, each part's first row is in the fold that it hashed to. */
    const hash_split split = job->tally->folds.split;
    if (job->other->counted_rows > 0 && (job->their_first ^ split.first) & split.bit) {
        const fit_options *options = &job->tally->plan->options;
        const uint32_t home = hashed_fold(options, split.first);
        const uint32_t away = split_fold(options, split, job->their_first);
        job->folds[home] = away;
        job->folds[away] = home;
    }
    if (names->size > MAX_FOLDS)
        return FAIL(error, CATENC_PAST_LIMIT,
                    "together the parts have more folds than the limit of %d; if the fold column "
                    "names groups of rows, give it as the group",
                    MAX_FOLDS);
    /* Seeded folds follow positions, which start again in each part. */
    bool restarts = theirs->source == FOLDS_SEEDED && job->tally->rows > 0;
    ce_transaction_note_folds(&job->change, restarts ? FOLDS_MIXED : theirs->source,
                              MAX(theirs->count, names->size));
    return CATENC_OK;
}

static catenc_status merge_accumulators(merging *job, catenc_error *error) {
    catenc_tally *tally = job->tally;
    assert(tally->accumulator_count == job->other->accumulator_count);
    TRY(ce_transaction_list_demands(&job->change, error));
    for (size_t i = 0; i < tally->accumulator_count; i++)
        job->change.demands[i].joining = &job->other->accumulators[i];
    TRY(ce_transaction_make_room(&job->change, NULL, error));
    for (size_t i = 0; i < tally->accumulator_count; i++) {
        accumulator *own = &tally->accumulators[i];
        const number_maps maps = {own->plan.by_key ? job->ids[own->plan.vocabulary] : NULL,
                                  own->plan.by_fold ? job->folds : NULL,
                                  job->change.demands[i].has_classes ? job->classes : NULL};
        own->plan.type->merge(own, &job->other->accumulators[i], maps);
    }
    return CATENC_OK;
}

static catenc_status merge(merging *job, catenc_error *error) {
    catenc_tally *tally = job->tally;
    const catenc_tally *other = job->other;
    TRY(ce_plan_compare(tally->plan, other->plan, "parts", error));
    if (other->rows > INT64_MAX - tally->rows)
        return FAIL(error, CATENC_PAST_LIMIT, "the parts have more rows than the limit of 2^63");
    TRY(ce_lone_fold_before_merge(tally, other, &job->lone, error));
    TRY(ce_transaction_begin(tally, &job->change, error));
    job->change.is_weighted |= other->is_weighted;
    TRY(map_labels(job, error));
    TRY(map_folds(job, error));
    ALLOCATE(job->ids, tally->plan->vocabulary_count, error);
    for (size_t i = 0; i < tally->plan->vocabulary_count; i++)
        TRY(map_keys(job, i, error));
    TRY(merge_accumulators(job, error));

    for (size_t i = 0; i < tally->plan->served_vocabulary_count; i++)
        tally->vocabularies[i].has_rounded_ids |= other->vocabularies[i].has_rounded_ids;
    if (other->rows > 0 && other->target_twin != tally->target_twin)
        tally->target_twin = tally->rows == 0 ? other->target_twin : LABELS_MEASURE;
    if (tally->rows == 0) /* the only merge that keeps seeded folds, and it keeps the ids too */
        tally->positions = other->positions;
    tally->rows += other->rows;
    tally->counted_rows += other->counted_rows;
    tally->has_fractional_weights |= other->has_fractional_weights;
    /* The plans differ in nothing else. */
    if (tally->plan->options.missing.count < other->plan->options.missing.count) {
        ce_plan_free(tally->plan);
        tally->plan = ce_plan_share(other->plan);
    }
    return CATENC_OK;
}

static catenc_status merge_part(catenc_tally *tally, const catenc_tally *other,
                                uint64_t their_first, catenc_error *error) {
    catenc_tally *copy;
    catenc_status status = ce_copy_entering_pairs(other, &copy, error);
    merging job = {.tally = tally,
                   .other = copy ? copy : other,
                   .their_first = their_first,
                   .lone = tally->lone};
    if (status == CATENC_OK)
        status = merge(&job, error);
    catenc_tally_free(copy);
    ce_transaction_end(&job.change);
    ce_lone_fold_settle(tally, job.lone, status == CATENC_OK);
    for (size_t i = 0; job.ids && i < tally->plan->vocabulary_count; i++)
        ce_release(job.ids[i]);
    ce_release((void *)job.ids);
    return status;
}

catenc_status catenc_tally_merge(catenc_tally *tally, const catenc_tally *other,
                                 catenc_error *error) {
    if (tally == other)
        return FAIL(error, CATENC_BAD_USAGE, "a tally cannot be merged into itself; copy it first");
    TRY(ce_refuse_in_savepoint(tally, error));
    TRY(merge_part(tally, other, other->lone.first, error));
    catenc_tally *halves = tally->lone.halves;
    if (!halves)
        return CATENC_OK;
    /* A part whose own halves part at a lower bit lies wholly in one of these. */
    const bool parts_alike = lone_fold_split(other->lone).bit == halves->folds.split.bit;
    if (merge_part(halves, parts_alike ? other->lone.halves : other, other->lone.first, NULL) !=
        CATENC_OK)
        ce_lone_fold_give_up(tally);
    return CATENC_OK;
}
