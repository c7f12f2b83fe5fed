/* Rows as they are spelt, before the key rule.
 *
 * The rule is slow beside a lookup, and most keys pass through it unchanged. So a block of rows is
 * first packed into keys just as it is, with no branch on a value. Two things hold for a spelling:
 * within one column, equal spellings have equal keys; and a spelling that equals a canonical key
 * has that key, since the rule leaves a canonical key alone. */
#ifndef CATENC_KEYS_SPELLING_H
#define CATENC_KEYS_SPELLING_H

#include "keys/column.h"

/* Two forms that no canonical key has. The first holds a value's bits in `word`: a date's number,
 * a fraction, an index into levels. The second is a value too wide for that, and equals nothing. */
#define TAIL_BITS UINT32_C(0x40000000)
#define TAIL_UNREAD UINT32_C(0x60000000)

enum { FIRST_LONG = INLINE_BYTES + 1 };

/* Ascending places in a block. */
typedef struct {
    size_t count;
    uint32_t rows[KEY_BLOCK];
} row_list;

/* Spells up to KEY_BLOCK rows into `block`, and lists the long ones. A null is the missing key, and
 * a whole number is its integer. */
void ce_read_spellings(column_run run, bool uses_avx2, key_block *block, row_list *longs);

/* Turns text of up to INLINE_BYTES digits into its integer, as the rule would. Ids held as text are
 * too many to be remembered one by one. */
void ce_read_digits(key *keys, size_t count, bool uses_avx2);

/* The kernels of those two, for multiples of 8, 2, 4 and 4 rows. The first two return whether any
 * key is long, and mark such a key only by its tail's top bit. */
bool ce_read_offsets_avx2(const char *offsets, size_t width, const char *text, size_t count,
                          key *keys);
bool ce_read_views_avx2(const char *views, size_t count, key *keys);
void ce_read_floats_avx2(const char *values, size_t width, size_t count, key *keys);
void ce_read_digits_avx2(key *keys, size_t count);

void ce_list_long_keys(const key *keys, size_t count, row_list *longs);

/* False only where a spelling of the column is surely its canonical key. */
ALWAYS_INLINE bool may_be_changed(const column *source, const key *spelt) {
    if (source->type == TYPE_TUPLE || spelt->tail == TAIL_INTEGER || key_is_missing(*spelt))
        return false;
    if (key_is_long(*spelt))
        return spelt->length > MAX_KEY_BYTES ||
               may_need_rule(load64(spelt->data), (unsigned char)spelt->data[spelt->length - 1]);
    const size_t length = (spelt->tail >> 24) - 1;
    return length - 1 >= INLINE_BYTES ||
           may_need_rule(spelt->word, ((const unsigned char *)spelt)[length - 1]);
}

#endif
