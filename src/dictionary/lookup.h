/* From whole columns to ids.
 *
 * A row's id comes from the first of these that knows it:
 *   1. a table of codes, for levels and dense integers (codes.h);
 *   2. its spelling (keys/spelling.h), in the dictionary itself or in the thread's cache;
 *   3. the key rule, then the dictionary, and then a second chance (second_chance.h).
 * All three give the same id, so which one is used changes only the time. */
#ifndef CATENC_DICTIONARY_LOOKUP_H
#define CATENC_DICTIONARY_LOOKUP_H

#include "dictionary/codes.h"
#include "dictionary/probe.h"
#include "dictionary/second_chance.h"

/* A key that is not in the dictionary gets one of the two ids past its end. Value tables have rows
 * for both, so that encoding is a plain gather. */
static inline uint32_t unseen_id(const dictionary *index) {
    return index->size;
}

static inline uint32_t unseen_missing_id(const dictionary *index) {
    return index->size + 1;
}

/* The id that a missing key reads as: its own if the dictionary has it. */
static inline uint32_t id_of_missing(const dictionary *index) {
    return MIN(index->missing_id, unseen_missing_id(index));
}

static inline bool id_is_missing(const dictionary *index, uint32_t id) {
    return (id == index->missing_id) | (id == unseen_missing_id(index));
}

enum { EXTRA_IDS = 2 };

typedef struct {
    const column *source;
    bool exact;
    second_chance chance;
    int64_t first_row; /* of the batch, for messages */
    bool adds;         /* whether absent keys are about to be added */
    code_table codes;  /* set by ce_lookup_prepare; release its ids */
} lookup;

/* The ids of spellings that the key rule changes, such as padded text and dates. It belongs to one
 * thread and one column, so a model stays read-only, and it stops growing at a fixed size. Starts
 * as {0}. */
typedef struct {
    dictionary *spellings;
    uint32_t *ids; /* by a spelling's own id */
    /* Lately, how many rows of a block went on to the rule from the dictionary, and from here. */
    uint32_t dictionary_misses;
    uint32_t own_misses;
} spelling_cache;

void ce_spelling_cache_clear(spelling_cache *cache);

/* Makes the table of codes, where that is less work than the rows. */
catenc_status ce_lookup_prepare(lookup *search, const dictionary *index, int threads,
                                catenc_error *error);

/* Writes the ids of rows first to first + count - 1 to ids[0], ... Safe from many threads, each
 * with its own cache. `cache` may be NULL. */
catenc_status ce_lookup_find(const lookup *search, const dictionary *index, spelling_cache *cache,
                             size_t first, size_t count, uint32_t *ids, catenc_error *error);

/* Writes every row's id, and adds new keys in row order whatever the thread count. A row whose
 * weight is 0 adds nothing and gets NO_ID; `weights` may be NULL. */
catenc_status ce_lookup_add(lookup search, dictionary *index, const double *weights, int threads,
                            uint32_t *ids, catenc_error *error);

/* Its first step for many levels: adds those that rows use, and fills in the table of codes. */
catenc_status ce_lookup_add_levels(lookup *search, dictionary *index, const double *weights,
                                   int threads, catenc_error *error);

/* What is left to do about a block: its rows whose keys are absent, or whose codes the table lacks.
 * By row, each has its canonical key and its place, as ce_dictionary_probe leaves them. */
typedef struct {
    row_list rows;
    key_block room;
    uint32_t places[KEY_BLOCK];
} unsettled_rows;

/* The step under both of the above, for up to KEY_BLOCK rows of one chunk from row `first`. */
catenc_status ce_lookup_block(const lookup *search, const dictionary *index, spelling_cache *cache,
                              size_t first, column_run run, uint32_t *ids, unsettled_rows *left,
                              catenc_error *error);

/* Each fails for a key past the limit. */
catenc_status ce_check_key_lengths(const lookup *search, const key *keys, size_t first,
                                   const uint32_t *picks, size_t count, catenc_error *error);
catenc_status ce_check_key_length(key value, const char *column_name, int64_t row,
                                  catenc_error *error);

#endif
