/* The scanner's loop over blocks of 64 bytes, as masks with a bit for each byte. A kernel supplies
 * the two steps that depend on the processor, and they are inlined here. A block with a quote in an
 * odd place goes to csv_kernel_portable, so the rules for those live there alone. */
#ifndef CATENC_CLI_CSV_SCAN_BLOCKS_H
#define CATENC_CLI_CSV_SCAN_BLOCKS_H

#include "base/memory.h"
#include "csv/scan.h"

enum { BLOCK = 64 };

typedef struct {
    uint64_t delimiters;
    uint64_t quotes;
    uint64_t returns;
    uint64_t feeds;
    bool has_non_ascii;
} block_masks;

typedef block_masks (*block_reader)(const char *block, char delimiter);
/* Lists `offset` plus the place of each set bit. May write as many as BLOCK entries. */
typedef void (*bit_lister)(uint64_t bits, uint32_t offset, uint32_t *list);

/* Each bit becomes the parity of itself and those below it. */
ALWAYS_INLINE uint64_t running_parity(uint64_t bits) {
    for (int shift = 1; shift < BLOCK; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* Finds the quoted bytes by pairing quotes off. That is right only if each opening quote follows a
 * separator or a closing quote; if one does not, this changes nothing and returns false. */
ALWAYS_INLINE bool pair_quotes(const char *text, size_t offset, char delimiter,
                               const block_masks *block, csv_marks *marks, uint64_t *inside) {
    *inside = running_parity(block->quotes) ^ (marks->in_quotes ? UINT64_MAX : 0);
    uint64_t closing = block->quotes & ~*inside;
    char before = offset > 0 ? text[offset - 1] : delimiter;
    uint64_t field_starts = (block->delimiters | block->returns | block->feeds) << 1 |
                            (before == delimiter) | (before == '\n') | (before == '\r');
    uint64_t inner = block->quotes & *inside & ~field_starts;
    if (inner & ~(closing << 1 | (offset == marks->after_quote)))
        return false;
    marks->has_quotes |= block->quotes != 0;
    marks->has_inner_quotes |= inner != 0;
    marks->in_quotes = *inside >> (BLOCK - 1);
    if (closing)
        marks->after_quote = offset + BLOCK - (size_t)__builtin_clzll(closing);
    return true;
}

/* Whether a block ends one more record is hard to predict. So two are written in any case, into the
 * slack if need be, and only those that exist are counted. */
ALWAYS_INLINE void add_records(uint64_t field_ends, uint64_t record_ends, csv_marks *marks) {
    uint32_t *next = marks->record_ends + marks->records;
    marks->records += (size_t)__builtin_popcountll(record_ends);
    do {
        for (int i = 0; i < 2; i++) {
            uint64_t through = field_ends & (record_ends ^ (record_ends - 1));
            *next++ = (uint32_t)marks->fields + (uint32_t)__builtin_popcountll(through);
            record_ends &= record_ends - 1;
        }
    } while (record_ends);
}

ALWAYS_INLINE void scan_blocks(block_reader read_block, bit_lister list_bits, const char *text,
                               size_t from, size_t to, char delimiter, csv_marks *marks) {
    while (from < to) {
        csv_marks found = *marks; /* a copy can stay in registers */
        uint64_t after_return = from > 0 && text[from - 1] == '\r';
        for (; from + BLOCK <= to; from += BLOCK) {
            block_masks block = read_block(text + from, delimiter);
            uint64_t inside = 0;
            /* Once there have been quotes, pairing none costs less than guessing wrongly. */
            if ((found.has_quotes || block.quotes) &&
                !pair_quotes(text, from, delimiter, &block, &found, &inside))
                break;
            uint64_t line_ends =
                block.returns | (block.feeds & ~(block.returns << 1 | after_return));
            uint64_t field_ends = (block.delimiters | line_ends) & ~inside;
            after_return = block.returns >> (BLOCK - 1);
            found.lines += (size_t)__builtin_popcountll(line_ends);
            found.has_non_ascii |= block.has_non_ascii;
            add_records(field_ends, line_ends & ~inside, &found);
            list_bits(field_ends, (uint32_t)from, found.field_ends + found.fields);
            found.fields += (size_t)__builtin_popcountll(field_ends);
        }
        *marks = found;
        csv_kernel_portable(text, from, MIN(from + BLOCK, to), delimiter, marks);
        from += BLOCK;
    }
}

#endif
