/* Hashes whose values are part of the contract, and so may never change.
 *
 * Folds, buckets and the checksums of files come from them. A dictionary's own hash is another,
 * in dictionary/slot_hash.h. */
#ifndef CATENC_BASE_HASH_H
#define CATENC_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "keys and files are little-endian");

__extension__ typedef unsigned __int128 uint128;
__extension__ typedef __int128 int128;

#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

/* Loads that need no alignment. */
static inline uint64_t load64(const void *bytes) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint32_t load32(const void *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* One step of SplitMix64. */
static inline uint64_t mix64(uint64_t value) {
    value += GOLDEN_RATIO;
    value = (value ^ value >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    value = (value ^ value >> 27) * UINT64_C(0x94D049BB133111EB);
    return value ^ value >> 31;
}

/* Maps a uniform hash onto 0 to range - 1. */
static inline uint64_t scale_hash(uint64_t hash, uint64_t range) {
    return (uint64_t)((uint128)hash * range >> 64);
}

/* MurmurHash3 x86_32 with seed 0, fed in pieces. Starts as {0}. */
typedef struct {
    uint32_t state;
    uint32_t pending; /* the length % 4 bytes that do not yet fill a block */
    uint32_t length;
} murmur;

void ce_murmur_add(murmur *hash, const char *data, size_t length);
int32_t ce_murmur_finish(const murmur *hash);

/* CRC-32 as zlib computes it. */
uint32_t ce_crc32(const void *data, size_t length);

#endif
