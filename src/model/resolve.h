/* From a batch's columns to a model's ids, a tile of rows at a time.
 *
 * Lists are filled in order, so a cross finds its parts' ids ready. No list of a vocabulary
 * holds NO_ID: a key that the model lacks gets one of the two ids past its end
 * (dictionary/lookup.h). */
#ifndef CATENC_MODEL_RESOLVE_H
#define CATENC_MODEL_RESOLVE_H

#include "model/encoder.h"
#include "terms/binding.h"

/* Read-only once bound, so threads share it. */
typedef struct {
    const catenc_model *model;
    const catenc_batch *batch;
    bound_terms terms;
    lookup *searches;      /* by list; a hash of members has only its table of codes */
    const size_t **starts; /* by list: NULL, or where each row's members start */
} resolver;

/* Finds the model's columns in the batch, but for those whose ids are `remembered`, which may be
 * NULL. Clear the resolver whatever the outcome. */
catenc_status ce_resolver_bind(resolver *bound, const catenc_model *model,
                               const catenc_batch *batch, const batch_ids *remembered, int threads,
                               catenc_error *error);
/* Spares the rows some work, where they are to be looked up. */
catenc_status ce_resolver_prepare(resolver *bound, int threads, catenc_error *error);
void ce_resolver_clear(resolver *bound);

typedef struct {
    const strand *strand; /* only its lists are filled */
    size_t first;
    size_t count;
    uint32_t **ids; /* by list, from row `first`, or its first member, on */
} tile;

/* The keys that a list has for some rows: the rows themselves, or their members. */
typedef struct {
    size_t first;
    size_t count;
} key_span;

static inline key_span tile_keys(const resolver *bound, const tile *rows, size_t list) {
    const size_t *starts = bound->starts[list];
    if (!starts)
        return (key_span){rows->first, rows->count};
    return (key_span){starts[rows->first], starts[rows->first + rows->count] - starts[rows->first]};
}

/* Points the tile's lists from `first_list` on into `*room`, which grows to hold them. */
catenc_status ce_tile_make_room(const resolver *bound, const tile *rows, size_t first_list,
                                uint32_t **room, catenc_error *error);

/* Fills the lists from `first_list` on. `caches` is NULL, or has the thread's own for each list. */
catenc_status ce_resolve(const resolver *bound, const tile *rows, size_t first_list,
                         spelling_cache *caches, catenc_error *error);

/* For new rows: counts the unseen and missing ones, and fails where a rule says so. */
catenc_status ce_review(const resolver *bound, const tile *rows, list_counters *counters,
                        catenc_error *error);

/* Whether the key of the tile's row, or any part of it, is missing. */
static inline bool tile_is_missing(const catenc_model *model, const tile *rows, size_t index,
                                   size_t row) {
    return place_is_missing(model->plan, model->dictionaries, rows->ids, index, row);
}

#endif
