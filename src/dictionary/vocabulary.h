/* The keys of a column or of a cross, read in the same way.
 *
 * A vocabulary only borrows its dictionaries. A cross has no missing key of its own: its tuples
 * hold the ids of their parts' missing keys. */
#ifndef CATENC_DICTIONARY_VOCABULARY_H
#define CATENC_DICTIONARY_VOCABULARY_H

#include "base/buffer.h"
#include "dictionary/lookup.h"

/* A cross's dictionary holds tuples of ids, one from each of its parts' dictionaries. */
typedef struct {
    const dictionary *index;
    size_t part_count; /* 1 for a column, whose only part is `index` */
    const dictionary *parts[MAX_CROSS_PARTS];
} vocabulary;

static inline uint32_t vocabulary_part_id(const vocabulary *keys, uint32_t id, size_t part) {
    return keys->part_count == 1 ? id : dictionary_part(keys->index, id, part);
}

static inline key vocabulary_key(const vocabulary *keys, uint32_t id, size_t part) {
    return dictionary_key(keys->parts[part], vocabulary_part_id(keys, id, part));
}

/* A cross is missing where any of its parts is. */
static inline bool vocabulary_is_missing(const vocabulary *keys, uint32_t id) {
    for (size_t part = 0; part < keys->part_count; part++)
        if (vocabulary_part_id(keys, id, part) == keys->parts[part]->missing_id)
            return true;
    return false;
}

static inline bool vocabulary_has_missing(const vocabulary *keys) {
    for (size_t part = 0; part < keys->part_count; part++)
        if (keys->parts[part]->missing_id != NO_ID)
            return true;
    return false;
}

/* Allocates the list of all ids in sorted order. */
catenc_status ce_vocabulary_sort(const vocabulary *keys, uint32_t **sorted, catenc_error *error);

/* The key as text for people: its parts joined by `separator`, with the word for a missing one. */
void ce_vocabulary_print(const vocabulary *keys, uint32_t id, const char *separator,
                         const char *missing, byte_buffer *text);

/* The column whose row r is the tuple (part_ids[0][r], part_ids[1][r], ...). */
static inline column tuple_column(const char *name, const uint32_t *const *part_ids,
                                  size_t part_count, size_t rows) {
    return (column){.name = name,
                    .type = TYPE_TUPLE,
                    .width = part_count,
                    .rows = rows,
                    .buffers = (const void *const *)part_ids};
}

#endif
