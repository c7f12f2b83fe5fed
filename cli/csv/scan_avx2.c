/* The scanner's kernel for AVX2. */
#include "csv/scan_blocks.h"

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR __attribute__((target("avx2,bmi,popcnt")))

VECTOR static inline uint64_t bytes_equal(__m256i low, __m256i high, char byte) {
    __m256i wanted = _mm256_set1_epi8(byte);
    uint64_t upper = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted));
    return upper << 32 | (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted));
}

VECTOR static inline block_masks read_block(const char *block, char delimiter) {
    __m256i low = _mm256_loadu_si256((const void *)block);
    __m256i high = _mm256_loadu_si256((const void *)(block + BLOCK / 2));
    return (block_masks){bytes_equal(low, high, delimiter), bytes_equal(low, high, '"'),
                         bytes_equal(low, high, '\r'), bytes_equal(low, high, '\n'),
                         _mm256_movemask_epi8(_mm256_or_si256(low, high)) != 0};
}

/* The places of the bits that are set in a byte, from the lowest. That of the nth is the number of
 * the byte's low ends that hold no more than n bits. */
#define FEW(byte, mask, n) (__builtin_popcount((byte) & (mask)) <= (n))
#define PLACE(b, n)                                                                                \
    (FEW(b, 1, n) + FEW(b, 3, n) + FEW(b, 7, n) + FEW(b, 15, n) + FEW(b, 31, n) + FEW(b, 63, n) +  \
     FEW(b, 127, n))
#define PLACES(b)                                                                                  \
    { PLACE(b, 0), PLACE(b, 1), PLACE(b, 2), PLACE(b, 3), PLACE(b, 4), PLACE(b, 5), PLACE(b, 6), 7 }
#define PLACES_4(b) PLACES(b), PLACES((b) + 1), PLACES((b) + 2), PLACES((b) + 3)
#define PLACES_16(b) PLACES_4(b), PLACES_4((b) + 4), PLACES_4((b) + 8), PLACES_4((b) + 12)
#define PLACES_64(b) PLACES_16(b), PLACES_16((b) + 16), PLACES_16((b) + 32), PLACES_16((b) + 48)
static const _Alignas(32) uint32_t places[256][8] = {PLACES_64(0), PLACES_64(64), PLACES_64(128),
                                                     PLACES_64(192)};

/* Eight entries are written for each byte of the mask, and the next byte's overwrite those that
 * were not needed. So no branch depends on how many fields a block has. */
VECTOR static inline void list_bits(uint64_t bits, uint32_t offset, uint32_t *list) {
    __m256i base = _mm256_set1_epi32((int)offset);
#pragma GCC unroll 8
    for (int i = 0; i < BLOCK / 8; i++, bits >>= 8) {
        __m256i own = _mm256_load_si256((const void *)places[bits & 0xFF]);
        _mm256_storeu_si256((void *)list, _mm256_add_epi32(base, own));
        list += _mm_popcnt_u64(bits & 0xFF);
        base = _mm256_add_epi32(base, _mm256_set1_epi32(8));
        __asm__("" : "+x"(base)); /* or gcc builds a constant for each step, in every block */
    }
}

VECTOR static void scan_avx2(const char *text, size_t from, size_t to, char delimiter,
                             csv_marks *marks) {
    scan_blocks(read_block, list_bits, text, from, to, delimiter, marks);
}

csv_kernel csv_kernel_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") ? scan_avx2 : NULL;
}
#else
csv_kernel csv_kernel_avx2(void) {
    return NULL;
}
#endif
