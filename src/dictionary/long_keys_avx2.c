/* Hashing and comparing long keys of up to VECTOR_TEXT bytes, with no branch on their length.
 *
 * A masked load reads the groups of four bytes that lie wholly inside the text, gives zeros for the
 * rest, and touches no memory there. The last eight bytes, read on their own, cover what is left.
 */
#include "base/cpu.h"
#include "dictionary/probe.h"

#ifdef __x86_64__
#include <immintrin.h>

enum { MOST_LOADS = VECTOR_TEXT / 32 };

#define ONES_32 UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX
static const uint64_t ones_then_zeros[2 * VECTOR_TEXT / 8] = {ONES_32, ONES_32, ONES_32, ONES_32,
                                                              ONES_32, ONES_32, ONES_32, ONES_32};

/* A group is loaded if its last byte's mask is set. */
AVX2 ALWAYS_INLINE __m256i mask_of(size_t length, size_t part) {
    return _mm256_loadu_si256(
        (const __m256i *)((const char *)ones_then_zeros + VECTOR_TEXT - length + 32 * part));
}

AVX2 ALWAYS_INLINE __m256i load_masked(const char *text, __m256i mask) {
    return _mm256_maskload_epi32((const int *)(const void *)text, mask);
}

/* Each two bytes are multiplied by a secret of their own, and zeros add nothing, so the hash is the
 * same for any number of loads that covers the text. */
AVX2 ALWAYS_INLINE uint32_t hash_text(const dictionary *index, const char *text, size_t length,
                                      size_t loads) {
    const __m256i *secrets = (const void *)index->text_secrets;
    __m256i sums = _mm256_loadu_si256(secrets + MOST_LOADS);
    for (size_t part = 0; part < loads; part++)
        sums = _mm256_add_epi32(
            sums, _mm256_madd_epi16(load_masked(text + 32 * part, mask_of(length, part)),
                                    _mm256_loadu_si256(secrets + part)));
    const __m256i products = _mm256_mul_epu32(sums, _mm256_srli_epi64(sums, 32));
    const __m128i halves =
        _mm_add_epi64(_mm256_castsi256_si128(products), _mm256_extracti128_si256(products, 1));
    const uint64_t sum =
        (uint64_t)_mm_cvtsi128_si64(_mm_add_epi64(halves, _mm_srli_si128(halves, 8)));
    return tail_of_hash(fold_product(sum + length, load64(text + length - 8) ^ index->seeds[0]));
}

AVX2 uint32_t ce_long_tail_avx2(const dictionary *index, const char *text, size_t length) {
    return length <= 32   ? hash_text(index, text, length, 1)
           : length <= 96 ? hash_text(index, text, length, 3)
                          : hash_text(index, text, length, MOST_LOADS);
}

/* Each goes on from `row` while the keys fit so many loads, and returns where it stopped. */

AVX2 ALWAYS_INLINE const uint32_t *hash_while(const dictionary *index, key *restrict keys,
                                              const uint32_t *row, const uint32_t *end,
                                              size_t loads) {
    for (; row < end && keys[*row].length <= 32 * loads; row++) {
        /* The next block's text is asked for here, where there is work to hide the wait. */
        for (size_t line = 0; line < (loads + 1) / 2; line++)
            prefetch_past(keys[*row].data, 32 * loads * KEY_BLOCK + 64 * line);
        keys[*row].tail = hash_text(index, keys[*row].data, keys[*row].length, loads);
    }
    return row;
}

AVX2 ALWAYS_INLINE const uint32_t *compare_while(const dictionary *index, const key *keys,
                                                 const uint32_t *places, const uint32_t *row,
                                                 const uint32_t *end, size_t loads) {
    const slot *slots = index->slots;
    for (; row < end; row++) {
        const uint64_t word = slots[places[*row]].word;
        const char *text = keys[*row].data;
        const size_t length = keys[*row].length;
        if (word == 0) /* an empty slot */
            continue;
        if (length > 32 * loads || length != stored_length(word))
            break;
        const char *stored = index->arena + (word >> LENGTH_BITS);
        /* Later loads are moved back to end with the text. Even the masked part of a load waits
         * for its cache line, and stored text is seldom in the cache. */
        const __m256i mask = mask_of(length, 0);
        const size_t last = MAX(length, 32) - 32;
        __m256i gaps = _mm256_setzero_si256();
        for (size_t part = 0; part < loads; part++) {
            const size_t at = part == 0 ? 0 : part + 1 == loads ? last : MIN(32 * part, last);
            gaps = _mm256_or_si256(gaps, _mm256_xor_si256(load_masked(text + at, mask),
                                                          load_masked(stored + at, mask)));
        }
        if (!_mm256_testz_si256(gaps, gaps) ||
            load64(text + length - 8) != load64(stored + length - 8))
            break;
    }
    return row;
}

/* The loads go up as longer keys are met, and stay up, so that the branch is seldom wrong. */
AVX2 size_t ce_hash_long_keys_avx2(const dictionary *index, key *keys, const uint32_t *rows,
                                   size_t count) {
    const uint32_t *row = hash_while(index, keys, rows, rows + count, 1);
    row = hash_while(index, keys, row, rows + count, 2);
    row = hash_while(index, keys, row, rows + count, 3);
    row = hash_while(index, keys, row, rows + count, 4);
    row = hash_while(index, keys, row, rows + count, 6);
    return (size_t)(hash_while(index, keys, row, rows + count, MOST_LOADS) - rows);
}

AVX2 size_t ce_compare_long_keys_avx2(const dictionary *index, const key *keys,
                                      const uint32_t *places, const uint32_t *rows, size_t count) {
    const uint32_t *row = compare_while(index, keys, places, rows, rows + count, 1);
    row = compare_while(index, keys, places, row, rows + count, 2);
    row = compare_while(index, keys, places, row, rows + count, 3);
    row = compare_while(index, keys, places, row, rows + count, 4);
    row = compare_while(index, keys, places, row, rows + count, 6);
    return (size_t)(compare_while(index, keys, places, row, rows + count, MOST_LOADS) - rows);
}
#endif
