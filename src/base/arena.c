#include "base/arena.h"

#include <assert.h>
#include <string.h>

/* Sizes go in steps up to LAST_STEP, and then double. The largest slab fills a huge page. */
enum { STEP = 16, LAST_STEP = 1024, FIRST_SLAB = 8 << 10, LARGEST_SLAB = (2 << 20) - 256 };

size_t ce_arena_size(size_t bytes) {
    return bytes <= LAST_STEP ? (bytes + STEP - 1) / STEP * STEP
                              : (size_t)1 << (64 - __builtin_clzll(bytes - 1));
}

static size_t class_of(size_t size) {
    return size <= LAST_STEP ? size / STEP : LAST_STEP / STEP + (size_t)__builtin_ctzll(size);
}

catenc_status ce_arena_reserve(arena *own, size_t bytes, catenc_error *error) {
    if (bytes <= own->left)
        return CATENC_OK;
    const size_t usual = MIN(MAX(2 * own->slab_bytes, FIRST_SLAB), LARGEST_SLAB);
    const size_t size = MAX(usual, STEP + 2 * bytes);
    char *slab;
    ALLOCATE_UNSET(slab, size, error);
    memcpy(slab, (const void *)&own->slabs, sizeof own->slabs);
    own->slabs = slab;
    own->slab_bytes = usual;
    own->next = slab + STEP;
    own->left = size - STEP;
    return CATENC_OK;
}

void *ce_arena_take(arena *own, size_t bytes) {
    const size_t size = ce_arena_size(bytes);
    void **first = &own->free[class_of(size)];
    void *block = *first;
    if (block) {
        memcpy((void *)first, block, sizeof *first);
    } else {
        assert(size <= own->left);
        block = own->next;
        own->next += size;
        own->left -= size;
    }
    return memset(block, 0, bytes);
}

void ce_arena_give(arena *own, void *block, size_t bytes) {
    void **first = &own->free[class_of(ce_arena_size(bytes))];
    memcpy(block, (const void *)first, sizeof *first);
    *first = block;
}

void ce_arena_clear(arena *own) {
    while (own->slabs) {
        void *slab = own->slabs;
        memcpy((void *)&own->slabs, slab, sizeof own->slabs);
        ce_release(slab);
    }
    *own = (arena){0};
}
