#include "dictionary/dictionary.h"

#include "base/cpu.h"

enum { FIRST_BITS = 4, CACHED_SLOTS = 1 << 15 };

/* Small tables stay nearly empty, which costs little and all but rules out a second probe. */
static size_t size_limit(size_t slots) {
    return slots < CACHED_SLOTS ? slots / 8 : slots / 2;
}

static bool is_uninlined(slot entry) {
    return (entry.tail & TAIL_LONG) || entry.tail == TAIL_INTEGER;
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
            __builtin_prefetch(&slots[homes[i]], 1);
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

catenc_status ce_dictionary_reserve(dictionary *index, size_t size, catenc_error *error) {
    size = MIN(size, (size_t)MAX_CATEGORIES);
    RESERVE(index->entries, size, error);
    if (index->slots && size <= size_limit(index->mask + 1))
        return CATENC_OK;
    int bits = FIRST_BITS;
    while (size > size_limit((size_t)1 << bits))
        bits++;
    return resize(index, bits, error);
}

catenc_status ce_dictionary_create(dictionary **created, catenc_error *error) {
    dictionary *index;
    *created = NULL;
    ALLOCATE(index, 1, error);
    /* Unknown seeds keep anyone from choosing keys that collide. No result depends on them. */
    index->seeds[0] = ce_random_seed();
    index->seeds[1] = mix64(index->seeds[0]);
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
    uint32_t hashes[KEY_BLOCK];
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
        uint32_t hash = slot_hash(seeds, keys[i].word, tail);
        __builtin_prefetch(&slots[hash >> shift]);
        block->tails[i] = tail;
        block->hashes[i] = hash;
        forms |= tail;
    }
    return forms & TAIL_LONG;
}

/* Probes in rounds, each one slot further for the keys still unsettled, so that no branch depends
 * on a key. A long key is matched by its hash alone, and its place in the arena is noted. */
ALWAYS_INLINE void probe_block(const dictionary *index, const key *keys, size_t count,
                               const block_hashes *block, uint64_t *places, uint32_t *ids) {
    const slot *slots = index->slots;
    const char *arena = index->arena;
    const size_t mask = index->mask;
    const int shift = index->shift;
    uint32_t unsettled[KEY_BLOCK];
#define PROBE(i, step)                                                                             \
    do {                                                                                           \
        slot here = slots[((block->hashes[i] >> shift) + (step)) & mask];                          \
        bool same_word = (here.word == keys[i].word) | (places && key_is_long(keys[i]));           \
        bool found = (here.tail == block->tails[i]) & same_word;                                   \
        if (places)                                                                                \
            places[i] = here.word;                                                                 \
        ids[i] = here.next_id - 1;                                                                 \
        unsettled[left] = (uint32_t)(i);                                                           \
        left += !found & (here.tail != 0);                                                         \
    } while (0)
    size_t left = 0;
    for (size_t i = 0; i < count; i++)
        PROBE(i, 0);
    for (size_t step = 1; left > 0; step++) {
        size_t round = left;
        left = 0;
        for (size_t j = 0; j < round; j++) {
            size_t i = unsettled[j];
            PROBE(i, step);
        }
    }
#undef PROBE
    for (size_t i = 0; places && arena && i < count; i++) {
        const char *stored = arena + (key_is_long(keys[i]) ? places[i] >> LENGTH_BITS : 0);
        __builtin_prefetch(stored);
        __builtin_prefetch(stored + MIN(keys[i].length, 64));
    }
}

void ce_dictionary_find_block(const dictionary *index, const key *keys, size_t count,
                              uint32_t *ids) {
    block_hashes block;
    if (!hash_block(index, keys, count, &block)) {
        probe_block(index, keys, count, &block, NULL, ids);
        return;
    }
    uint64_t places[KEY_BLOCK];
    probe_block(index, keys, count, &block, places, ids);
    for (size_t i = 0; i < count; i++)
        if (key_is_long(keys[i]) && ids[i] != NO_ID &&
            !long_key_is_at(index->arena, places[i], keys[i]))
            ids[i] = probe(index, keys[i], block.tails[i], block.hashes[i])->next_id - 1;
}

ALWAYS_INLINE catenc_status fill_slot(dictionary *index, slot *empty, key value, uint32_t tail,
                                      catenc_error *error) {
    if (index->size == MAX_CATEGORIES)
        return FAIL(error, CATENC_PAST_LIMIT,
                    "a column has more categories than the limit of %d; use hash", MAX_CATEGORIES);
    uint64_t word = value.word;
    if (key_is_long(value)) {
        RESERVE(index->arena, index->arena_length + value.length, error);
        memcpy(index->arena + index->arena_length, value.data, value.length);
        word = (uint64_t)index->arena_length << LENGTH_BITS | value.length;
        index->arena_length += value.length;
    } else if (key_is_missing(value)) {
        index->missing_id = index->size;
    }
    slot entry = {word, tail, index->size + 1};
    index->uninlined += is_uninlined(entry);
    *empty = entry;
    index->entries[index->size++] = entry;
    return CATENC_OK;
}

catenc_status ce_dictionary_add_block(dictionary *index, const key *keys, size_t count,
                                      uint32_t *ids, catenc_error *error) {
    TRY(ce_dictionary_reserve(index, index->size + count, error));
    block_hashes block;
    hash_block(index, keys, count, &block);
    for (size_t i = 0; i < count; i++) {
        slot *here = probe(index, keys[i], block.tails[i], block.hashes[i]);
        if (here->tail == 0)
            TRY(fill_slot(index, here, keys[i], block.tails[i], error));
        ids[i] = here->next_id - 1;
    }
    return CATENC_OK;
}

catenc_status ce_dictionary_add(dictionary *index, key value, uint32_t *id, catenc_error *error) {
    return ce_dictionary_add_block(index, &value, 1, id, error);
}

/* Finding first spares most keys the branches of adding. */
catenc_status ce_dictionary_merge(dictionary *index, const dictionary *other, uint32_t *ids,
                                  catenc_error *error) {
    for (uint32_t first = 0; first < other->size; first += KEY_BLOCK, ids += KEY_BLOCK) {
        const uint32_t count = MIN(KEY_BLOCK, other->size - first);
        key keys[KEY_BLOCK];
        uint32_t places[KEY_BLOCK];
        uint32_t added[KEY_BLOCK];
        for (uint32_t i = 0; i < count; i++)
            keys[i] = dictionary_key(other, first + i);
        ce_dictionary_find_block(index, keys, count, ids);
        size_t missed = 0;
        for (uint32_t i = 0; i < count; i++) {
            keys[missed] = keys[i];
            places[missed] = i;
            missed += ids[i] == NO_ID;
        }
        TRY(ce_dictionary_add_block(index, keys, missed, added, error));
        for (size_t i = 0; i < missed; i++)
            ids[places[i]] = added[i];
    }
    return CATENC_OK;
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
