/* What a key may stand for when a dictionary lacks it.
 *
 * It is asked only after a miss, so it never changes the id of a key that is there. The answer
 * depends on the key and the dictionary alone, and not on the column's type or on other rows. */
#ifndef CATENC_DICTIONARY_SECOND_CHANCE_H
#define CATENC_DICTIONARY_SECOND_CHANCE_H

#include "dictionary/dictionary.h"

/* A frame that passes through an array or a list of records has its types widened: float32 1.6
 * comes back as 1.600000023841858, and true as 1. Either side may be the widened one. */
typedef enum { TWINS_NONE, TWINS_BOOLEANS, TWINS_FLOATS } twin_kind;

typedef struct {
    const dictionary *missing_keys; /* those of the option missing=, or NULL */
    twin_kind twins;                /* only for a dictionary that no longer grows */
} second_chance;

/* Which twins a column's keys can have, judged by the first few. */
twin_kind ce_twins_of(const dictionary *index);

static inline bool has_second_chance(second_chance chance) {
    return chance.missing_keys || chance.twins != TWINS_NONE;
}

static inline bool stands_for_missing(const dictionary *missing_keys, key value) {
    return missing_keys && dictionary_find(missing_keys, value) != NO_ID;
}

/* The id that an absent key takes, or NO_ID. One that stands for missing becomes the missing key.
 */
uint32_t ce_second_chance(second_chance chance, const dictionary *index, key *absent);

#endif
