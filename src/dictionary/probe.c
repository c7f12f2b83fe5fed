#include "dictionary/probe.h"

#include <assert.h>

/* An arena of up to so many bytes needs no prefetch. */
enum { CACHED_TEXT = 256 * 1024 };

/* In this and the comparison, a vector kernel takes the keys until it meets one that it cannot. */
static void hash_long_keys(const dictionary *index, key *keys, const row_list *longs) {
    for (size_t i = 0; i < longs->count; i++) {
#ifdef __x86_64__
        if (index->uses_avx2 && (i += ce_hash_long_keys_avx2(index, keys, longs->rows + i,
                                                             longs->count - i)) == longs->count)
            break;
#endif
        key *own = &keys[longs->rows[i]];
        own->tail = long_tail(index->seeds, own->data, own->length);
    }
}

/* A long key is matched by its hash alone here, and by its text later. */
ALWAYS_INLINE bool slot_differs(const slot *here, const key *wanted) {
    const uint64_t if_short = (uint64_t)key_is_long(*wanted) - 1;
    return (((here->word ^ wanted->word) & if_short) | (here->tail ^ wanted->tail)) != 0;
}

/* The portable twin of ce_probe_homes_avx2, from a multiple of eight on. */
static void probe_homes(const dictionary *index, const key *keys, size_t first, size_t end,
                        uint32_t *places, uint32_t *ids, first_look *look) {
    const uint64_t seeds[2] = {index->seeds[0], index->seeds[1]};
    const slot *slots = index->slots;
    const int shift = index->shift;
    for (size_t row = first; row < end; row++) {
        const uint32_t if_long = -(uint32_t)key_is_long(keys[row]);
        const uint32_t hash = (short_hash(seeds, keys[row].word, keys[row].tail) & ~if_long) |
                              (keys[row].tail << 1 & if_long);
        places[row] = hash >> shift;
        prefetch(&slots[hash >> shift]);
    }
    for (size_t group = first; group < end; group += 8) {
        unsigned empty = 0;
        unsigned differs = 0;
        for (size_t row = MIN(group + 8, end); row-- > group;) {
            const slot *here = &slots[places[row]];
            empty = empty << 1 | (here->tail == 0);
            differs = differs << 1 | slot_differs(here, &keys[row]);
            ids[row] = here->next_id - 1;
        }
        look->empty[group / 8] = (uint8_t)empty;
        look->taken[group / 8] = (uint8_t)(differs & ~empty);
    }
}

static size_t list_bits(const uint8_t *bits, uint32_t *rows) {
    size_t count = 0;
    for (uint32_t first = 0; first < KEY_BLOCK; first += 64)
        for (uint64_t word = load64(bits + first / 8); word; word &= word - 1)
            rows[count++] = first + (uint32_t)__builtin_ctzll(word);
    return count;
}

/* For the keys whose own slot is taken. Most are settled by a round or two, each a slot further.
 * The few that are left go one by one, since a round of so few would hide no waiting. */
static void probe_further(const dictionary *index, const key *keys, uint32_t *places, uint32_t *ids,
                          first_look *look) {
    enum { FEWEST_IN_A_ROUND = 12, SLOTS_IN_A_LINE = 4 };
    const slot *slots = index->slots;
    const uint32_t mask = (uint32_t)index->mask;
    uint32_t taken[KEY_BLOCK];
    uint32_t unsettled[KEY_BLOCK];
    const size_t count = list_bits(look->taken, taken);
    for (size_t i = 0; index->size >= CACHED_KEYS && i < count; i++)
        prefetch(&slots[(places[taken[i]] + SLOTS_IN_A_LINE - 1) & mask]);
    const uint32_t *rows = taken;
    size_t left = count;
    for (; left >= FEWEST_IN_A_ROUND || (left > 0 && rows == taken); rows = unsettled) {
        const size_t round = left;
        left = 0;
        for (size_t i = 0; i < round; i++) {
            const uint32_t row = rows[i];
            const uint32_t place = (places[row] + 1) & mask;
            const slot here = slots[place];
            const bool goes_on = slot_differs(&here, &keys[row]) & (here.tail != 0);
            prefetch(&slots[(place + (goes_on & (rows != taken)) * SLOTS_IN_A_LINE) & mask]);
            unsettled[left] = row;
            left += goes_on;
            places[row] = place;
            ids[row] = here.next_id - 1;
        }
    }
    for (const uint32_t *row = rows; row < rows + left; row++) {
        uint32_t place = places[*row];
        do
            place = (place + 1) & mask;
        while (slot_differs(&slots[place], &keys[*row]) & (slots[place].tail != 0));
        places[*row] = place;
        ids[*row] = slots[place].next_id - 1;
    }
    for (size_t i = 0; i < count; i++)
        look->empty[taken[i] / 8] |= (uint8_t)((ids[taken[i]] == NO_ID) << taken[i] % 8);
}

static void compare_long_keys(const dictionary *index, const key *keys, const row_list *longs,
                              uint32_t *places, uint32_t *ids, first_look *look) {
    const slot *slots = index->slots;
    for (size_t i = 0; index->arena_length > CACHED_TEXT && i < longs->count; i++) {
        const uint64_t word = slots[places[longs->rows[i]]].word;
        const char *stored = index->arena + (word >> LENGTH_BITS);
        const size_t last = MIN(MAX(stored_length(word), 32), 128) - 1; /* three lines at most */
        prefetch(stored);
        prefetch_past(stored, last / 2);
        prefetch_past(stored, last);
    }
    for (size_t i = 0; i < longs->count; i++) {
#ifdef __x86_64__
        if (index->uses_avx2 &&
            (i += ce_compare_long_keys_avx2(index, keys, places, longs->rows + i,
                                            longs->count - i)) == longs->count)
            break;
#endif
        const uint32_t row = longs->rows[i];
        if (ids[row] == NO_ID || long_key_is_at(index->arena, slots[places[row]].word, keys[row]))
            continue;
        /* The rare key that has another's 31 bits of hash. */
        const slot *here = probe_from(index, keys[row], keys[row].tail, places[row]);
        places[row] = (uint32_t)(here - slots);
        ids[row] = here->next_id - 1;
        look->empty[row / 8] |= (uint8_t)((here->tail == 0) << row % 8);
    }
}

void ce_dictionary_probe(const dictionary *index, key *keys, size_t count, const row_list *longs,
                         uint32_t *places, uint32_t *ids, row_list *absent) {
    assert(count <= KEY_BLOCK && longs->count <= count);
    first_look look = {0};
    size_t done = 0;
    hash_long_keys(index, keys, longs);
#ifdef __x86_64__
    if (index->uses_avx2)
        ce_probe_homes_avx2(index, keys, done = count / 8 * 8, places, ids, &look);
#endif
    probe_homes(index, keys, done, count, places, ids, &look);
    probe_further(index, keys, places, ids, &look);
    compare_long_keys(index, keys, longs, places, ids, &look);
    absent->count = list_bits(look.empty, absent->rows);
}

void ce_dictionary_find_block(const dictionary *index, const key *keys, size_t count,
                              uint32_t *ids) {
    key hashed[KEY_BLOCK];
    uint32_t places[KEY_BLOCK];
    row_list longs;
    row_list absent;
    memcpy(hashed, keys, count * sizeof *keys);
    ce_list_long_keys(keys, count, &longs);
    ce_dictionary_probe(index, hashed, count, &longs, places, ids, &absent);
}
