/* The scanner's kernel for any processor, in the compiler's own vectors: NEON on Arm. */
#include <string.h>

#include "csv/scan_blocks.h"

typedef signed char bytes __attribute__((vector_size(16)));
typedef uint64_t words __attribute__((vector_size(16)));

enum { VECTORS = BLOCK / sizeof(bytes), GROUP = 8 };

/* Each byte that matches keeps a different bit of its word, so a product that adds up the word's
 * bytes gathers them with no carry. */
static inline uint64_t bytes_equal(const bytes *block, char byte) {
    uint64_t mask = 0;
    for (int i = 0; i < VECTORS; i++) {
        words own = (words)(block[i] == (signed char)byte) & UINT64_C(0x8040201008040201);
        for (int half = 0; half < 2; half++)
            mask |= own[half] * UINT64_C(0x0101010101010101) >> 56 << (16 * i + 8 * half);
    }
    return mask;
}

static inline bool any_set(bytes flags) {
    return (((words)flags)[0] | ((words)flags)[1]) != 0;
}

static inline block_masks read_block(const char *text, char delimiter) {
    bytes block[VECTORS];
    bytes all = {0};
    bytes rare = {0};
    for (size_t i = 0; i < VECTORS; i++) {
        memcpy(&block[i], text + i * sizeof(bytes), sizeof(bytes));
        all |= block[i];
        rare |= (block[i] == '"') | (block[i] == '\r');
    }
    block_masks masks = {.delimiters = bytes_equal(block, delimiter),
                         .feeds = bytes_equal(block, '\n'),
                         .has_non_ascii = any_set(all < 0)};
    if (any_set(rare)) {
        masks.quotes = bytes_equal(block, '"');
        masks.returns = bytes_equal(block, '\r');
    }
    return masks;
}

/* Writing whole groups saves a badly predicted branch. The top bit stands in once none is left. */
static inline void list_bits(uint64_t bits, uint32_t offset, uint32_t *list) {
    for (; bits; list += GROUP) {
        for (int i = 0; i < GROUP; i++, bits &= bits - 1)
            list[i] = offset + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << (BLOCK - 1));
    }
}

void csv_kernel_generic(const char *text, size_t from, size_t to, char delimiter,
                        csv_marks *marks) {
    scan_blocks(read_block, list_bits, text, from, to, delimiter, marks);
}
