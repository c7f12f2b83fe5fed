#include "support/allocator.h"

#include <sys/mman.h>

#include "support/fitted.h"

size_t allocations, live_blocks, smallest_counted, refused_allocation, remappings, mapped_bytes;
static bool refuses_all;

static bool is_refused(size_t size) {
    return refuses_all || (size >= smallest_counted && ++allocations == refused_allocation);
}

#define WRAPPED(name, parameters, arguments, size, is_new, failure)                                \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters {                                                               \
        if (is_refused(size))                                                                      \
            return failure;                                                                        \
        live_blocks += (is_new);                                                                   \
        return __real_##name arguments;                                                            \
    }

WRAPPED(malloc, (size_t size), (size), size, 1, NULL)
WRAPPED(calloc, (size_t count, size_t size), (count, size), (count * size), 1, NULL)
WRAPPED(realloc, (void *block, size_t size), (block, size), size, !block, NULL)
WRAPPED(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size, 1, NULL)

void *__real_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset);
void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
    if (is_refused(size))
        return MAP_FAILED;
    mapped_bytes += size;
    return __real_mmap(address, size, protection, flags, file, offset);
}

/* The library only moves a page over another. */
void *__real_mremap(void *block, size_t old_size, size_t size, int flags, void *target);
void *__wrap_mremap(void *block, size_t old_size, size_t size, int flags, void *target) {
    remappings++;
    if (is_refused(size))
        return MAP_FAILED;
    mapped_bytes -= size;
    return __real_mremap(block, old_size, size, flags, target);
}

void __real_free(void *block);
void __wrap_free(void *block) {
    live_blocks -= block != NULL;
    __real_free(block);
}

int __real_munmap(void *block, size_t size);
int __wrap_munmap(void *block, size_t size) {
    mapped_bytes -= size;
    return __real_munmap(block, size);
}

void drop_kept_pages(void) {
    refuses_all = true;
    assert_null(catenc_bytes_create(1 << 22));
    refuses_all = false;
}
