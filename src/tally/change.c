#include "tally/change.h"

#include "tally/pairs.h"
#include "tally/room.h"

catenc_status ce_change_begin(catenc_tally *tally, tally_change *change, catenc_error *error) {
    size_t count = tally->plan->vocabulary_count;
    *change = (tally_change){.tally = tally, .is_weighted = tally->is_weighted};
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

void ce_change_note_folds(tally_change *change, fold_source source, uint32_t count) {
    fold_plan *folds = &change->tally->folds;
    if (source != FOLDS_NONE)
        folds->source =
            folds->source == FOLDS_NONE || folds->source == source ? source : FOLDS_MIXED;
    folds->count = MAX(folds->count, count);
}

cell_shape ce_tally_shape(const catenc_tally *tally, size_t index, bool is_weighted) {
    const label_state *labels = &tally->labels;
    if (!tally->plan->vocabularies[index].sums_target || labels->form == LABELS_UNDECIDED)
        return (cell_shape){.folds = 1, .width = 1};
    if (labels->form == LABELS_CLASSES)
        return (cell_shape){.folds = tally->folds.count, .width = 1 + labels->classes->size};
    bool keeps_error = is_weighted || labels->has_fractions;
    return (cell_shape){tally->folds.count, keeps_error ? 3 : 2, keeps_error};
}

static catenc_status prepare_row_counts(vocabulary_tally *tallied, size_t filled, size_t size,
                                        uint32_t folds, cells *next, catenc_error *error) {
    const cell_shape shape = {.folds = folds, .width = 1};
    if (tallied->row_counts.values)
        return ce_cells_prepare(&tallied->row_counts, filled, size, shape, next, error);
    next->shape = shape;
    ALLOCATE(next->values, size * folds, error);
    for (size_t id = 0; id < filled; id++)
        for (size_t fold = 0; fold < tallied->sums.shape.folds; fold++)
            cells_of(next, id)[fold] = tally_cell_rows(tallied, id, fold);
    return CATENC_OK;
}

/* Allocates what a vocabulary will need, leaving in `next` whatever must replace a part of it. */
static catenc_status prepare(const tally_change *change, size_t index, vocabulary_tally *next,
                             catenc_error *error) {
    const catenc_tally *tally = change->tally;
    vocabulary_tally *tallied = &tally->vocabularies[index];
    size_t size = tally->dictionaries[index]->size;
    size_t filled = change->old_sizes[index];
    const cell_shape shape = ce_tally_shape(tally, index, change->is_weighted);
    TRY(ce_cells_prepare(&tallied->sums, filled, size, shape, &next->sums, error));
    if (change->is_weighted && tallied->wants_row_counts)
        TRY(prepare_row_counts(tallied, filled, size, shape.folds, &next->row_counts, error));
    if (tallied->sightings) {
        RESERVE(tallied->sightings, size, error);
    } else if (change->is_weighted) {
        ALLOCATE(next->sightings, size, error);
        for (size_t id = 0; id < filled; id++)
            next->sightings[id] = tally_sightings(tallied, id, cells_count(&tallied->sums, id));
    }
    return CATENC_OK;
}

static void settle_cells(cells *own, cells next, bool is_made) {
    const bool replaces = is_made && next.values;
    ce_release(replaces ? own->values : next.values);
    if (replaces)
        *own = next;
}

catenc_status ce_change_make_room(tally_change *change, catenc_error *error) {
    catenc_tally *tally = change->tally;
    size_t count = tally->plan->served_vocabulary_count;
    TRY(ce_check_room(tally, change->is_weighted, ROOM_FOR_SUMS, error));
    vocabulary_tally *next;
    ALLOCATE(next, count, error);
    catenc_status status = CATENC_OK;
    for (size_t i = 0; status == CATENC_OK && i < count; i++)
        status = prepare(change, i, &next[i], error);
    change->is_made = status == CATENC_OK;
    for (size_t i = 0; i < count; i++) {
        vocabulary_tally *tallied = &tally->vocabularies[i];
        settle_cells(&tallied->sums, next[i].sums, change->is_made);
        settle_cells(&tallied->row_counts, next[i].row_counts, change->is_made);
        if (change->is_made && next[i].sightings)
            tallied->sightings = next[i].sightings;
        else
            ce_release(next[i].sightings);
    }
    ce_release(next);
    if (change->is_made)
        tally->is_weighted = change->is_weighted;
    return status;
}

void ce_change_end(tally_change *change) {
    catenc_tally *tally = change->tally;
    if (change->old_sizes && !change->is_made) {
        for (size_t i = 0; i < tally->plan->vocabulary_count; i++) {
            ce_dictionary_truncate(tally->dictionaries[i], change->old_sizes[i]);
            ce_release(tally->vocabularies[i].waiting.pairs);
            tally->vocabularies[i].waiting = (pair_list){0};
        }
        tally->labels = change->old_labels;
        tally->folds = change->old_folds;
        ce_dictionary_truncate(tally->labels.classes, change->old_class_count);
        ce_dictionary_truncate(tally->folds.names, change->old_fold_names);
    }
    ce_release(change->old_sizes);
}
