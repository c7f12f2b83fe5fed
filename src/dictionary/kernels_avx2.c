/* Eight rows at a time. A register holds two whole keys: those of rows j and j + 4. Transposing
 * four such registers within their halves then leaves the eight rows in order. */
#include "dictionary/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

AVX2 ALWAYS_INLINE __m256i load_pair(const void *low, const void *high) {
    return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}

AVX2 ALWAYS_INLINE void store_pair(slot *keys, __m256i pair) {
    _mm256_storeu2_m128i((__m128i *)(keys + 4), (__m128i *)keys, pair);
}

AVX2 ALWAYS_INLINE __m256i evens(__m256i a, __m256i b) {
    return _mm256_castps_si256(
        _mm256_shuffle_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b), 0x88));
}

AVX2 ALWAYS_INLINE __m256i odds(__m256i a, __m256i b) {
    return _mm256_castps_si256(
        _mm256_shuffle_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b), 0xDD));
}

/* `lengths` has each key's length, at most 12, in all sixteen of its bytes. */
AVX2 ALWAYS_INLINE __m256i masked_texts(__m256i texts, __m256i lengths) {
    const __m256i places = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 99, 99, 99, 99, 99));
    const __m256i form_byte = _mm256_setr_epi32(0, 0, -0x1000000, 0, 0, 0, -0x1000000, 0);
    __m256i forms = _mm256_and_si256(_mm256_sub_epi8(lengths, form_byte), form_byte);
    return _mm256_or_si256(_mm256_and_si256(texts, _mm256_cmpgt_epi8(lengths, places)), forms);
}

/* The low halves of eight 64-bit offsets. The caller has checked that a block's text is short. */
AVX2 ALWAYS_INLINE __m256i load_offsets(const char *offsets, size_t width) {
    if (width == 4)
        return _mm256_loadu_si256((const __m256i *)offsets);
    return evens(load_pair(offsets, offsets + 32), load_pair(offsets + 16, offsets + 48));
}

typedef struct {
    __m256i pairs[4];
} eight_keys;

AVX2 ALWAYS_INLINE void read_offsets(const char *offsets, size_t width, const char *text,
                                     eight_keys *keys) {
    __m256i lengths = _mm256_min_epu32(
        _mm256_sub_epi32(load_offsets(offsets + width, width), load_offsets(offsets, width)),
        _mm256_set1_epi32(INLINE_BYTES + 1));
    prefetch_past(text + load_integer(offsets, width, false), STREAM_AHEAD);
    for (size_t j = 0; j < 4; j++) {
        __m256i texts = load_pair(text + load_integer(offsets + j * width, width, false),
                                  text + load_integer(offsets + (j + 4) * width, width, false));
        __m256i own_lengths = _mm256_shuffle_epi8(lengths, _mm256_set1_epi8((char)(4 * j)));
        keys->pairs[j] = masked_texts(texts, own_lengths);
    }
}

AVX2 ALWAYS_INLINE void read_views(const char *views, eight_keys *keys) {
    prefetch_past(views, STREAM_AHEAD + 64);
    for (size_t j = 0; j < 4; j++) {
        __m256i pair = load_pair(views + 16 * j, views + 16 * (j + 4));
        __m256i lengths = _mm256_shuffle_epi8(
            _mm256_min_epu32(pair, _mm256_set1_epi32(INLINE_BYTES + 1)), _mm256_setzero_si256());
        keys->pairs[j] = masked_texts(_mm256_srli_si256(pair, 4), lengths);
    }
}

AVX2 ALWAYS_INLINE void read_texts(const catenc_text *texts, eight_keys *keys) {
    for (size_t j = 0; j < 4; j++) {
        slot low = careful_text(texts[j]);
        slot high = careful_text(texts[j + 4]);
        keys->pairs[j] =
            _mm256_setr_epi64x((int64_t)low.word, low.tail, (int64_t)high.word, high.tail);
    }
}

/* `early` has the words of rows 0, 1, 4 and 5, and `late` those of the others. */
AVX2 ALWAYS_INLINE void join_words(__m256i early, __m256i late, uint32_t tail, eight_keys *keys) {
    const __m256i tails = _mm256_set1_epi64x(tail);
    keys->pairs[0] = _mm256_unpacklo_epi64(early, tails);
    keys->pairs[1] = _mm256_unpackhi_epi64(early, tails);
    keys->pairs[2] = _mm256_unpacklo_epi64(late, tails);
    keys->pairs[3] = _mm256_unpackhi_epi64(late, tails);
}

AVX2 ALWAYS_INLINE void read_eight(raw_rows rows, column_layout layout, size_t row,
                                   eight_keys *keys) {
    const size_t width = layout == LAYOUT_VIEWS || layout == LAYOUT_TEXTS        ? 16
                         : layout == LAYOUT_OFFSETS_64 || layout == LAYOUT_INT64 ? 8
                                                                                 : 4;
    const char *values = rows.values + row * width;
    prefetch_past(values, STREAM_AHEAD);
    if (layout <= LAYOUT_OFFSETS_64) {
        read_offsets(values, width, rows.more, keys);
    } else if (layout == LAYOUT_VIEWS) {
        read_views(values, keys);
    } else if (layout == LAYOUT_TEXTS) {
        read_texts((const catenc_text *)(const void *)values, keys);
    } else if (layout == LAYOUT_INT64) {
        join_words(load_pair(values, values + 32), load_pair(values + 16, values + 48),
                   TAIL_INTEGER, keys);
    } else {
        __m256i low = _mm256_loadu_si256((const __m256i *)values);
        __m256i high = layout == LAYOUT_PAIRS
                           ? _mm256_loadu_si256((const __m256i *)(rows.more + 4 * row))
                           : _mm256_srai_epi32(low, 31);
        join_words(_mm256_unpacklo_epi32(low, high), _mm256_unpackhi_epi32(low, high),
                   layout == LAYOUT_PAIRS ? inline_key(0, 0, 8).tail : TAIL_INTEGER, keys);
    }
}

/* short_hash of eight keys. */
AVX2 ALWAYS_INLINE __m256i hash_eight(const eight_keys *keys, __m256i seeds) {
    __m256i products[4];
    for (size_t j = 0; j < 4; j++) {
        __m256i parts = _mm256_add_epi32(keys->pairs[j], seeds);
        products[j] = _mm256_mul_epu32(parts, _mm256_srli_epi64(parts, 32));
    }
    __m256i early =
        _mm256_xor_si256(evens(products[0], products[1]), odds(products[0], products[1]));
    __m256i late =
        _mm256_xor_si256(evens(products[2], products[3]), odds(products[2], products[3]));
    return _mm256_mullo_epi32(_mm256_add_epi32(evens(early, late), odds(early, late)),
                              _mm256_set1_epi32((int)GOLDEN_RATIO_32));
}

AVX2 ALWAYS_INLINE unsigned zero_lanes(__m256i lanes) {
    return (unsigned)_mm256_movemask_ps(
        _mm256_castsi256_ps(_mm256_cmpeq_epi32(lanes, _mm256_setzero_si256())));
}

/* A bit for each key whose first eight bytes are all below the letters, as digits are. */
AVX2 ALWAYS_INLINE unsigned number_like(const eight_keys *keys) {
    __m256i early = _mm256_unpacklo_epi64(keys->pairs[0], keys->pairs[1]);
    __m256i late = _mm256_unpacklo_epi64(keys->pairs[2], keys->pairs[3]);
    return zero_lanes(_mm256_and_si256(_mm256_or_si256(evens(early, late), odds(early, late)),
                                       _mm256_set1_epi8((char)0xC0)));
}

/* One loop reads, hashes and prefetches, so that waiting for memory hides the arithmetic. */
AVX2 ALWAYS_INLINE void place_rows(const dictionary *index, raw_rows rows, column_layout layout,
                                   size_t end, raw_block *block, uint8_t *numbers) {
    const __m256i seeds = load_pair(index->seeds, index->seeds);
    const __m128i shift = _mm_cvtsi32_si128(index->shift);
    const slot *slots = index->slots;
    const bool is_large = index->size >= CACHED_KEYS;
    for (size_t row = 0; row < end; row += 8) {
        eight_keys keys;
        read_eight(rows, layout, row, &keys);
        for (size_t j = 0; j < 4; j++)
            store_pair(block->keys + row + j, keys.pairs[j]);
        if (layout <= LAYOUT_TEXTS && rows.reads_integers)
            numbers[row / 8] = (uint8_t)number_like(&keys);
        _mm256_storeu_si256((__m256i *)(block->places + row),
                            _mm256_srl_epi32(hash_eight(&keys, seeds), shift));
        __asm__("" ::: "memory"); /* reloading the places is quicker than extracting them */
        for (size_t j = 0; is_large && j < 8; j++)
            prefetch(&slots[block->places[row + j]]);
    }
}

AVX2 void ce_place_keys_avx2(const dictionary *index, raw_rows rows, size_t end, raw_block *block) {
    uint8_t numbers[KEY_BLOCK / 8] = {0};
#define PLACE_ALL(layout) place_rows(index, rows, layout, end, block, numbers)
    FOR_LAYOUT(rows.layout, PLACE_ALL);
#undef PLACE_ALL
    for (size_t word = 0; rows.reads_integers && word < KEY_BLOCK / 64; word++) {
        for (uint64_t bits = load64(numbers + 8 * word); bits; bits &= bits - 1) {
            size_t row = 64 * word + (size_t)__builtin_ctzll(bits);
            slot *number = &block->keys[row];
            settle_integer(number);
            block->places[row] =
                short_hash(index->seeds, number->word, number->tail) >> index->shift;
            prefetch(&index->slots[block->places[row]]);
        }
    }
}

AVX2 void ce_probe_homes_avx2(const dictionary *index, size_t end, raw_block *block,
                              uint32_t *ids) {
    const slot *slots = index->slots;
    for (size_t row = 0; row < end; row += 8) {
        const uint32_t *places = block->places + row;
        const slot *keys = block->keys + row;
        prefetch_past(ids + row, STREAM_AHEAD);
        __m256i gaps[4]; /* zero where slot and key agree, and then the slot's id */
        for (size_t j = 0; j < 4; j++)
            gaps[j] = _mm256_xor_si256(load_pair(&slots[places[j]], &slots[places[j + 4]]),
                                       load_pair(keys + j, keys + j + 4));
        __m256i even_early = evens(gaps[0], gaps[1]), even_late = evens(gaps[2], gaps[3]);
        __m256i odd_early = odds(gaps[0], gaps[1]), odd_late = odds(gaps[2], gaps[3]);
        __m256i next_ids = odds(odd_early, odd_late);
        unsigned same = zero_lanes(_mm256_or_si256(
            _mm256_or_si256(evens(even_early, even_late), odds(even_early, even_late)),
            evens(odd_early, odd_late)));
        unsigned empty = zero_lanes(next_ids);
        _mm256_storeu_si256((__m256i *)(ids + row),
                            _mm256_add_epi32(next_ids, _mm256_set1_epi32(-1)));
        block->empty[row / 8] = (uint8_t)empty;
        block->taken[row / 8] = (uint8_t) ~(same | empty);
    }
}
#endif
