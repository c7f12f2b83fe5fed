/* All of the library's memory. Blocks start zeroed, and large ones sit on huge pages.
 *
 * - A block's capacity lies in a header before it, so arrays need no field for it. Only
 *   ce_release may free a block, and it takes NULL.
 * - A block that was ever allocated or reserved unset may hold anything in its spare room, so
 *   keep to one of the two ways.
 * - Growing a block may move it. */
#ifndef CATENC_BASE_MEMORY_H
#define CATENC_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* NULL when memory has run out or the size overflows; never for a count of 0. */
void *ce_allocate(size_t count, size_t size);
/* The same for a caller that will write every element before it reads any. */
void *ce_allocate_unset(size_t count, size_t size);
void ce_release(const void *block);
void *ce_duplicate(const void *data, size_t count, size_t size);
char *ce_duplicate_text(const char *data, size_t length);

/* Makes `*block`, which may be NULL, hold at least `count` elements; new ones are zero. Growth is
 * geometric. On failure the block is as it was. `block` is the address of any object pointer. */
bool ce_reserve(void *block, size_t count, size_t size);
bool ce_reserve_unset(void *block, size_t count, size_t size);
/* Gives memory back, if it can, where the block is far larger than `count` elements. */
void ce_shrink(void *block, size_t count, size_t size);

/* Each returns from the calling function when memory has run out. */
#define ALLOCATE(pointer, count, error)                                                            \
    do {                                                                                           \
        (pointer) = ce_allocate(count, sizeof *(pointer));                                         \
        if (!(pointer))                                                                            \
            return FAIL_MEMORY(error);                                                             \
    } while (0)
#define ALLOCATE_UNSET(pointer, count, error)                                                      \
    do {                                                                                           \
        (pointer) = ce_allocate_unset(count, sizeof *(pointer));                                   \
        if (!(pointer))                                                                            \
            return FAIL_MEMORY(error);                                                             \
    } while (0)
#define RESERVE(pointer, count, error)                                                             \
    do {                                                                                           \
        if (!ce_reserve((void *)&(pointer), count, sizeof *(pointer)))                             \
            return FAIL_MEMORY(error);                                                             \
    } while (0)
#define RESERVE_UNSET(pointer, count, error)                                                       \
    do {                                                                                           \
        if (!ce_reserve_unset((void *)&(pointer), count, sizeof *(pointer)))                       \
            return FAIL_MEMORY(error);                                                             \
    } while (0)

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Asks for a line of a large array. More such requests can be under way at once where they stop
 * at the second-level cache. */
ALWAYS_INLINE void prefetch(const void *place) {
    __builtin_prefetch(place, 0, 2);
}

/* Asks for a line that is about to be written, which another core may hold. */
ALWAYS_INLINE void prefetch_to_write(const void *place) {
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(*(const char *)place)); /* older processors ignore it */
#else
    __builtin_prefetch(place, 1);
#endif
}

/* How many bytes ahead to ask for an array that is read or written in order: the processor's own
 * prefetch stops at each page. */
enum { STREAM_AHEAD = 2048 };

/* Asks for what lies `distance` bytes on, which need not exist. */
ALWAYS_INLINE void prefetch_past(const void *place, size_t distance) {
    prefetch((const void *)((uintptr_t)place + distance)); // NOLINT(performance-no-int-to-ptr)
}

/* For a loop that is about to go through `bytes` of a longer array: asks for a later stretch. */
ALWAYS_INLINE void prefetch_stream(const void *start, size_t bytes) {
    for (size_t line = 0; line < bytes; line += 64)
        prefetch_past(start, 2 * STREAM_AHEAD + line);
}

#endif
