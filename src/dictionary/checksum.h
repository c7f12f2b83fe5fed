/* A checksum of rows' ids that does not depend on their order: the sum, modulo 2^32, of a hash of
 * each. So the checksum of a pool also follows from its counts. It is never saved. */
#ifndef CATENC_DICTIONARY_CHECKSUM_H
#define CATENC_DICTIONARY_CHECKSUM_H

#include "base/memory.h"

typedef uint32_t four_ids __attribute__((vector_size(16)));

/* Each half of an id is mixed on its own, since every vector unit multiplies 16 bits. 0 gives 0.
 * The factors are odd, so each step can be undone and no two ids share a hash. */
ALWAYS_INLINE four_ids hash_four_ids(four_ids ids) {
    typedef uint16_t halves __attribute__((vector_size(16)));
    const halves mixed = (halves)ids * 0x88B5;
    return (four_ids)((mixed ^ mixed >> 7) * 0xDB2D);
}

static inline uint32_t id_checksum(uint32_t id) {
    return hash_four_ids((four_ids){id})[0];
}

static inline uint32_t ids_checksum(const uint32_t *ids, size_t count) {
    four_ids sums = {0};
    size_t row = 0;
#pragma GCC unroll 4
    for (; row + 4 <= count; row += 4)
        sums += hash_four_ids((four_ids){ids[row], ids[row + 1], ids[row + 2], ids[row + 3]});
    for (; row < count; row++)
        sums[0] += id_checksum(ids[row]);
    return sums[0] + sums[1] + sums[2] + sums[3];
}

#endif
