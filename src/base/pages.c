#include "base/pages.h"

#include <assert.h>

#ifdef HAS_HUGE_PAGES

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_KEPT_PAGES = 256 };

/* A page belongs to whoever swaps it out of its place, so there is no lock for a fork to inherit.
 */
static char *_Atomic kept[MOST_KEPT_PAGES];

/* Each goes on from `*place`, so that a whole block takes one pass over the list. */
static char *take_page(size_t *place) {
    for (char *page; *place < MOST_KEPT_PAGES; ++*place)
        if (kept[*place] && (page = atomic_exchange(&kept[*place], NULL)))
            return page;
    return NULL;
}

static bool keep_page(char *page, size_t *place) {
    for (char *none; *place < MOST_KEPT_PAGES; ++*place) {
        none = NULL;
        if (!kept[*place] && atomic_compare_exchange_strong(&kept[*place], &none, page))
            return true;
    }
    return false;
}

static char *map_at(char *address, size_t length) {
    return mmap(address, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

char *ce_pages_map(size_t length) {
    assert(length % HUGE_PAGE == 0);
    char *mapped = map_at(NULL, length + HUGE_PAGE);
    size_t place = 0;
    for (char *page; mapped == MAP_FAILED && (page = take_page(&place));) {
        munmap(page, HUGE_PAGE);
        mapped = map_at(NULL, length + HUGE_PAGE);
    }
    if (mapped == MAP_FAILED)
        return NULL;
    size_t lead = -(uintptr_t)mapped % HUGE_PAGE;
    if (lead > 0)
        munmap(mapped, lead);
    munmap(mapped + lead + length, HUGE_PAGE - lead);
    madvise(mapped + lead, length, MADV_HUGEPAGE);
    return mapped + lead;
}

/* One at a time, since a block's pages may come from many mappings. */
static void move_page(char *from, char *to) {
    if (mremap(from, HUGE_PAGE, HUGE_PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, to) != MAP_FAILED)
        return;
    char *mended = map_at(to, HUGE_PAGE); /* the failure may have left a hole */
    if (mended != to && mended != MAP_FAILED)
        munmap(mended, HUGE_PAGE);
    memcpy(to, from, HUGE_PAGE);
    munmap(from, HUGE_PAGE);
}

void ce_pages_fill(char *start, size_t length, bool zeroed) {
    size_t place = 0;
    char *end = start;
    for (char *page; end < start + length && (page = take_page(&place)); end += HUGE_PAGE)
        move_page(page, end);
    if (zeroed)
        memset(start, 0, (size_t)(end - start));
}

void ce_pages_move(char *from, size_t used, size_t length, char *to) {
    for (size_t done = 0; done < used; done += HUGE_PAGE)
        move_page(from + done, to + done);
    if (used < length)
        munmap(from + used, length - used);
}

void ce_pages_unmap(char *start, size_t used, size_t length) {
    size_t place = 0;
    size_t done = 0;
    used = used < MOST_KEPT_PAGES * HUGE_PAGE ? used : MOST_KEPT_PAGES * HUGE_PAGE;
    if (madvise(start, used, MADV_FREE) == 0)
        while (done < used && keep_page(start + done, &place))
            done += HUGE_PAGE;
    if (done < length)
        munmap(start + done, length - done);
}

size_t catenc_trim_memory(void) {
    size_t place = 0;
    size_t bytes = 0;
    for (char *page; (page = take_page(&place)); place++, bytes += HUGE_PAGE)
        munmap(page, HUGE_PAGE);
    return bytes;
}

#else

size_t catenc_trim_memory(void) {
    return 0;
}

#endif
