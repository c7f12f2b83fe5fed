/* From whole columns to ids. */
#ifndef CATENC_DICTIONARY_LOOKUP_H
#define CATENC_DICTIONARY_LOOKUP_H

#include "dictionary/quick.h"

/* A key that is not in the dictionary gets one of the two ids past its end. Value tables have rows
 * for both, so that encoding is a plain gather. */
static inline uint32_t unseen_id(const dictionary *index) {
    return index->size;
}

static inline uint32_t unseen_missing_id(const dictionary *index) {
    return index->size + 1;
}

static inline bool id_is_missing(const dictionary *index, uint32_t id) {
    return (id == index->missing_id) | (id == unseen_missing_id(index));
}

enum { EXTRA_IDS = 2 };

typedef struct {
    const column *source;
    bool exact;
    int64_t first_row;   /* of the batch, for messages */
    uint32_t *level_ids; /* owned; set by ce_lookup_prepare */
} lookup;

/* Looks up a dictionary-encoded column's levels, once, if that is less work than its rows. */
catenc_status ce_lookup_prepare(lookup *search, const dictionary *index, catenc_error *error);

/* Writes the ids of rows first to first + count - 1 to ids[0], ... Safe from many threads. */
catenc_status ce_lookup_find(const lookup *search, const dictionary *index, size_t first,
                             size_t count, uint32_t *ids, catenc_error *error);

/* The same for up to KEY_BLOCK rows. `missed` gets those that are not in the dictionary: where the
 * search goes by levels, their rows alone. */
catenc_status ce_lookup_block(const lookup *search, const dictionary *index, size_t first,
                              size_t count, uint32_t *ids, miss_list *missed, catenc_error *error);

/* A row's place among `level_ids`. */
ALWAYS_INLINE size_t level_of(const column *source, size_t row, size_t width) {
    size_t level = (size_t)load_integer(source->values + (source->offset + row) * width, width,
                                        source->type == TYPE_SIGNED);
    return column_is_null(source, row) ? source->levels->rows : MIN(level, source->levels->rows);
}

/* Writes every row's id, and adds new keys in row order whatever the thread count. A row whose
 * weight is 0 adds nothing and gets NO_ID; `weights` may be NULL. */
catenc_status ce_lookup_add(lookup search, dictionary *index, const double *weights, int threads,
                            uint32_t *ids, catenc_error *error);

/* Each fails for a key past the limit. */
catenc_status ce_check_key_lengths(const lookup *search, const key *keys, size_t first,
                                   const uint32_t *picks, size_t count, catenc_error *error);
catenc_status ce_check_key_length(key value, const char *column_name, int64_t row,
                                  catenc_error *error);

#endif
