/* The quickest way to find a block of short keys.
 *
 * Every stored key is canonical, and the key rule leaves a canonical key as it is. So text that is
 * found just as it was written needs no rule at all, and only the rest is looked at more closely.
 */
#ifndef CATENC_DICTIONARY_QUICK_H
#define CATENC_DICTIONARY_QUICK_H

#include "dictionary/dictionary.h"

/* Each list is in the order of a block's rows, which count from its first. */
typedef struct {
    size_t count;
    uint32_t rows[KEY_BLOCK];
} row_list;

typedef struct {
    size_t count;
    miss items[KEY_BLOCK];
} miss_list;

/* Returns false, having done nothing, where this way would not be quick. Otherwise writes the ids
 * of the rows that it finds, and lists the others in `missed`, with the id past the dictionary's
 * end. `unsure` has the places in that list of rows to look up again by their canonical keys. */
bool ce_find_quickly(const dictionary *index, const column *source, size_t first, size_t count,
                     uint32_t *ids, miss_list *missed, row_list *unsure);

#endif
