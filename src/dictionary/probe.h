/* Finding a block of keys in a dictionary.
 *
 * A mispredicted branch costs more than a lookup, and a cache miss ten times more. So each step is
 * a loop of its own over the block, whose misses overlap. The keys that need more work, such as
 * the long ones, are listed, and get a further loop. */
#ifndef CATENC_DICTIONARY_PROBE_H
#define CATENC_DICTIONARY_PROBE_H

#include "dictionary/dictionary.h"
#include "keys/spelling.h"

/* Writes each key's id, or NO_ID, and lists those that are absent. Each of those gets the place
 * where its search ended, and each long key gets its slot's tail: all that adding it needs. */
void ce_dictionary_probe(const dictionary *index, key *keys, size_t count, const row_list *longs,
                         uint32_t *places, uint32_t *ids, row_list *absent);

/* A bit for each key whose own slot is empty, or is taken by another key. */
typedef struct {
    uint8_t empty[KEY_BLOCK / 8];
    uint8_t taken[KEY_BLOCK / 8];
} first_look;

/* The kernel of the first probe, for a multiple of eight keys. */
void ce_probe_homes_avx2(const dictionary *index, const key *keys, size_t count, uint32_t *places,
                         uint32_t *ids, first_look *look);

/* Those for the long keys in `rows`. Each returns how many it got through: it stops at a key that
 * is longer than VECTOR_TEXT, or is not the text in its slot. */
size_t ce_hash_long_keys_avx2(const dictionary *index, key *keys, const uint32_t *rows,
                              size_t count);
size_t ce_compare_long_keys_avx2(const dictionary *index, const key *keys, const uint32_t *places,
                                 const uint32_t *rows, size_t count);

#endif
