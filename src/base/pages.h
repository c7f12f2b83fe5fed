/* Huge pages for large blocks, where the platform HAS_HUGE_PAGES.
 *
 * A fresh page costs a fault, and in a virtual machine that can take longer than all the work done
 * in it. So freed pages are kept, up to a limit, and moved into the next block that needs them.
 * They are used before any fresh page, so keeping them never raises the library's peak, and the
 * kernel may take them back whenever memory is short. Safe from any thread, and across a fork. */
#ifndef CATENC_BASE_PAGES_H
#define CATENC_BASE_PAGES_H

#include <stdbool.h>

#include "base/abilities.h"
#include "catenc/catenc.h"

#define HUGE_PAGE ((size_t)2 << 20)

/* Every address and length here is a multiple of HUGE_PAGE. */

/* Zeroed memory that costs nothing until it is touched; or NULL. */
char *ce_pages_map(size_t length);
/* Puts kept pages, while there are any, under a part of a mapping that is still untouched. */
void ce_pages_fill(char *start, size_t length, bool zeroed);
/* Moves the contents to an untouched part of another mapping, and unmaps `from`. */
void ce_pages_move(char *from, size_t used, size_t length, char *to);
/* Ends a mapping, of which the first `used` bytes may be worth keeping. */
void ce_pages_unmap(char *start, size_t used, size_t length);

#endif
