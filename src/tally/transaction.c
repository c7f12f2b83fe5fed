#include "tally/transaction.h"

#include <assert.h>

#include "tally/memory_check.h"
#include "tally/needs.h"
#include "tally/savepoint.h"
#include "tally/unit_pairs.h"

catenc_status ce_transaction_begin(catenc_tally *tally, transaction *change, catenc_error *error) {
    size_t count = tally->plan->vocabulary_count;
    *change = (transaction){.tally = tally, .is_weighted = tally->is_weighted};
    TRY(ce_enter_pairs(tally, error));
    for (size_t i = 0; i < count; i++)
        TRY(ce_dictionary_own(&tally->dictionaries[i], error));
    TRY(ce_dictionary_own(&tally->labels.classes, error));
    TRY(ce_dictionary_own(&tally->folds.names, error));
    ALLOCATE(change->old_sizes, count, error);
    for (size_t i = 0; i < count; i++)
        change->old_sizes[i] = tally->dictionaries[i]->size;
    change->old_labels = tally->labels;
    change->old_class_count = tally->labels.classes->size;
    change->old_folds = tally->folds;
    change->old_fold_names = tally->folds.names->size;
    return CATENC_OK;
}

void ce_transaction_note_folds(transaction *change, fold_source source, uint32_t count) {
    fold_plan *folds = &change->tally->folds;
    if (source != FOLDS_NONE)
        folds->source =
            folds->source == FOLDS_NONE || folds->source == source ? source : FOLDS_MIXED;
    folds->count = MAX(folds->count, count);
}

catenc_status ce_transaction_list_demands(transaction *change, catenc_error *error) {
    const catenc_tally *tally = change->tally;
    ALLOCATE(change->demands, tally->accumulator_count, error);
    for (size_t i = 0; i < tally->accumulator_count; i++)
        change->demands[i] = ce_demand_of(tally, &tally->accumulators[i], change->is_weighted);
    return CATENC_OK;
}

static catenc_status prepare(const transaction *change, const batch_ids *found, size_t index,
                             accumulator *next, catenc_error *error) {
    accumulator *own = &change->tally->accumulators[index];
    const demand *asked = &change->demands[index];
    *next = *own;
    next->kept.values = NULL;
    TRY((own->plan.type->prepare ? own->plan.type->prepare : ce_prepare_cells)(own, asked, next,
                                                                               error));
    assert(next->kept.shape.folds >= own->kept.shape.folds &&
           next->kept.shape.width >= own->kept.shape.width);
    next->id_count = asked->id_count;
    const uint32_t *ids = found && own->plan.by_key ? found->ids[own->plan.vocabulary] : NULL;
    return ce_savepoint_note(change->tally, index, ids, asked->rows, next->kept.values != NULL,
                             error);
}

catenc_status ce_transaction_make_room(transaction *change, const batch_ids *found,
                                       catenc_error *error) {
    catenc_tally *tally = change->tally;
    assert(change->demands && !change->is_made);
    TRY(ce_check_memory(tally, change->demands, MEMORY_FOR_SUMS, error));
    /* All are prepared before any is replaced: one may fail, and row counts read their stand-ins.
     */
    accumulator *next;
    ALLOCATE(next, tally->accumulator_count, error);
    catenc_status status = CATENC_OK;
    for (size_t i = 0; status == CATENC_OK && i < tally->accumulator_count; i++)
        status = prepare(change, found, i, &next[i], error);
    change->is_made = status == CATENC_OK;
    for (size_t i = 0; i < tally->accumulator_count; i++) {
        accumulator *own = &tally->accumulators[i];
        if (!change->is_made) {
            ce_release(next[i].kept.values);
            continue;
        }
        if (next[i].kept.values)
            ce_release(own->kept.values);
        else
            next[i].kept.values = own->kept.values;
        *own = next[i];
    }
    ce_release(next);
    if (change->is_made)
        tally->is_weighted = change->is_weighted;
    return status;
}

void ce_transaction_end(transaction *change) {
    catenc_tally *tally = change->tally;
    if (change->old_sizes && !change->is_made) {
        for (size_t i = 0; i < tally->plan->vocabulary_count; i++) {
            ce_dictionary_truncate(tally->dictionaries[i], change->old_sizes[i]);
            /* Those that waited before were entered at the beginning, so these are all new. */
            ce_release(tally->vocabularies[i].waiting.pairs);
            tally->vocabularies[i].waiting = (pair_list){0};
        }
        tally->labels = change->old_labels;
        tally->folds = change->old_folds;
        ce_dictionary_truncate(tally->labels.classes, change->old_class_count);
        ce_dictionary_truncate(tally->folds.names, change->old_fold_names);
    }
    for (size_t i = 0; change->old_sizes && i < tally->accumulator_count; i++)
        assert(tally->accumulators[i].id_count ==
               ce_demand_of(tally, &tally->accumulators[i], false).id_count);
    ce_release(change->old_sizes);
    ce_release(change->demands);
}
