#include "model/dropout.h"

static uint64_t column_seed(const fit_plan *plan, size_t list) {
    const char *name = plan->vocabularies[list].name;
    return ce_key_frozen_hash(name_key(name), plan->options.seed);
}

/* A sum, so that the order of the features plays no part. */
static void add_key_hashes(const catenc_model *model, const tile *rows, size_t list,
                           uint64_t *hashes) {
    const dictionary *keys = model->dictionaries[list];
    const uint64_t seed = column_seed(model->plan, list);
    for (size_t row = 0; row < rows->count; row++)
        if (rows->ids[list][row] < keys->size)
            hashes[row] += ce_key_frozen_hash(dictionary_key(keys, rows->ids[list][row]), seed);
}

static void hash_rows(const catenc_model *model, const fold_reader *reader, const tile *rows,
                      const uint8_t *folds, uint64_t *hashes) {
    const fit_plan *plan = model->plan;
    const fold_source source = plan->needs_folds ? reader->source : FOLDS_NONE;
    const column *row_ids = ce_batch_role(reader->batch, CATENC_ROW_ID);
    for (size_t row = 0; row < rows->count; row++) {
        char printed[CATENC_KEY_BUFFER];
        if (source == FOLDS_SEEDED)
            hashes[row] = (uint64_t)reader->position + rows->first + row;
        else if (source == FOLDS_BY_ROW_ID)
            hashes[row] = ce_key_frozen_hash(
                ce_column_key(row_ids, rows->first + row, plan->options.exact_keys, printed), 0);
        else if (source == FOLDS_GIVEN) /* by its name, as its number follows the rows' order */
            hashes[row] = ce_key_frozen_hash(dictionary_key(reader->names, folds[row]), 0);
        else
            hashes[row] = source == FOLDS_BY_GROUP ? folds[row] : 0;
    }
    const bool are_apart = source == FOLDS_SEEDED || source == FOLDS_BY_ROW_ID;
    for (size_t list = 0; !are_apart && list < plan->served_vocabulary_count; list++)
        if (plan->vocabularies[list].part_count == 0 && !plan->vocabularies[list].has_members)
            add_key_hashes(model, rows, list, hashes);
    /* Seeded apart from the folds and the survey's sample, which hash the same positions. */
    const uint64_t seed = mix64(mix64(mix64(plan->options.seed)));
    for (size_t row = 0; row < rows->count; row++)
        hashes[row] = mix64(seed + hashes[row]);
}

/* From 0 up to 1, by the 53 bits that a double holds. */
static double uniform(uint64_t hash) {
    return (double)(hash >> 11) * 0x1p-53;
}

/* New keys come together, as a new department brings new divisions and titles. So about half of the
 * share falls in a few strange rows, which all columns have in common, and the rest anywhere. A
 * missing key is not a new one, so it stays. */
static void drop_in_column(const catenc_model *model, const tile *rows, size_t list,
                           const uint64_t *hashes, uint32_t *ids) {
    const dictionary *keys = model->dictionaries[list];
    const uint64_t seed = column_seed(model->plan, list);
    const double share = model->plan->vocabularies[list].dropout;
    const double strange = 0.75 * share;
    const double if_strange = MAX(2.0 / 3, share);
    const double if_not = (share - strange * if_strange) / (1 - strange);
    for (size_t row = 0; row < rows->count; row++) {
        const uint32_t id = rows->ids[list][row];
        const double chance = uniform(hashes[row]) < strange ? if_strange : if_not;
        const bool drops = uniform(mix64(seed + hashes[row])) < chance;
        ids[row] = drops && !id_is_missing(keys, id) ? unseen_id(keys) : id;
    }
}

static void drop_in_cross(const catenc_model *model, const tile *dropped, size_t list) {
    const vocabulary_plan *planned = &model->plan->vocabularies[list];
    const dictionary *tuples = model->dictionaries[list];
    for (const size_t *part = planned->parts; part < planned->parts + planned->part_count; part++)
        for (size_t row = 0; row < dropped->count; row++)
            if (dropped->ids[*part][row] == unseen_id(model->dictionaries[*part]))
                dropped->ids[list][row] = tile_is_missing(model, dropped, list, row)
                                              ? unseen_missing_id(tuples)
                                              : unseen_id(tuples);
}

catenc_status ce_drop_keys(const catenc_model *model, const fold_reader *reader, const tile *rows,
                           const uint8_t *folds, dropped_ids *dropped, catenc_error *error) {
    const fit_plan *plan = model->plan;
    RESERVE_UNSET(dropped->ids, model->list_count, error);
    RESERVE_UNSET(dropped->room, plan->served_vocabulary_count * rows->count, error);
    RESERVE_UNSET(dropped->row_hashes, rows->count, error);
    memcpy((void *)dropped->ids, (void *)rows->ids, model->list_count * sizeof *rows->ids);
    hash_rows(model, reader, rows, folds, dropped->row_hashes);
    const tile after = {rows->strand, rows->first, rows->count, dropped->ids};
    for (size_t list = 0; list < plan->served_vocabulary_count; list++) {
        if (plan->vocabularies[list].dropout == 0)
            continue;
        uint32_t *ids = dropped->ids[list] = dropped->room + list * rows->count;
        if (plan->vocabularies[list].part_count == 0) {
            drop_in_column(model, rows, list, dropped->row_hashes, ids);
        } else {
            memcpy(ids, rows->ids[list], rows->count * sizeof *ids);
            drop_in_cross(model, &after, list);
        }
    }
    return CATENC_OK;
}

void ce_dropped_ids_clear(dropped_ids *dropped) {
    ce_release((void *)dropped->ids);
    ce_release(dropped->room);
    ce_release(dropped->row_hashes);
}
