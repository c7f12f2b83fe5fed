#include "tally/savepoint.h"

#include "tally/change.h"
#include "tally/pairs.h"

/* What an array that is indexed by id used to hold: either `whole`, or the entries. */
typedef struct {
    size_t stride; /* in bytes; 0 if there was no array */
    char *whole;
    char *entries; /* oldest first: an id, and then its bytes */
    size_t count;
} old_array;

typedef struct {
    uint32_t size;
    vocabulary_tally tallied; /* for its numbers: the pointers may be stale */
    fold_spread *present_spreads;
    old_array sums, row_counts, sightings;
} old_vocabulary;

struct savepoint {
    catenc_tally tally; /* likewise */
    uint32_t class_count;
    uint32_t fold_names;
    catenc_tally *halves; /* a copy, since few tallies have them */
    old_vocabulary *vocabularies;
};

static size_t stride_of(const cells *sums) {
    return sums->values ? category_width(sums->shape) * sizeof(double) : 0;
}

static catenc_status fill(struct savepoint *point, const catenc_tally *tally, catenc_error *error) {
    *point = (struct savepoint){.tally = *tally,
                                .class_count = tally->labels.classes->size,
                                .fold_names = tally->folds.names->size};
    ALLOCATE(point->vocabularies, tally->plan->vocabulary_count, error);
    for (size_t i = 0; i < tally->plan->vocabulary_count; i++) {
        const vocabulary_tally *tallied = &tally->vocabularies[i];
        old_vocabulary *old = &point->vocabularies[i];
        *old = (old_vocabulary){.size = tally->dictionaries[i]->size,
                                .tallied = *tallied,
                                .sums.stride = stride_of(&tallied->sums),
                                .row_counts.stride = stride_of(&tallied->row_counts),
                                .sightings.stride = tallied->sightings != NULL};
        if (!tallied->present_spreads)
            continue;
        ALLOCATE(old->present_spreads, MAX_FOLDS, error);
        memcpy(old->present_spreads, tallied->present_spreads, sizeof tally->spreads);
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

static catenc_status keep(old_array *old, const void *array, uint32_t size, const uint32_t *ids,
                          size_t rows, bool is_reshaped, catenc_error *error) {
    if (old->whole || old->stride == 0)
        return CATENC_OK;
    if (is_reshaped || old->count + rows >= size / 4) {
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

catenc_status ce_savepoint_note(catenc_tally *tally, uint32_t *const *ids, size_t rows,
                                bool is_weighted, catenc_error *error) {
    for (size_t i = 0; tally->savepoint && i < tally->plan->served_vocabulary_count; i++) {
        const vocabulary_tally *now = &tally->vocabularies[i];
        old_vocabulary *old = &tally->savepoint->vocabularies[i];
        const cell_shape shape = ce_tally_shape(tally, i, is_weighted);
        const bool refolds = shape.folds != now->sums.shape.folds;
        TRY(keep(&old->sums, now->sums.values, old->size, ids[i], rows,
                 refolds || shape.width != now->sums.shape.width, error));
        TRY(keep(&old->row_counts, now->row_counts.values, old->size, ids[i], rows, refolds,
                 error));
        TRY(keep(&old->sightings, now->sightings, old->size, ids[i], rows, false, error));
    }
    return CATENC_OK;
}

static void clear_array(const old_array *old) {
    ce_release(old->whole);
    ce_release(old->entries);
}

void ce_savepoint_drop(catenc_tally *tally) {
    struct savepoint *point = tally->savepoint;
    if (!point)
        return;
    for (size_t i = 0; point->vocabularies && i < tally->plan->vocabulary_count; i++) {
        clear_array(&point->vocabularies[i].sums);
        clear_array(&point->vocabularies[i].row_counts);
        clear_array(&point->vocabularies[i].sightings);
        ce_release(point->vocabularies[i].present_spreads);
    }
    catenc_tally_free(point->halves);
    ce_release(point->vocabularies);
    ce_release(point);
    tally->savepoint = NULL;
}

/* Returns the array as it was. Its spare room is zeros again, as the next addition expects. */
static void *restored(old_array *old, char *array, size_t old_size, size_t size) {
    if (old->whole || old->stride == 0) {
        char *whole = old->whole;
        old->whole = array;
        return whole;
    }
    write_back(old, array);
    memset(array + old_size * old->stride, 0, (size - old_size) * old->stride);
    return array;
}

static void restore_vocabulary(catenc_tally *tally, size_t index) {
    old_vocabulary *old = &tally->savepoint->vocabularies[index];
    vocabulary_tally *now = &tally->vocabularies[index];
    vocabulary_tally then = old->tallied;
    const size_t size =
        index < tally->plan->served_vocabulary_count ? tally->dictionaries[index]->size : old->size;
    then.sums.values = restored(&old->sums, (char *)now->sums.values, old->size, size);
    then.row_counts.values =
        restored(&old->row_counts, (char *)now->row_counts.values, old->size, size);
    then.sightings = restored(&old->sightings, (char *)now->sightings, old->size, size);
    if (then.present_spreads)
        memcpy(then.present_spreads, old->present_spreads, sizeof tally->spreads);
    ce_release(now->waiting.pairs);
    *now = then;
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
    for (size_t i = 0; i < tally->plan->vocabulary_count; i++)
        restore_vocabulary(tally, i);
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
