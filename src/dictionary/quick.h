/* The quickest way to find a block of short keys.
 *
 * Every stored key is canonical, and the key rule leaves a canonical key as it is. So text that is
 * found just as it was written needs no rule at all, and only the rest is looked at more closely.
 */
#ifndef CATENC_DICTIONARY_QUICK_H
#define CATENC_DICTIONARY_QUICK_H

#include "dictionary/dictionary.h"

/* Rows of a block, counted from its first, in order. */
typedef struct {
    size_t count;
    uint32_t rows[KEY_BLOCK];
} row_list;

/* Returns false, having done nothing, where this way would not be quick. Otherwise writes the ids
 * of the rows that it finds, and lists the others in `missed`, with the id past the dictionary's
 * end. Those of them that are also in `unsure` must be looked up again by their canonical keys. */
bool ce_find_quickly(const dictionary *index, const column *source, size_t first, size_t count,
                     uint32_t *ids, row_list *missed, row_list *unsure);

#endif
