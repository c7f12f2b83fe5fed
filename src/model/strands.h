/* A model's features, cut into sets that share no list of ids.
 *
 * A strand can be encoded apart from the others, and while it runs only its own tables are in the
 * cache. Within one, lists and features keep the model's order, so a cross follows its parts. */
#ifndef CATENC_MODEL_STRANDS_H
#define CATENC_MODEL_STRANDS_H

#include <stddef.h>

typedef struct {
    size_t *lists;
    size_t list_count;
    size_t *features;
    size_t feature_count;
} strand;

typedef struct {
    strand whole; /* everything, for when features must go in order */
    strand *each;
    size_t count;
    size_t most_lists; /* of one strand */
    size_t *room;
} strand_set;

#endif
