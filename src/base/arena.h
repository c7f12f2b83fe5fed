/* Many small blocks that come and go one at a time, and are all freed at once.
 *
 * Room is made ahead, so that taking a block cannot fail. A block that is given back serves the
 * next one of its size, so memory follows the most that was ever in use. */
#ifndef CATENC_BASE_ARENA_H
#define CATENC_BASE_ARENA_H

#include "base/memory.h"

enum { SIZE_CLASSES = 128 };

/* Starts as {0}. */
typedef struct {
    char *next;
    size_t left;
    size_t slab_bytes;
    void *slabs; /* each opens with a pointer to the one before, like a free block */
    void *free[SIZE_CLASSES];
} arena;

/* What a block of so many bytes takes up. */
size_t ce_arena_size(size_t bytes);
/* Makes room for blocks that take up so much together. */
catenc_status ce_arena_reserve(arena *own, size_t bytes, catenc_error *error);
/* Zeros, aligned for any type. */
void *ce_arena_take(arena *own, size_t bytes);
void ce_arena_give(arena *own, void *block, size_t bytes);
void ce_arena_clear(arena *own);

#endif
