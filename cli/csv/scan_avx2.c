/* The scanner's vector kernel: 64 bytes at a time, as masks with a bit for each byte. */
#include "csv/scan.h"

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR __attribute__((target("avx2,bmi,popcnt")))

enum { BLOCK = 64, GROUP = 8 };

VECTOR static inline uint64_t top_bits(__m256i low, __m256i high) {
    uint64_t upper = (uint32_t)_mm256_movemask_epi8(high);
    return upper << 32 | (uint32_t)_mm256_movemask_epi8(low);
}

VECTOR static inline uint64_t bytes_equal(__m256i low, __m256i high, char byte) {
    __m256i wanted = _mm256_set1_epi8(byte);
    return top_bits(_mm256_cmpeq_epi8(low, wanted), _mm256_cmpeq_epi8(high, wanted));
}

/* Each bit becomes the parity of itself and those below it. */
static inline uint64_t running_parity(uint64_t bits) {
    for (int shift = 1; shift < BLOCK; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* Finds the quoted bytes by pairing quotes off. That is right only if each opening quote follows a
 * separator or a closing quote; if one does not, this changes nothing and returns false. */
static inline bool pair_quotes(const char *text, size_t offset, char delimiter, uint64_t quotes,
                               uint64_t separators, csv_marks *marks, uint64_t *inside) {
    *inside = running_parity(quotes) ^ (marks->in_quotes ? UINT64_MAX : 0);
    uint64_t closing = quotes & ~*inside;
    bool may_open_first = offset == marks->after_quote || text[offset - 1] == delimiter ||
                          csv_is_line_end(text[offset - 1]);
    if (quotes & *inside & ~((separators | closing) << 1 | may_open_first))
        return false;
    marks->has_quotes |= quotes != 0;
    marks->in_quotes = *inside >> (BLOCK - 1);
    if (closing)
        marks->after_quote = offset + BLOCK - (size_t)__builtin_clzll(closing);
    return true;
}

VECTOR static inline void add_marks(size_t offset, uint64_t field_ends, uint64_t record_ends,
                                    csv_marks *marks) {
    for (; record_ends; record_ends = _blsr_u64(record_ends)) {
        size_t through = (size_t)_mm_popcnt_u64(field_ends & _blsmsk_u64(record_ends));
        marks->record_ends[marks->records++] = (uint32_t)(marks->fields + through);
    }
    uint32_t *next = marks->field_ends + marks->fields;
    marks->fields += (size_t)_mm_popcnt_u64(field_ends);
    /* Writing whole groups, into the slack if need be, saves a badly predicted branch. */
    for (; field_ends; next += GROUP) {
#pragma GCC unroll 8
        for (int i = 0; i < GROUP; i++) {
            next[i] = (uint32_t)(offset + _tzcnt_u64(field_ends));
            field_ends = _blsr_u64(field_ends);
        }
    }
}

VECTOR static void scan_blocks(const char *text, size_t from, size_t to, char delimiter,
                               csv_marks *marks) {
    for (; from + BLOCK <= to; from += BLOCK) {
        __m256i low = _mm256_loadu_si256((const void *)(text + from));
        __m256i high = _mm256_loadu_si256((const void *)(text + from + BLOCK / 2));
        uint64_t delimiters = bytes_equal(low, high, delimiter);
        uint64_t quotes = bytes_equal(low, high, '"');
        uint64_t returns = bytes_equal(low, high, '\r');
        uint64_t feeds = bytes_equal(low, high, '\n');
        uint64_t inside = 0;
        if ((quotes || marks->in_quotes) &&
            !pair_quotes(text, from, delimiter, quotes, delimiters | returns | feeds, marks,
                         &inside)) {
            csv_kernel_portable(text, from, from + BLOCK, delimiter, marks);
            continue;
        }
        uint64_t after_return = returns << 1 | (from > 0 && text[from - 1] == '\r');
        uint64_t line_ends = returns | (feeds & ~after_return);
        marks->lines += (size_t)_mm_popcnt_u64(line_ends);
        marks->has_non_ascii |= _mm256_movemask_epi8(_mm256_or_si256(low, high)) != 0;
        add_marks(from, (delimiters | line_ends) & ~inside, line_ends & ~inside, marks);
    }
    csv_kernel_portable(text, from, to, delimiter, marks);
}

csv_kernel csv_kernel_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") ? scan_blocks : NULL;
}
#else
csv_kernel csv_kernel_avx2(void) {
    return NULL;
}
#endif
