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
} raw_rows;

/* Keys as they were written, laid out as slots with no id. Text that is too long for a slot keeps
 * its first bytes, under a length that no stored key has. */
typedef struct {
    slot keys[KEY_BLOCK];
    uint32_t places[KEY_BLOCK];   /* each key's own slot */
    uint8_t empty[KEY_BLOCK / 8]; /* bits: that slot is empty, or holds another key */
    uint8_t taken[KEY_BLOCK / 8];
} raw_block;

/* Each handles rows `first` to `end` - 1; for AVX2, both are multiples of 8. Probing writes the id
 * in each key's own slot. */
void ce_read_raw(raw_rows rows, size_t first, size_t end, raw_block *block);
void ce_probe_homes(const dictionary *index, size_t first, size_t end, raw_block *block,
                    uint32_t *ids);
void ce_read_raw_avx2(raw_rows rows, size_t end, raw_block *block);
void ce_probe_homes_avx2(const dictionary *index, size_t end, raw_block *block, uint32_t *ids);

#endif
