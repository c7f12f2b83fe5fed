#include "tally/savepoint.h"

#include "base/platform.h"
#include "tally/unit_pairs.h"

static catenc_status fill(struct savepoint *point, const catenc_tally *tally, catenc_error *error) {
    *point = (struct savepoint){.tally = *tally,
                                .class_count = tally->labels.classes->size,
                                .fold_names = tally->folds.names->size};
    ALLOCATE(point->vocabularies, tally->plan->vocabulary_count, error);
    ALLOCATE(point->accumulators, tally->accumulator_count, error);
    for (size_t i = 0; i < tally->plan->vocabulary_count; i++)
        point->vocabularies[i] =
            (old_vocabulary){tally->dictionaries[i]->size, tally->vocabularies[i]};
    for (size_t i = 0; i < tally->accumulator_count; i++) {
        const accumulator *own = &tally->accumulators[i];
        point->accumulators[i] =
            (old_array){.was = *own, .stride = category_width(own->kept.shape) * sizeof(double)};
    }
    return tally->lone.halves ? catenc_tally_copy(tally->lone.halves, &point->halves, error)
                              : CATENC_OK;
}

catenc_status ce_savepoint_set(catenc_tally *tally, catenc_error *error) {
    TRY(ce_refuse_in_savepoint(tally, error));
    TRY(ce_enter_pairs(tally, error));
    ALLOCATE(tally->savepoint, 1, error);
    const catenc_status status = fill(tally->savepoint, tally, error);
    if (status != CATENC_OK)
        ce_savepoint_drop(tally);
    return status;
}

/* Newest first, so that an id's oldest bytes are the ones that stay. */
static void write_back(const old_array *old, char *array) {
    for (size_t i = old->count; i-- > 0;) {
        const char *entry = old->entries + i * (sizeof(uint32_t) + old->stride);
        uint32_t id;
        memcpy(&id, entry, sizeof id);
        memcpy(array + id * old->stride, entry + sizeof id, old->stride);
    }
}

catenc_status ce_savepoint_note(catenc_tally *tally, size_t index, const uint32_t *ids, size_t rows,
                                bool is_replaced, catenc_error *error) {
    old_array *old = tally->savepoint ? &tally->savepoint->accumulators[index] : NULL;
    if (!old || old->whole ||
        (!is_replaced && (old->stride == 0 || accumulator_is_list(&old->was))))
        return CATENC_OK;
    const void *array = tally->accumulators[index].kept.values;
    const size_t size = old->was.size;
    /* From a quarter of the ids on, one copy of all is the cheaper. */
    if (is_replaced || !ids || old->count + rows >= size / 4) {
        old->whole = ce_duplicate(array, size, old->stride);
        if (!old->whole)
            return FAIL_MEMORY(error);
        write_back(old, old->whole);
        return CATENC_OK;
    }
    const size_t length = sizeof *ids + old->stride;
    RESERVE(old->entries, (old->count + rows) * length, error);
    for (size_t row = 0; row < rows; row++) {
        if (ids[row] >= size)
            continue;
        char *entry = old->entries + old->count++ * length;
        memcpy(entry, &ids[row], sizeof *ids);
        memcpy(entry + sizeof *ids, (const char *)array + ids[row] * old->stride, old->stride);
    }
    return CATENC_OK;
}

/* Its spare room is zeros again, as the next addition expects. */
static void restore_accumulator(old_array *old, accumulator *own) {
    char *array = (char *)own->kept.values;
    if (old->whole) {
        old->was.kept.values = (double *)(void *)old->whole;
        old->whole = array;
    } else {
        write_back(old, array);
        memset(array + old->was.size * old->stride, 0, (own->size - old->was.size) * old->stride);
        old->was.kept.values = own->kept.values;
    }
    *own = old->was;
}

static void restore_vocabulary(catenc_tally *tally, size_t index) {
    const old_vocabulary *old = &tally->savepoint->vocabularies[index];
    ce_release(tally->vocabularies[index].waiting.pairs);
    tally->vocabularies[index] = old->tallied;
    ce_dictionary_truncate(tally->dictionaries[index], old->size);
}

static catenc_status own_if_grown(dictionary **keys, uint32_t old_size, catenc_error *error) {
    return (*keys)->size > old_size ? ce_dictionary_own(keys, error) : CATENC_OK;
}

static catenc_status restore(catenc_tally *tally, struct savepoint *point, catenc_error *error) {
    TRY(own_if_grown(&tally->labels.classes, point->class_count, error));
    TRY(own_if_grown(&tally->folds.names, point->fold_names, error));
    for (size_t i = 0; i < tally->plan->vocabulary_count; i++)
        TRY(own_if_grown(&tally->dictionaries[i], point->vocabularies[i].size, error));
    /* Nothing can fail from here on. */
    for (size_t i = 0; i < tally->plan->vocabulary_count; i++)
        restore_vocabulary(tally, i);
    for (size_t i = 0; i < tally->accumulator_count; i++)
        restore_accumulator(&point->accumulators[i], &tally->accumulators[i]);
    ce_dictionary_truncate(tally->labels.classes, point->class_count);
    ce_dictionary_truncate(tally->folds.names, point->fold_names);
    point->tally.labels.classes = tally->labels.classes;
    point->tally.folds.names = tally->folds.names;
    point->tally.lone.halves = point->halves;
    point->tally.identity = ce_random_seed() | 1; /* ids that were given out may now be reused */
    point->halves = tally->lone.halves;
    *tally = point->tally;
    return CATENC_OK;
}

catenc_status ce_savepoint_restore(catenc_tally *tally, catenc_error *error) {
    const catenc_status status =
        tally->savepoint ? restore(tally, tally->savepoint, error) : CATENC_OK;
    ce_savepoint_drop(tally);
    return status;
}
