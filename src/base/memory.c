#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

/* Lies before each block. Its size keeps mapped blocks aligned to cache lines. */
typedef struct {
    size_t capacity;
    size_t mapped; /* the mapping's length, or 0 for a block from the heap */
    char padding[48];
} header;

#ifdef HAS_HUGE_PAGES
#define SMALLEST_MAPPING (HUGE_PAGE / 2)

static size_t used_length(const header *block) {
    return block->capacity + sizeof(header);
}

/* Maps a new block, or makes `old` larger. Its addresses grow geometrically; its pages need not. */
static header *map_block(header *old, size_t capacity, bool zeroed) {
    size_t used = (capacity + sizeof(header) + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    size_t old_used = old ? used_length(old) : 0;
    size_t mapped = old ? old->mapped : 0;
    char *start = (char *)old;
    if (!old || used > mapped) {
        mapped = MAX(used, 2 * mapped);
        start = ce_pages_map(mapped);
        if (!start)
            return NULL;
        if (old)
            ce_pages_move((char *)old, old_used, old->mapped, start);
    }
    ce_pages_fill(start + old_used, used - old_used, zeroed);
    header *block = (header *)(void *)start;
    *block = (header){.capacity = used - sizeof(header), .mapped = mapped};
    return block;
}

static void unmap_block(header *block) {
    ce_pages_unmap((char *)block, used_length(block), block->mapped);
}
#else
#define SMALLEST_MAPPING SIZE_MAX
#define map_block(old, capacity, zeroed) ((void)(zeroed), (header *)NULL)
#define unmap_block(block) ((void)0)
#endif

static bool byte_size(size_t count, size_t size, size_t *bytes) {
    return !__builtin_mul_overflow(count, size, bytes) && *bytes < SIZE_MAX / 4;
}

static header *header_of(const void *block) {
    return (header *)block - 1;
}

static void *allocate(size_t count, size_t size, bool zeroed) {
    size_t bytes;
    if (!byte_size(count, size, &bytes))
        return NULL;
    header *block;
    if (bytes >= SMALLEST_MAPPING) {
        block = map_block(NULL, bytes, zeroed);
    } else {
        block = calloc(1, sizeof(header) + bytes);
        if (block)
            block->capacity = bytes;
    }
    return block ? block + 1 : NULL;
}

void *ce_allocate(size_t count, size_t size) {
    return allocate(count, size, true);
}

void *ce_allocate_unset(size_t count, size_t size) {
    return allocate(count, size, false);
}

void ce_release(const void *block) {
    if (!block)
        return;
    header *start = header_of(block);
    if (start->mapped)
        unmap_block(start);
    else
        free(start);
}

void *catenc_bytes_create(size_t size) {
    return ce_allocate_unset(size, 1);
}

void catenc_bytes_free(void *bytes) {
    ce_release(bytes);
}

void *ce_duplicate(const void *data, size_t count, size_t size) {
    void *copy = ce_allocate(count, size);
    if (copy && data)
        memcpy(copy, data, count * size);
    return copy;
}

char *ce_duplicate_text(const char *data, size_t length) {
    char *copy = ce_allocate(length + 1, 1);
    if (copy && length > 0)
        memcpy(copy, data, length);
    return copy;
}

static bool reserve(void *block, size_t count, size_t size, bool zeroed) {
    size_t bytes;
    void *old;
    memcpy(&old, block, sizeof old);
    if (!byte_size(count, size, &bytes))
        return false;
    size_t capacity = old ? header_of(old)->capacity : 0;
    if (old && bytes <= capacity)
        return true;
    void *grown;
    if (old && header_of(old)->mapped) {
        header *moved = map_block(header_of(old), bytes, zeroed);
        grown = moved ? moved + 1 : NULL;
    } else {
        grown = allocate(MAX(bytes, capacity * 2), 1, zeroed);
        if (grown && old) {
            memcpy(grown, old, capacity);
            ce_release(old);
        }
    }
    if (grown)
        memcpy(block, &grown, sizeof grown);
    return grown != NULL;
}

bool ce_reserve(void *block, size_t count, size_t size) {
    return reserve(block, count, size, true);
}

bool ce_reserve_unset(void *block, size_t count, size_t size) {
    return reserve(block, count, size, false);
}

void ce_shrink(void *block, size_t count, size_t size) {
    void *old;
    memcpy(&old, block, sizeof old);
    void *smaller = old && header_of(old)->capacity / 8 > count * size + HUGE_PAGE
                        ? ce_duplicate(old, count, size)
                        : NULL;
    if (!smaller)
        return;
    ce_release(old);
    memcpy(block, &smaller, sizeof smaller);
}
