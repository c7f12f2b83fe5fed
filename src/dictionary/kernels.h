/* The two inner loops of a quick find, each portable and in AVX2. */
#ifndef CATENC_DICTIONARY_KERNELS_H
#define CATENC_DICTIONARY_KERNELS_H

#include "dictionary/dictionary.h"

/* Text is loaded this many bytes at a time, whatever its length. */
enum { TEXT_LOAD = 16 };

/* A block's rows: `values` is at the first one's, and `more` is the text or the second part. */
typedef struct {
    column_layout layout;
    const char *values;
    const char *more;
    bool reads_integers; /* whether text of up to eight digits is to become its integer */
} raw_rows;

/* Keys as they were written, laid out as slots with no id. Text that is too long for a slot keeps
 * its first bytes, under a length that no stored key has. */
typedef struct {
    slot keys[KEY_BLOCK];
    uint32_t places[KEY_BLOCK];   /* each key's own slot */
    uint8_t empty[KEY_BLOCK / 8]; /* bits: that slot is empty, or holds another key */
    uint8_t taken[KEY_BLOCK / 8];
} raw_block;

/* Each handles rows `first` to `end` - 1; for AVX2, both are multiples of 8. Placing reads and
 * hashes the keys, and asks for their slots. Probing writes the id in each key's own slot. */
void ce_place_keys(const dictionary *index, raw_rows rows, size_t first, size_t end,
                   raw_block *block);
void ce_probe_homes(const dictionary *index, size_t first, size_t end, raw_block *block,
                    uint32_t *ids);
void ce_place_keys_avx2(const dictionary *index, raw_rows rows, size_t end, raw_block *block);
void ce_probe_homes_avx2(const dictionary *index, size_t end, raw_block *block, uint32_t *ids);

/* A caller's text may end where its memory does. */
ALWAYS_INLINE slot careful_text(catenc_text text) {
    key packed = text.length - 1 < INLINE_BYTES && text.data
                     ? pack_short_text(text.data, text.length)
                     : inline_key(0, 0, INLINE_BYTES + 1);
    return (slot){packed.word, packed.tail, 0};
}

ALWAYS_INLINE void settle_integer(slot *text) {
    size_t length = (text->tail >> 24) - 1;
    uint64_t value;
    if (length - 1 < 8 && parse_short_integer(text->word, length, &value))
        *text = (slot){value, TAIL_INTEGER, 0};
}

#endif
