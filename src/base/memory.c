#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Lies before each block. Its size keeps mapped blocks aligned to cache lines. */
typedef struct {
    size_t capacity;
    size_t mapped; /* the mapping's length, or 0 for a block from the heap */
    char padding[48];
} header;

#define HUGE_PAGE ((size_t)2 << 20)

/* The sanitizers watch only the heap. */
#if defined(MADV_HUGEPAGE) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define SMALLEST_MAPPING (HUGE_PAGE / 2)

/* Maps a new block, or moves the pages of `old` into a larger one. */
static header *map_block(header *old, size_t capacity) {
    size_t length = (capacity + sizeof(header) + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    header *block =
        old ? mremap(old, old->mapped, length, MREMAP_MAYMOVE)
            : mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return NULL;
    madvise(block, length, MADV_HUGEPAGE);
    block->mapped = length;
    block->capacity = length - sizeof(header);
    return block;
}
#else
#define SMALLEST_MAPPING SIZE_MAX
#define map_block(old, capacity) ((header *)NULL)
#endif

static bool byte_size(size_t count, size_t size, size_t *bytes) {
    return !__builtin_mul_overflow(count, size, bytes) && *bytes < SIZE_MAX / 4;
}

static header *header_of(const void *block) {
    return (header *)block - 1;
}

void *ce_allocate(size_t count, size_t size) {
    size_t bytes;
    if (!byte_size(count, size, &bytes))
        return NULL;
    header *block;
    if (bytes >= SMALLEST_MAPPING) {
        block = map_block(NULL, bytes);
    } else {
        block = calloc(1, sizeof(header) + bytes);
        if (block)
            block->capacity = bytes;
    }
    return block ? block + 1 : NULL;
}

void ce_release(const void *block) {
    if (!block)
        return;
    header *start = header_of(block);
    if (start->mapped)
        munmap(start, start->mapped);
    else
        free(start);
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

bool ce_reserve(void *block, size_t count, size_t size) {
    size_t bytes;
    void *old;
    memcpy(&old, block, sizeof old);
    if (!byte_size(count, size, &bytes))
        return false;
    size_t capacity = old ? header_of(old)->capacity : 0;
    if (old && bytes <= capacity)
        return true;
    bytes = MAX(bytes, capacity * 2);
    void *grown;
    if (old && header_of(old)->mapped) {
        header *moved = map_block(header_of(old), bytes);
        grown = moved ? moved + 1 : NULL;
    } else {
        grown = ce_allocate(bytes, 1);
        if (grown && old) {
            memcpy(grown, old, capacity);
            ce_release(old);
        }
    }
    if (grown)
        memcpy(block, &grown, sizeof grown);
    return grown != NULL;
}
