/* Text and floats to keys, and digits to integers, two keys to a register. */
#include "base/cpu.h"
#include "keys/spelling.h"

#ifdef __x86_64__
#include <immintrin.h>

AVX2 ALWAYS_INLINE __m256i load_pair(const void *low, const void *high) {
    return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}

/* `lengths` has each key's length, at most FIRST_LONG, in all sixteen of its bytes. */
AVX2 ALWAYS_INLINE __m256i pack_pair(__m256i texts, __m256i lengths, key *keys) {
    /* No length is above 99, so the form's byte and those after it are never kept. */
    const __m256i places = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 99, 99, 99, 99, 99));
    const __m256i forms = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, (char)(TAIL_LONG >> 24), 0, 0, 0));
    const __m256i form_byte = _mm256_setr_epi32(0, 0, -0x1000000, 0, 0, 0, -0x1000000, 0);
    const __m256i packed =
        _mm256_or_si256(_mm256_and_si256(texts, _mm256_cmpgt_epi8(lengths, places)),
                        _mm256_and_si256(_mm256_shuffle_epi8(forms, lengths), form_byte));
    _mm256_storeu_si256((__m256i *)keys, packed);
    return packed;
}

AVX2 ALWAYS_INLINE bool has_long_key(__m256i pair) {
    return _mm256_movemask_ps(_mm256_castsi256_ps(pair)) & 0x44; /* the signs of the two tails */
}

/* The low halves of eight offsets: the even ones, and then the odd ones. */
AVX2 ALWAYS_INLINE __m256i load_offsets(const char *offsets, size_t width) {
    const __m256i early = _mm256_loadu_si256((const __m256i *)offsets);
    if (width == 4)
        return _mm256_permutevar8x32_epi32(early, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
    const __m256 halves = _mm256_shuffle_ps(_mm256_castsi256_ps(early),
                                            _mm256_loadu_ps((const void *)(offsets + 32)), 0x88);
    return _mm256_permutevar8x32_epi32(_mm256_castps_si256(halves),
                                       _mm256_setr_epi32(0, 4, 2, 6, 1, 5, 3, 7));
}

AVX2 ALWAYS_INLINE bool read_offsets(const char *offsets, size_t width, const char *text,
                                     size_t count, key *keys) {
    __m256i all = _mm256_setzero_si256();
    for (; count > 0; count -= 8, keys += 8, offsets += 8 * width) {
        const __m256i lengths = _mm256_min_epu32(
            _mm256_sub_epi32(load_offsets(offsets + width, width), load_offsets(offsets, width)),
            _mm256_set1_epi32(FIRST_LONG));
        for (size_t j = 0; j < 4; j++) {
            const char *even = text + load_integer(offsets + 2 * j * width, width, false);
            const char *odd = text + load_integer(offsets + (2 * j + 1) * width, width, false);
            if (j % 2 == 0)
                prefetch_past(even, STREAM_AHEAD);
            all = _mm256_or_si256(
                all, pack_pair(load_pair(even, odd),
                               _mm256_shuffle_epi8(lengths, _mm256_set1_epi8((char)(4 * j))),
                               keys + 2 * j));
        }
    }
    return has_long_key(all);
}

AVX2 bool ce_read_offsets_avx2(const char *offsets, size_t width, const char *text, size_t count,
                               key *keys) {
    return width == 4 ? read_offsets(offsets, 4, text, count, keys)
                      : read_offsets(offsets, 8, text, count, keys);
}

AVX2 bool ce_read_views_avx2(const char *views, size_t count, key *keys) {
    __m256i all = _mm256_setzero_si256();
    for (size_t row = 0; row < count; row += 2) {
        const __m256i pair = _mm256_loadu_si256((const __m256i *)(views + row * VIEW_BYTES));
        const __m256i lengths = _mm256_shuffle_epi8(
            _mm256_min_epu32(pair, _mm256_set1_epi32(FIRST_LONG)), _mm256_setzero_si256());
        all = _mm256_or_si256(all, pack_pair(_mm256_srli_si256(pair, 4), lengths, keys + row));
    }
    return has_long_key(all);
}

AVX2 ALWAYS_INLINE __m256d broadcast_tail(uint32_t tail) {
    return _mm256_castsi256_pd(_mm256_set1_epi64x(tail));
}

/* As read_floats. */
AVX2 void ce_read_floats_avx2(const char *values, size_t width, size_t count, key *keys) {
    const __m256d rounder = _mm256_set1_pd(0x1.8p52);
    for (size_t row = 0; row < count; row += 4) {
        const void *stored = values + row * width;
        /* In the order 0, 2, 1, 3, so that unpacking with the tails restores it. */
        const __m256d numbers = _mm256_permute4x64_pd(
            width == 4 ? _mm256_cvtps_pd(_mm_loadu_ps(stored)) : _mm256_loadu_pd(stored), 0xD8);
        const __m256d shifted = _mm256_add_pd(numbers, rounder);
        const __m256d sizes = _mm256_andnot_pd(_mm256_set1_pd(-0.0), numbers);
        const __m256d is_whole =
            _mm256_and_pd(_mm256_cmp_pd(_mm256_sub_pd(shifted, rounder), numbers, _CMP_EQ_OQ),
                          _mm256_cmp_pd(sizes, _mm256_set1_pd(0x1p51), _CMP_LT_OQ));
        const __m256d is_nan = _mm256_cmp_pd(numbers, numbers, _CMP_UNORD_Q);
        const __m256d wholes = _mm256_castsi256_pd(
            _mm256_sub_epi64(_mm256_castpd_si256(shifted), _mm256_castpd_si256(rounder)));
        const __m256d words = _mm256_blendv_pd(_mm256_andnot_pd(is_nan, numbers), wholes, is_whole);
        const __m256d tails = _mm256_blendv_pd(
            _mm256_blendv_pd(broadcast_tail(TAIL_BITS), broadcast_tail(TAIL_MISSING), is_nan),
            broadcast_tail(TAIL_INTEGER), is_whole);
        _mm256_storeu_pd((void *)(keys + row), _mm256_unpacklo_pd(words, tails));
        _mm256_storeu_pd((void *)(keys + row + 2), _mm256_unpackhi_pd(words, tails));
    }
}

AVX2 ALWAYS_INLINE __m256i read_pair(__m256i keys) {
    const __m256i forms = _mm256_shuffle_epi8(keys, _mm256_set1_epi8(INLINE_BYTES));
    /* Moves the text to the end of its 16 bytes. A negative index gives a zero, and so a padding
     * digit. The form is the length plus one, hence the 17. */
    const __m256i from_end = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(-17, -16, -15, -14, -13, -12, -11, -10, -9, -8, -7, -6, -5, -4, -3, -2));
    const __m256i values = _mm256_sub_epi8(keys, _mm256_set1_epi8('0'));
    const __m256i digits = _mm256_shuffle_epi8(values, _mm256_add_epi8(forms, from_end));

    /* Not zero for a byte that is no digit, a form that is not 1 to 11 bytes, or a leading zero. */
    const __m256i beyond_one = _mm256_sub_epi8(forms, _mm256_set1_epi8(2));
    const __m256i opens_with_zero = _mm256_cmpeq_epi8(
        _mm256_shuffle_epi8(values, _mm256_setzero_si256()), _mm256_setzero_si256());
    const __m256i faults = _mm256_or_si256(
        _mm256_or_si256(_mm256_subs_epu8(digits, _mm256_set1_epi8(9)),
                        _mm256_subs_epu8(beyond_one, _mm256_set1_epi8(INLINE_BYTES - 1))),
        _mm256_and_si256(opens_with_zero, beyond_one));
    __m256i is_integer = _mm256_cmpeq_epi64(faults, _mm256_setzero_si256());
    is_integer = _mm256_and_si256(is_integer, _mm256_shuffle_epi32(is_integer, 0x4E));

    /* Joins neighbours: into groups of two digits, of four, of eight, and then into one number. */
    const __m256i fours =
        _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10)),
                          _mm256_set1_epi32(1 << 16 | 100));
    const __m256i eights = _mm256_madd_epi16(_mm256_packus_epi32(fours, _mm256_setzero_si256()),
                                             _mm256_set1_epi32(1 << 16 | 10000));
    const __m256i number = _mm256_add_epi64(_mm256_mul_epu32(eights, _mm256_set1_epi64x(100000000)),
                                            _mm256_srli_epi64(eights, 32));
    return _mm256_blendv_epi8(
        keys, _mm256_or_si256(number, _mm256_setr_epi64x(0, TAIL_INTEGER, 0, TAIL_INTEGER)),
        is_integer);
}

/* Groups of four that may hold digits are marked first, so that no branch depends on them. */
AVX2 void ce_read_digits_avx2(key *keys, size_t count) {
    _Static_assert(KEY_BLOCK / 4 <= 64, "a bit for each group");
    __m256i *pairs = (void *)keys;
    uint64_t groups = 0;
#pragma GCC unroll 4
    for (size_t group = count / 4; group-- > 0;) {
        const __m256i words = _mm256_unpacklo_epi64(_mm256_loadu_si256(pairs + 2 * group),
                                                    _mm256_loadu_si256(pairs + 2 * group + 1));
        const __m256i letters = _mm256_and_si256(words, _mm256_set1_epi8((char)0xC0));
        const int digits =
            _mm256_movemask_epi8(_mm256_cmpeq_epi64(letters, _mm256_setzero_si256()));
        groups = 2 * groups + (digits != 0);
    }
    for (; groups; groups &= groups - 1) {
        __m256i *group = pairs + 2 * (size_t)__builtin_ctzll(groups);
        _mm256_storeu_si256(group, read_pair(_mm256_loadu_si256(group)));
        _mm256_storeu_si256(group + 1, read_pair(_mm256_loadu_si256(group + 1)));
    }
}
#endif
