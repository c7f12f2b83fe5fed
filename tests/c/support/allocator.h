/* Counts and refuses the library's allocations. A test that uses this must be linked with the
 * --wrap options in CMakeLists.txt, which route them through allocator.c. */
#ifndef TESTS_SUPPORT_ALLOCATOR_H
#define TESTS_SUPPORT_ALLOCATOR_H

#include <stddef.h>

extern size_t allocations; /* that were asked for */
extern size_t live_blocks;
extern size_t smallest_counted;   /* smaller requests are neither counted nor refused */
extern size_t refused_allocation; /* its number, from 1 */
extern size_t remappings;
extern size_t mapped_bytes;

/* Before the library reports that memory has run out, it gives back the pages that it kept. */
void drop_kept_pages(void);

#endif
