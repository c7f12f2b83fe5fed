/* What only some systems can do. Each ability has a portable fallback, which changes no result. */
#ifndef CATENC_BASE_ABILITIES_H
#define CATENC_BASE_ABILITIES_H

#include <stdint.h> /* any header of the C library defines __GLIBC__ */

#ifdef __linux__
#define HAS_CONTROL_GROUPS /* see quota.h */
#ifdef __GLIBC__
#define HAS_THREAD_PLACEMENT /* see placement.h */
#endif
/* See pages.h. The sanitizers watch only the heap. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define HAS_HUGE_PAGES
#endif
#endif

#endif
