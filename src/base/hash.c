#include "base/hash.h"

static uint32_t rotate(uint32_t value, int bits) {
    return value << bits | value >> (32 - bits);
}

static uint32_t scramble(uint32_t block) {
    return rotate(block * 0xCC9E2D51U, 15) * 0x1B873593U;
}

static uint32_t absorb(uint32_t state, uint32_t block) {
    return rotate(state ^ scramble(block), 13) * 5 + 0xE6546B64U;
}

void ce_murmur_add(murmur *hash, const char *data, size_t length) {
    uint32_t state = hash->state;
    uint64_t pending = hash->pending;
    unsigned bits = hash->length % 4 * 8;
    size_t read = 0;
    for (; read + 4 <= length; read += 4) {
        pending |= (uint64_t)load32(data + read) << bits;
        state = absorb(state, (uint32_t)pending);
        pending >>= 32;
    }
    for (; read < length; read++, bits += 8)
        pending |= (uint64_t)(unsigned char)data[read] << bits;
    if (bits >= 32) {
        state = absorb(state, (uint32_t)pending);
        pending >>= 32;
    }
    *hash = (murmur){state, (uint32_t)pending, hash->length + (uint32_t)length};
}

int32_t ce_murmur_finish(const murmur *hash) {
    uint32_t value = hash->state ^ scramble(hash->pending) ^ hash->length;
    value = (value ^ value >> 16) * 0x85EBCA6BU;
    value = (value ^ value >> 13) * 0xC2B2AE35U;
    return (int32_t)(value ^ value >> 16);
}

uint32_t ce_crc32(const void *data, size_t length) {
    /* steps[k][b] is the remainder of byte b followed by k zeros. Building them takes a few
     * microseconds, which spares the library any global state. */
    enum { STRIDE = 16 };
    uint32_t steps[STRIDE][256];
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < 8; bit++)
            remainder = remainder >> 1 ^ (remainder & 1 ? 0xEDB88320U : 0);
        steps[0][byte] = remainder;
    }
    for (int k = 1; k < STRIDE; k++)
        for (int byte = 0; byte < 256; byte++)
            steps[k][byte] = steps[k - 1][byte] >> 8 ^ steps[0][steps[k - 1][byte] & 0xFF];

    const unsigned char *bytes = data;
    uint32_t crc = UINT32_MAX;
    for (; length >= STRIDE; bytes += STRIDE, length -= STRIDE) {
        uint32_t next = 0;
        for (int k = 4; k < STRIDE; k++)
            next ^= steps[STRIDE - 1 - k][bytes[k]];
        crc ^= load32(bytes);
        for (int k = 0; k < 4; k++)
            next ^= steps[STRIDE - 1 - k][crc >> 8 * k & 0xFF];
        crc = next;
    }
    for (; length > 0; bytes++, length--)
        crc = crc >> 8 ^ steps[0][(crc ^ *bytes) & 0xFF];
    return ~crc;
}
