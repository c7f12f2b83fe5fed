/* The hash that places a key in a dictionary, and the comparison of long keys.
 *
 * Every product has a secret seed in both factors, so keys cannot be chosen to collide. No result
 * depends on the hash, and it may change with any version. */
#ifndef CATENC_DICTIONARY_SLOT_HASH_H
#define CATENC_DICTIONARY_SLOT_HASH_H

#include "keys/key.h"

/* A prime near 2^32 over the golden ratio. Its products carry low bits to the high ones, which
 * choose the slot. */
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

/* Long text is read in steps of four words. A read that would pass the text's end is moved back to
 * end there, and overlaps the one before. So no step branches on the length, needs a mask, or
 * touches a byte outside the text. The first step moves each word, as the text may be shorter than
 * a step; it is at least 12 bytes. The later ones move whole. */
enum { LONG_STEP = 32 };

ALWAYS_INLINE uint64_t first_step_word(const char *data, size_t length, size_t word) {
    return load64(data + (word == 0 ? 0 : MIN(8 * word, length - 8)));
}

ALWAYS_INLINE size_t step_start(size_t done, size_t length) {
    return MIN(done, length - LONG_STEP);
}

ALWAYS_INLINE uint64_t fold_product(uint64_t a, uint64_t b) {
    uint128 product = (uint128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

ALWAYS_INLINE uint64_t hash_step(const uint64_t seeds[2], uint64_t state, const uint64_t words[4]) {
    return fold_product(words[0] ^ seeds[0], words[1] ^ state) +
           fold_product(words[2] ^ seeds[1], words[3] ^ state);
}

ALWAYS_INLINE uint64_t hash_first_step(const uint64_t seeds[2], const char *data, size_t length) {
    const uint64_t words[] = {first_step_word(data, length, 0), first_step_word(data, length, 1),
                              first_step_word(data, length, 2), first_step_word(data, length, 3)};
    return hash_step(seeds, seeds[1] + length * (seeds[0] | 1), words);
}

ALWAYS_INLINE uint64_t hash_next_step(const uint64_t seeds[2], uint64_t state, const char *step) {
    const uint64_t words[] = {load64(step), load64(step + 8), load64(step + 16), load64(step + 24)};
    return hash_step(seeds, state, words);
}

ALWAYS_INLINE uint32_t tail_of_hash(uint64_t state) {
    return TAIL_LONG | (uint32_t)(state * GOLDEN_RATIO >> 33);
}

ALWAYS_INLINE uint32_t long_tail(const uint64_t seeds[2], const char *data, size_t length) {
    uint64_t state = hash_first_step(seeds, data, length);
    for (size_t done = LONG_STEP; done < length; done += LONG_STEP)
        state = hash_next_step(seeds, state, data + step_start(done, length));
    return tail_of_hash(state);
}

/* Of a key whose `tail` is its slot's. A long key's tail is 31 bits of its hash, so a table
 * grows without reading any text. */
ALWAYS_INLINE uint32_t slot_hash(const uint64_t seeds[2], uint64_t word, uint32_t tail) {
    return tail & TAIL_LONG ? tail << 1 : short_hash(seeds, word, tail);
}

ALWAYS_INLINE bool first_steps_differ(const char *one, const char *other, size_t length) {
    uint64_t gaps = 0;
    for (size_t word = 0; word < 4; word++)
        gaps |= first_step_word(one, length, word) ^ first_step_word(other, length, word);
    return gaps != 0;
}

ALWAYS_INLINE bool next_steps_differ(const char *one, const char *other) {
    uint64_t gaps = 0;
    for (size_t at = 0; at < LONG_STEP; at += 8)
        gaps |= load64(one + at) ^ load64(other + at);
    return gaps != 0;
}

/* Copies by the same steps, which beats a call for the usual lengths. */
ALWAYS_INLINE void copy_long_text(char *into, const char *from, size_t length) {
    for (size_t word = 0; word < 4; word++) {
        const size_t at = MIN(8 * word, length - 8);
        memcpy(into + at, from + at, 8);
    }
    for (size_t done = LONG_STEP; done < length; done += LONG_STEP)
        memcpy(into + step_start(done, length), from + step_start(done, length), LONG_STEP);
}

#endif
