#include "dictionary/dictionary.h"

#include "base/cpu.h"

enum { FIRST_BITS = 4 };

static bool is_uninlined(slot entry) {
    return (entry.tail >= TAIL_LONG) | ((entry.tail == TAIL_INTEGER) & (entry.word > 99999999));
}

static size_t home(const dictionary *index, slot entry) {
    return slot_hash(index->seeds, entry.word, entry.tail) >> index->shift;
}

/* Keys go back in order of id, so the earliest, which tend to be the commonest, get their own
 * slots. */
static catenc_status resize(dictionary *index, int bits, catenc_error *error) {
    slot *slots;
    const size_t mask = ((size_t)1 << bits) - 1;
    ALLOCATE(slots, mask + 1, error);
    ce_release(index->slots);
    index->slots = slots;
    index->mask = mask;
    index->shift = 32 - bits;
    for (size_t first = 0; first < index->size; first += KEY_BLOCK) {
        const slot *entries = index->entries + first;
        const size_t count = MIN(KEY_BLOCK, index->size - first);
        uint32_t homes[KEY_BLOCK];
        for (size_t i = 0; i < count; i++) {
            homes[i] = (uint32_t)home(index, entries[i]);
            prefetch(&slots[homes[i]]);
        }
        for (size_t i = 0; i < count; i++) {
            size_t at = homes[i];
            while (slots[at].tail)
                at = (at + 1) & mask;
            slots[at] = entries[i];
        }
    }
    return CATENC_OK;
}

catenc_status ce_dictionary_grow(dictionary *index, size_t size, catenc_error *error) {
    size = MIN(size, (size_t)MAX_CATEGORIES);
    if (index->slots && size <= size_limit(index->mask + 1))
        return CATENC_OK;
    int bits = FIRST_BITS;
    while (size > size_limit((size_t)1 << bits))
        bits++;
    return resize(index, bits, error);
}

catenc_status ce_dictionary_reserve(dictionary *index, size_t size, catenc_error *error) {
    RESERVE_UNSET(index->entries, MIN(size, (size_t)MAX_CATEGORIES), error);
    return ce_dictionary_grow(index, size, error);
}

void ce_dictionary_keep_only_keys(dictionary *index) {
    ce_release(index->slots);
    index->slots = NULL;
}

/* Asking the system for each dictionary would be most of the cost of a small batch. So it is asked
 * once, and seeds follow from that secret; none of them ever leaves the process. */
static uint64_t next_seed(void) {
    static _Atomic uint64_t secret;
    static _Atomic uint64_t drawn;
    if (secret == 0)
        secret = ce_random_seed();
    return mix64(secret + mix64(drawn++));
}

catenc_status ce_dictionary_create(dictionary **created, catenc_error *error) {
    dictionary *index;
    *created = NULL;
    ALLOCATE(index, 1, error);
    /* Unknown seeds keep anyone from choosing keys that collide. No result depends on them. */
    index->seeds[0] = next_seed();
    index->seeds[1] = next_seed();
    index->uses_avx2 = may_use_avx2();
    index->missing_id = NO_ID;
    atomic_init(&index->owners, 1);
    catenc_status status = ce_dictionary_reserve(index, 0, error);
    if (status != CATENC_OK)
        ce_dictionary_free(index);
    *created = status == CATENC_OK ? index : NULL;
    return status;
}

dictionary *ce_dictionary_share(dictionary *shared) {
    if (shared)
        shared->owners++;
    return shared;
}

void ce_dictionary_free(dictionary *shared) {
    if (!shared || --shared->owners > 0)
        return;
    ce_release(shared->slots);
    ce_release(shared->entries);
    ce_release(shared->arena);
    ce_release(shared);
}

catenc_status ce_dictionary_own(dictionary **shared, catenc_error *error) {
    dictionary *old = *shared;
    if (old->owners == 1)
        return CATENC_OK;
    dictionary *copy;
    ALLOCATE(copy, 1, error);
    *copy = (dictionary){.slots = ce_duplicate(old->slots, old->mask + 1, sizeof(slot)),
                         .mask = old->mask,
                         .shift = old->shift,
                         .seeds = {old->seeds[0], old->seeds[1]},
                         .uses_avx2 = old->uses_avx2,
                         .size = old->size,
                         .uninlined = old->uninlined,
                         .has_integers = old->has_integers,
                         .missing_id = old->missing_id,
                         .entries = ce_duplicate(old->entries, old->size, sizeof(slot)),
                         .arena = ce_duplicate(old->arena, old->arena_length, 1),
                         .arena_length = old->arena_length,
                         .owners = 1};
    if (!copy->slots || !copy->entries || !copy->arena) {
        ce_dictionary_free(copy);
        return FAIL_MEMORY(error);
    }
    ce_dictionary_free(old);
    *shared = copy;
    return CATENC_OK;
}

typedef struct {
    uint32_t tails[KEY_BLOCK];
    uint32_t places[KEY_BLOCK]; /* each key's own slot, and then the last that was looked at */
} block_hashes;

/* Hashes every key and asks for its slot, so that the cache misses of a block overlap. */
ALWAYS_INLINE bool hash_block(const dictionary *index, const key *keys, size_t count,
                              block_hashes *block) {
    const uint64_t seeds[2] = {index->seeds[0], index->seeds[1]};
    const slot *slots = index->slots;
    const int shift = index->shift;
    uint32_t forms = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t tail = slot_tail(seeds, keys[i]);
        uint32_t place = slot_hash(seeds, keys[i].word, tail) >> shift;
        prefetch(&slots[place]);
        block->tails[i] = tail;
        block->places[i] = place;
        forms |= tail;
    }
    return forms & TAIL_LONG;
}

ALWAYS_INLINE void prefetch_text(const char *arena, uint64_t place) {
    prefetch_past(arena, place >> LENGTH_BITS);
    prefetch_past(arena, (place >> LENGTH_BITS) + MIN((place - 1) & ((1U << LENGTH_BITS) - 1), 64));
}

/* Probes in rounds, each one slot further for the keys still unsettled, so that no branch depends
 * on a key. A long key is matched by its hash alone, and where it lies in the arena is noted. */
ALWAYS_INLINE void probe_block(const dictionary *index, const key *keys, size_t count,
                               block_hashes *block, uint64_t *stored, uint32_t *ids) {
    const slot *slots = index->slots;
    const char *arena = index->arena;
    const uint32_t mask = (uint32_t)index->mask;
    uint32_t unsettled[KEY_BLOCK];
#define PROBE(i)                                                                                   \
    do {                                                                                           \
        slot here = slots[block->places[i]];                                                       \
        bool same_word = (here.word == keys[i].word) | (stored && key_is_long(keys[i]));           \
        bool found = (here.tail == block->tails[i]) & same_word;                                   \
        if (stored) {                                                                              \
            stored[i] = here.word;                                                                 \
            prefetch_text(arena, (found & key_is_long(keys[i])) ? here.word : 0);                  \
        }                                                                                          \
        ids[i] = here.next_id - 1;                                                                 \
        unsettled[left] = (uint32_t)(i);                                                           \
        left += !found & (here.tail != 0);                                                         \
    } while (0)
    size_t left = 0;
    for (size_t i = 0; i < count; i++)
        PROBE(i);
    for (size_t j = 0; j < left; j++)
        prefetch(&slots[(block->places[unsettled[j]] + 2) & mask]);
    while (left > 0) {
        size_t round = left;
        left = 0;
        for (size_t j = 0; j < round; j++) {
            size_t i = unsettled[j];
            block->places[i] = (block->places[i] + 1) & mask;
            PROBE(i);
        }
    }
#undef PROBE
}

static void find_block(const dictionary *index, const key *keys, size_t count, block_hashes *block,
                       uint32_t *ids) {
    if (!hash_block(index, keys, count, block)) {
        probe_block(index, keys, count, block, NULL, ids);
        return;
    }
    uint64_t stored[KEY_BLOCK];
    probe_block(index, keys, count, block, stored, ids);
    uint32_t unproven[KEY_BLOCK];
    size_t left = 0;
    for (uint32_t i = 0; i < count; i++) {
        unproven[left] = i;
        left += key_is_long(keys[i]) & (ids[i] != NO_ID);
    }
    for (size_t j = 0; j < left; j++) {
        size_t i = unproven[j];
        if (!long_key_is_at(index->arena, stored[i], keys[i]))
            ids[i] = probe_from(index, keys[i], block->tails[i], block->places[i])->next_id - 1;
    }
}

void ce_dictionary_find_block(const dictionary *index, const key *keys, size_t count,
                              uint32_t *ids) {
    block_hashes block;
    find_block(index, keys, count, &block, ids);
}

size_t ce_dictionary_find_misses(const dictionary *index, const key *keys, size_t count,
                                 uint32_t *ids, miss *misses) {
    block_hashes block;
    find_block(index, keys, count, &block, ids);
    size_t missed = 0;
    for (uint32_t i = 0; i < count; i++) {
        misses[missed] = (miss){i, block.places[i], block.tails[i]};
        missed += ids[i] == NO_ID;
    }
    return missed;
}

/* Copies long text with overlapping moves, which beats a call for the usual lengths. */
ALWAYS_INLINE void copy_long_text(char *into, const char *from, size_t length) {
    for (size_t done = 0; done + 8 < length; done += 8) {
        memcpy(into + done, from + done, 8);
        __asm__("" : "+r"(done));
    }
    memcpy(into + length - 8, from + length - 8, 8);
}

/* Room is made first, so that the loop works on a copy of the dictionary, held in registers. */
static catenc_status insert(dictionary *shared, const key *keys, const miss *misses, size_t count,
                            uint32_t *ids, catenc_error *error) {
    size_t text_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        prefetch(&shared->slots[misses[i].place]);
        text_bytes += keys[i].length;
    }
    if (text_bytes > 0)
        RESERVE_UNSET(shared->arena, shared->arena_length + text_bytes, error);
    const dictionary index = {.slots = shared->slots, .mask = shared->mask, .arena = shared->arena};
    slot *entries = shared->entries;
    uint32_t size = shared->size;
    uint32_t uninlined = shared->uninlined;
    bool has_integers = shared->has_integers;
    size_t arena_length = shared->arena_length;
    size_t i = 0;
    for (; i < count; i++) {
        const key value = keys[i];
        slot *here = probe_from(&index, value, misses[i].tail, misses[i].place);
        if (here->tail != 0) {
            ids[misses[i].row] = here->next_id - 1;
            continue;
        }
        if (size == MAX_CATEGORIES)
            break;
        slot entry = {value.word, misses[i].tail, size + 1};
        if (key_is_long(value)) {
            prefetch_past(index.arena + arena_length, STREAM_AHEAD);
            copy_long_text(index.arena + arena_length, value.data, value.length);
            entry.word = (uint64_t)arena_length << LENGTH_BITS | value.length;
            arena_length += value.length;
        } else if (key_is_missing(value)) {
            shared->missing_id = size;
        }
        prefetch_past(entries + size, STREAM_AHEAD);
        has_integers |= entry.tail == TAIL_INTEGER;
        uninlined += is_uninlined(entry);
        /* Field by field: a copy of the whole would wait on the narrow stores before it. */
        here->word = entries[size].word = entry.word;
        uint64_t rest = entry.tail | (uint64_t)entry.next_id << 32;
        memcpy((char *)here + offsetof(slot, tail), &rest, sizeof rest);
        memcpy((char *)&entries[size] + offsetof(slot, tail), &rest, sizeof rest);
        ids[misses[i].row] = size++;
    }
    shared->size = size;
    shared->has_integers = has_integers;
    shared->uninlined = uninlined;
    shared->arena_length = arena_length;
    if (i < count)
        return FAIL(error, CATENC_PAST_LIMIT,
                    "a column has more categories than the limit of %d; use hash", MAX_CATEGORIES);
    return CATENC_OK;
}

catenc_status ce_dictionary_add_misses(dictionary *index, const key *keys, const miss *misses,
                                       size_t count, size_t mask, uint32_t *ids,
                                       catenc_error *error) {
    TRY(ce_dictionary_reserve(index, index->size + count, error));
    if (misses && mask == index->mask)
        return insert(index, keys, misses, count, ids, error);
    miss fresh[KEY_BLOCK];
    for (size_t i = 0; i < count; i++) {
        uint32_t tail = slot_tail(index->seeds, keys[i]);
        fresh[i] = (miss){misses ? misses[i].row : (uint32_t)i,
                          slot_hash(index->seeds, keys[i].word, tail) >> index->shift, tail};
    }
    return insert(index, keys, fresh, count, ids, error);
}

catenc_status ce_dictionary_add_block(dictionary *index, const key *keys, size_t count,
                                      uint32_t *ids, catenc_error *error) {
    return ce_dictionary_add_misses(index, keys, NULL, count, NO_MASK, ids, error);
}

catenc_status ce_dictionary_add(dictionary *index, key value, uint32_t *id, catenc_error *error) {
    return ce_dictionary_add_block(index, &value, 1, id, error);
}

/* Empties a slot, and moves back each later one that could no longer be reached. */
static void remove_slot(dictionary *index, size_t hole) {
    for (size_t at = (hole + 1) & index->mask; index->slots[at].tail; at = (at + 1) & index->mask) {
        size_t probes = (at - home(index, index->slots[at])) & index->mask;
        if (probes >= ((at - hole) & index->mask)) {
            index->slots[hole] = index->slots[at];
            hole = at;
        }
    }
    index->slots[hole] = (slot){0};
}

void ce_dictionary_truncate(dictionary *index, uint32_t size) {
    for (; index->size > size; index->size--) {
        slot entry = index->entries[index->size - 1];
        size_t at = home(index, entry);
        while (index->slots[at].next_id != entry.next_id)
            at = (at + 1) & index->mask;
        remove_slot(index, at);
        index->uninlined -= is_uninlined(entry);
        if (entry.tail & TAIL_LONG)
            index->arena_length = entry.word >> LENGTH_BITS;
        if (entry.tail == TAIL_MISSING)
            index->missing_id = NO_ID;
    }
}
