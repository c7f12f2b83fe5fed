/* Ids by plain indexing, for columns of small numbers: indices into levels, and dense integers.
 *
 * A table says what the dictionary would. While keys are being added it may also hold NO_ID, which
 * says only "ask the dictionary". Threads only read it. */
#ifndef CATENC_DICTIONARY_CODES_H
#define CATENC_DICTIONARY_CODES_H

#include "dictionary/dictionary.h"

/* For levels, each set of them has its ids at its `start`, and then the missing key's. For
 * integers, `span` of them from `lowest` have theirs, and then comes that of all the others. */
typedef struct {
    uint32_t *ids; /* owned; NULL where there is no table */
    int64_t lowest;
    size_t span; /* the place of the last entry, in either case */
    uint32_t null_id;
} code_table;

/* The entries that a column's levels take, less one. */
static inline size_t levels_span(const column *source) {
    const column *last = &column_chunks(source)[column_chunk_count(source) - 1];
    return last->levels->start + last->levels->rows;
}

/* Makes a table of `span` + 1 entries, all `id`, which is also the null's. */
catenc_status ce_codes_start(code_table *table, size_t span, uint32_t id, catenc_error *error);

/* Makes the table of an integer column, if so many `rows` repay it, and otherwise leaves none. An
 * integer that the dictionary lacks gets `absent_id`. With NO_ID, there is room for more keys. */
catenc_status ce_codes_of_integers(code_table *table, const column *source, const dictionary *index,
                                   size_t rows, uint32_t absent_id, catenc_error *error);

void ce_codes_gather(const code_table *table, column_run run, uint32_t *ids);

/* For levels: each row's place in the table, and `span` + 1 for a null. */
void ce_codes_places(const code_table *table, column_run run, uint32_t *places);

/* Notes the ids of up to KEY_BLOCK rows, which like `ids` count from row `first`. An integer that
 * the table has no place for ends the table. */
void ce_codes_learn(code_table *table, const column *source, size_t first, const miss *misses,
                    size_t count, const uint32_t *ids);

#endif
