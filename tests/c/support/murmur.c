#include "support/murmur.h"

int32_t naive_murmur(const char *text, size_t length) {
    uint32_t hash = 0;
    for (size_t start = 0; start < length; start += 4) {
        uint32_t block = 0;
        for (size_t i = start; i < start + 4 && i < length; i++)
            block |= (uint32_t)(unsigned char)text[i] << 8 * (i - start);
        block *= 0xcc9e2d51U;
        hash ^= (block << 15 | block >> 17) * 0x1b873593U;
        if (start + 4 <= length)
            hash = (hash << 13 | hash >> 19) * 5 + 0xe6546b64U;
    }
    hash ^= (uint32_t)length;
    hash = (hash ^ hash >> 16) * 0x85ebca6bU;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
    return (int32_t)(hash ^ hash >> 16);
}
