/* Eight keys at a time. A register holds two whole keys or slots: those of rows j and j + 4.
 * Transposing four such registers within their halves then leaves the eight rows in order. */
#include "base/cpu.h"
#include "dictionary/probe.h"

#ifdef __x86_64__
#include <immintrin.h>

AVX2 ALWAYS_INLINE __m256i load_pair(const void *low, const void *high) {
    return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}

AVX2 ALWAYS_INLINE __m256i evens(__m256i a, __m256i b) {
    return _mm256_castps_si256(
        _mm256_shuffle_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b), 0x88));
}

AVX2 ALWAYS_INLINE __m256i odds(__m256i a, __m256i b) {
    return _mm256_castps_si256(
        _mm256_shuffle_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b), 0xDD));
}

/* The four 32-bit fields of eight keys or slots. */
typedef struct {
    __m256i low;
    __m256i high;
    __m256i tails;
    __m256i next_ids;
} fields;

AVX2 ALWAYS_INLINE fields transpose(const __m256i pairs[4]) {
    const __m256i even_early = evens(pairs[0], pairs[1]), even_late = evens(pairs[2], pairs[3]);
    const __m256i odd_early = odds(pairs[0], pairs[1]), odd_late = odds(pairs[2], pairs[3]);
    return (fields){evens(even_early, even_late), evens(odd_early, odd_late),
                    odds(even_early, even_late), odds(odd_early, odd_late)};
}

/* fold_halves of eight pairs of numbers, to which the seeds have been added. */
AVX2 ALWAYS_INLINE __m256i fold_eight(__m256i low, __m256i high) {
    const __m256i even = _mm256_mul_epu32(low, high);
    const __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64(low, 32), _mm256_srli_epi64(high, 32));
    return _mm256_xor_si256(_mm256_blend_epi32(even, _mm256_slli_epi64(odd, 32), 0xAA),
                            _mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xAA));
}

AVX2 ALWAYS_INLINE __m256i add_seed(__m256i lanes, uint64_t seed) {
    return _mm256_add_epi32(lanes, _mm256_set1_epi32((int)(uint32_t)seed));
}

/* slot_hash of eight keys. */
AVX2 ALWAYS_INLINE __m256i hash_eight(fields keys, const uint64_t seeds[2]) {
    const __m256i words =
        fold_eight(add_seed(keys.low, seeds[0]), add_seed(keys.high, seeds[0] >> 32));
    const __m256i tails = fold_eight(add_seed(keys.tails, seeds[1]),
                                     add_seed(_mm256_setzero_si256(), seeds[1] >> 32));
    const __m256i hashes =
        _mm256_mullo_epi32(_mm256_add_epi32(words, tails), _mm256_set1_epi32((int)GOLDEN_RATIO_32));
    return _mm256_castps_si256(_mm256_blendv_ps(
        _mm256_castsi256_ps(hashes), _mm256_castsi256_ps(_mm256_slli_epi32(keys.tails, 1)),
        _mm256_castsi256_ps(keys.tails)));
}

AVX2 ALWAYS_INLINE unsigned zero_lanes(__m256i lanes) {
    return (unsigned)_mm256_movemask_ps(
        _mm256_castsi256_ps(_mm256_cmpeq_epi32(lanes, _mm256_setzero_si256())));
}

AVX2 void ce_probe_homes_avx2(const dictionary *index, const key *keys, size_t count,
                              uint32_t *places, uint32_t *ids, first_look *look) {
    const uint64_t seeds[2] = {index->seeds[0], index->seeds[1]};
    const __m128i shift = _mm_cvtsi32_si128(index->shift);
    const slot *slots = index->slots;
    const bool is_large = index->size >= CACHED_KEYS;
    fields wanted[KEY_BLOCK / 8];
    __m256i pairs[4];
    for (size_t row = 0; row < count; row += 8) {
        for (size_t j = 0; j < 4; j++)
            pairs[j] = load_pair(keys + row + j, keys + row + j + 4);
        const fields own = transpose(pairs);
        wanted[row / 8].low = own.low;
        wanted[row / 8].high = own.high;
        wanted[row / 8].tails = own.tails;
        _mm256_storeu_si256((__m256i *)(places + row),
                            _mm256_srl_epi32(hash_eight(own, seeds), shift));
        __asm__("" ::: "memory"); /* reloading the places is quicker than extracting them */
        for (size_t j = 0; is_large && j < 8; j++)
            prefetch(&slots[places[row + j]]);
    }
    for (size_t row = 0; row < count; row += 8) {
        for (size_t j = 0; j < 4; j++)
            pairs[j] = load_pair(&slots[places[row + j]], &slots[places[row + j + 4]]);
        const fields found = transpose(pairs);
        const fields *own = &wanted[row / 8];
        /* A long key's word is not compared. Its tail's sign says that it is one. */
        const __m256i word_gaps =
            _mm256_andnot_si256(_mm256_srai_epi32(own->tails, 31),
                                _mm256_or_si256(_mm256_xor_si256(found.low, own->low),
                                                _mm256_xor_si256(found.high, own->high)));
        const unsigned same =
            zero_lanes(_mm256_or_si256(word_gaps, _mm256_xor_si256(found.tails, own->tails)));
        const unsigned empty = zero_lanes(found.tails);
        _mm256_storeu_si256((__m256i *)(ids + row),
                            _mm256_add_epi32(found.next_ids, _mm256_set1_epi32(-1)));
        look->empty[row / 8] = (uint8_t)empty;
        look->taken[row / 8] = (uint8_t) ~(same | empty);
    }
}
#endif
