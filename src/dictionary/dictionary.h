/* Keys to dense ids, in order of first appearance: an open-addressed table with linear probing.
 *
 * - The ids are 0 to size - 1, and `entries[id]` is a copy of that key's slot.
 * - The slots are a power of two, and never hold more than size_limit, so every probe ends.
 * - The arena holds a copy of each long key, in order of id.
 * - Any number of threads may find keys while nobody adds. Only a sole owner may add or forget. */
#ifndef CATENC_DICTIONARY_DICTIONARY_H
#define CATENC_DICTIONARY_DICTIONARY_H

#include <stdatomic.h>

#include "dictionary/slot_hash.h"
#include "keys/column.h"

#define NO_ID UINT32_MAX

/* A short key lies in its slot, so that finding it touches one cache line. For a long key, `word`
 * holds its place in the arena and its length, and `tail` 31 bits of its hash. */
typedef struct {
    uint64_t word;
    uint32_t tail;    /* 0 in an empty slot */
    uint32_t next_id; /* the id plus one, so that an empty slot reads as NO_ID */
} slot;

/* The low bits of a long key's `word`, which hold its length. */
enum { LENGTH_BITS = 24 };
_Static_assert(MAX_KEY_BYTES < 1 << LENGTH_BITS, "a slot holds any key's length");
/* The longest text that the vector kernels take. */
enum { VECTOR_TEXT = 256 };

/* Arrays with an element for each of so many keys stay in the cache, and need no prefetch. */
enum { CACHED_KEYS = 8192 };
/* How far ahead a loop over rows asks for their elements of a larger array. */
enum { PREFETCH_ROWS = 96 };

/* The integers among the keys. Forgetting keys may leave the bounds wider than they need be. */
typedef struct {
    uint32_t count;
    int64_t lowest;
    int64_t highest;
} integer_range;

typedef struct {
    slot *slots;
    size_t mask; /* the slot count less one */
    int shift;   /* from a 32-bit hash to its slot */
    uint64_t seeds[2];
    uint64_t text_secrets[VECTOR_TEXT / 8 + 4];
    bool uses_avx2; /* fixed for its life, since it chooses the hash of long keys */
    uint32_t size;
    integer_range integers;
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

/* A key that a search did not find, and what spares adding it a second search. */
typedef struct {
    key value;      /* with its slot's tail */
    uint32_t row;   /* the caller's */
    uint32_t place; /* the key is in no slot from its own up to this one */
} miss;

/* Adds up to KEY_BLOCK keys that a search missed when the table's mask was `mask`. They may repeat,
 * or have been added since. Each one's id goes to ids[row]. */
catenc_status ce_dictionary_add_misses(dictionary *index, miss *misses, size_t count, size_t mask,
                                       uint32_t *ids, catenc_error *error);

catenc_status ce_dictionary_add(dictionary *index, key value, uint32_t *id, catenc_error *error);
/* Makes room for so many keys; growing does that for the table alone. */
catenc_status ce_dictionary_reserve(dictionary *index, size_t size, catenc_error *error);
catenc_status ce_dictionary_grow(dictionary *index, size_t size, int threads, catenc_error *error);

/* How many keys fit before the table must grow. Small tables stay nearly empty, which costs little
 * and all but rules out a second probe. In large ones, memory matters more than probes. */
static inline size_t size_limit(size_t slots) {
    return slots < 1 << 15 ? slots / 8 : slots < 1 << 20 ? slots / 2 : slots / 4 * 3;
}

/* Forgets the keys from id `size` up. Cannot fail, so it can undo a failed batch. */
void ce_dictionary_truncate(dictionary *index, uint32_t size);

/* The missing key aside. */
static inline bool holds_only_integers(const dictionary *index) {
    return index->integers.count + (index->missing_id != NO_ID) == index->size;
}

static inline uint32_t stored_length(uint64_t word) {
    return (uint32_t)word & ((1U << LENGTH_BITS) - 1);
}

/* Valid until the dictionary next changes. */
static inline key dictionary_key(const dictionary *index, uint32_t id) {
    slot entry = index->entries[id];
    if (!(entry.tail & TAIL_LONG))
        return (key){.word = entry.word, .tail = entry.tail};
    return (key){.data = index->arena + (entry.word >> LENGTH_BITS),
                 .tail = TAIL_LONG,
                 .length = stored_length(entry.word)};
}

/* For a dictionary of tuples. */
static inline uint32_t dictionary_part(const dictionary *index, uint32_t id, size_t part) {
    key tuple = dictionary_key(index, id);
    return key_is_long(tuple) ? load32(tuple.data + 4 * part) : (uint32_t)(tuple.word >> 32 * part);
}

/* ---- Finding one key, inlined for the one-row path ---- */

uint32_t ce_long_tail_avx2(const dictionary *index, const char *text, size_t length);

ALWAYS_INLINE uint32_t slot_tail(const dictionary *index, key value) {
    if (!key_is_long(value))
        return value.tail;
#ifdef __x86_64__
    if (index->uses_avx2 && value.length <= VECTOR_TEXT)
        return ce_long_tail_avx2(index, value.data, value.length);
#endif
    return long_tail(index->seeds, value.data, value.length);
}

ALWAYS_INLINE bool long_key_is_at(const char *texts, uint64_t word, key value) {
    const char *stored = texts + (word >> LENGTH_BITS);
    bool differs =
        stored_length(word) != value.length || first_steps_differ(stored, value.data, value.length);
    for (size_t done = LONG_STEP; !differs && done < value.length; done += LONG_STEP) {
        const size_t start = step_start(done, value.length);
        differs = next_steps_differ(stored + start, value.data + start);
    }
    return !differs;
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

ALWAYS_INLINE uint32_t dictionary_find(const dictionary *index, key value) {
    uint32_t tail = slot_tail(index, value);
    const size_t home = slot_hash(index->seeds, value.word, tail) >> index->shift;
    return probe_from(index, value, tail, home)->next_id - 1;
}

#endif
