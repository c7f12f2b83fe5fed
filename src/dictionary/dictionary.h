/* Keys to dense ids, in order of first appearance: an open-addressed table with linear probing. */
#ifndef CATENC_DICTIONARY_DICTIONARY_H
#define CATENC_DICTIONARY_DICTIONARY_H

#include <stdatomic.h>

#include "keys/column.h"

#define NO_ID UINT32_MAX

/* A short key lies in its slot, so that finding it touches one cache line. For a long key, `word`
 * holds its place in the arena and its length, and `tail` 31 bits of its hash. */
typedef struct {
    uint64_t word;
    uint32_t tail;    /* 0 in an empty slot */
    uint32_t next_id; /* the id plus one, so that an empty slot reads as NO_ID */
} slot;

enum { LENGTH_BITS = 24 };

/* Arrays with an element for each of so many keys stay in the cache, and need no prefetch. */
enum { CACHED_KEYS = 8192 };
/* How far ahead a loop over rows asks for their elements of a larger array. */
enum { PREFETCH_ROWS = 96 };

typedef struct {
    slot *slots;
    size_t mask; /* the slot count less one */
    int shift;   /* from a 32-bit hash to its slot */
    uint64_t seeds[2];
    bool uses_avx2;
    uint32_t size;
    uint32_t uninlined; /* how many keys a quick find cannot read from text */
    bool has_integers;
    uint32_t missing_id; /* or NO_ID */
    slot *entries;       /* by id */
    char *arena;
    size_t arena_length;
    atomic_size_t owners;
} dictionary;

catenc_status ce_dictionary_create(dictionary **created, catenc_error *error);

/* A dictionary is shared by a tally and its models. An owner that is about to add keys calls
 * ce_dictionary_own first, which copies it if anyone else may be reading. */
dictionary *ce_dictionary_share(dictionary *shared);
catenc_status ce_dictionary_own(dictionary **shared, catenc_error *error);
void ce_dictionary_free(dictionary *shared);

/* Each takes up to KEY_BLOCK keys. Finding gives NO_ID for a key that is not there. */
void ce_dictionary_find_block(const dictionary *index, const key *keys, size_t count,
                              uint32_t *ids);
catenc_status ce_dictionary_add_block(dictionary *index, const key *keys, size_t count,
                                      uint32_t *ids, catenc_error *error);

/* What a search learnt about a key that it did not find, which spares adding it a second search. */
typedef struct {
    uint32_t row;   /* the caller's */
    uint32_t place; /* the key is in no slot from its own up to this one */
    uint32_t tail;  /* of its slot */
} miss;

/* Finds as ce_dictionary_find_block does, and lists the keys that are not there. Returns how many.
 */
size_t ce_dictionary_find_misses(const dictionary *index, const key *keys, size_t count,
                                 uint32_t *ids, miss *misses);
/* Adds keys that a search missed when the table's mask was `mask`; or, with NO_MASK, any keys, and
 * only the rows of `misses` are read. Key i's id goes to ids[misses[i].row]. */
enum { NO_MASK = 0 };
catenc_status ce_dictionary_add_misses(dictionary *index, const key *keys, const miss *misses,
                                       size_t count, size_t mask, uint32_t *ids,
                                       catenc_error *error);

catenc_status ce_dictionary_add(dictionary *index, key value, uint32_t *id, catenc_error *error);
/* Makes room for so many keys; growing does that for the table alone. */
catenc_status ce_dictionary_reserve(dictionary *index, size_t size, catenc_error *error);
catenc_status ce_dictionary_grow(dictionary *index, size_t size, catenc_error *error);
/* Frees the table. Afterwards the keys can only be read by id. */
void ce_dictionary_keep_only_keys(dictionary *index);

/* How many keys fit before the table must grow. Small tables stay nearly empty, which costs little
 * and all but rules out a second probe. In large ones, memory matters more than probes. */
static inline size_t size_limit(size_t slots) {
    return slots < 1 << 15 ? slots / 8 : slots < 1 << 20 ? slots / 2 : slots / 8 * 5;
}

/* Forgets the keys from id `size` up. Cannot fail, so it can undo a failed batch. */
void ce_dictionary_truncate(dictionary *index, uint32_t size);

/* Valid until the dictionary next changes. */
static inline key dictionary_key(const dictionary *index, uint32_t id) {
    slot entry = index->entries[id];
    if (!(entry.tail & TAIL_LONG))
        return (key){.word = entry.word, .tail = entry.tail};
    return (key){.data = index->arena + (entry.word >> LENGTH_BITS),
                 .tail = TAIL_LONG,
                 .length = (uint32_t)entry.word & ((1U << LENGTH_BITS) - 1)};
}

/* For a dictionary of tuples. */
static inline uint32_t dictionary_part(const dictionary *index, uint32_t id, size_t part) {
    key tuple = dictionary_key(index, id);
    return key_is_long(tuple) ? load32(tuple.data + 4 * part) : (uint32_t)(tuple.word >> 32 * part);
}

/* ---- Finding one key, inlined for the one-row path ---- */

ALWAYS_INLINE uint64_t fold_product(uint64_t a, uint64_t b) {
    uint128 product = (uint128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

#define GOLDEN_RATIO_32 UINT32_C(0x9E3779B1)

ALWAYS_INLINE uint32_t fold_halves(uint64_t pair, uint64_t seed) {
    uint64_t product = (uint64_t)(uint32_t)(pair + seed) * (uint32_t)((pair >> 32) + (seed >> 32));
    return (uint32_t)(product ^ product >> 32);
}

/* Its products are of 32 bits, which vector units have. The last one keeps runs of integers well
 * spread under every seed. */
ALWAYS_INLINE uint32_t short_hash(const uint64_t seeds[2], uint64_t word, uint32_t tail) {
    return (fold_halves(word, seeds[0]) + fold_halves(tail, seeds[1])) * GOLDEN_RATIO_32;
}

ALWAYS_INLINE bool slot_differs(const slot *here, const slot *wanted) {
    return ((here->word ^ wanted->word) | (here->tail ^ wanted->tail)) != 0;
}

/* The tail of a long key's slot. */
ALWAYS_INLINE uint32_t long_tail(const uint64_t seeds[2], const char *data, size_t length) {
    uint64_t state = seeds[1] + length * seeds[0];
    for (size_t read = 0; read + 16 < length; read += 16)
        state = fold_product(load64(data + read) ^ seeds[0], load64(data + read + 8) ^ state);
    state = fold_product(load64(data + (length > 16 ? length - 16 : 0)) ^ seeds[0],
                         load64(data + length - 8) ^ state);
    return TAIL_LONG | (uint32_t)(state * GOLDEN_RATIO >> 33);
}

/* The slot's tail for any key; and the hash, given that tail. */
ALWAYS_INLINE uint32_t slot_tail(const uint64_t seeds[2], key value) {
    return key_is_long(value) ? long_tail(seeds, value.data, value.length) : value.tail;
}

ALWAYS_INLINE uint32_t slot_hash(const uint64_t seeds[2], uint64_t word, uint32_t tail) {
    return tail & TAIL_LONG ? tail << 1 : short_hash(seeds, word, tail);
}

ALWAYS_INLINE bool long_key_is_at(const char *arena, uint64_t place, key value) {
    if ((place & ((1U << LENGTH_BITS) - 1)) != value.length)
        return false;
    const char *stored = arena + (place >> LENGTH_BITS);
    const size_t last = value.length - 8;
    const size_t before = value.length > 16 ? value.length - 16 : 0;
    uint64_t differs = (load64(stored + last) ^ load64(value.data + last)) |
                       (load64(stored + before) ^ load64(value.data + before));
    for (size_t read = 0; read < before; read += 16) {
        differs |= (load64(stored + read) ^ load64(value.data + read)) |
                   (load64(stored + read + 8) ^ load64(value.data + read + 8));
        __asm__(""
                : "+r"(differs)); /* a vector loop takes longer to set up than this does to run */
    }
    return differs == 0;
}

/* The key's slot, or the empty one where it would go, looking from slot `at` on. */
ALWAYS_INLINE slot *probe_from(const dictionary *index, key value, uint32_t tail, size_t at) {
    for (;; at = (at + 1) & index->mask) {
        slot *here = &index->slots[at];
        if (here->tail == tail &&
            (key_is_long(value) ? long_key_is_at(index->arena, here->word, value)
                                : here->word == value.word))
            return here;
        if (here->tail == 0)
            return here;
    }
}

ALWAYS_INLINE slot *probe(const dictionary *index, key value, uint32_t tail, uint32_t hash) {
    return probe_from(index, value, tail, hash >> index->shift);
}

ALWAYS_INLINE uint32_t dictionary_find(const dictionary *index, key value) {
    uint32_t tail = slot_tail(index->seeds, value);
    return probe(index, value, tail, slot_hash(index->seeds, value.word, tail))->next_id - 1;
}

#endif
