/* MurmurHash3 x86_32 with seed 0, a byte at a time, and apart from the library's. */
#ifndef TESTS_SUPPORT_MURMUR_H
#define TESTS_SUPPORT_MURMUR_H

#include <stddef.h>
#include <stdint.h>

int32_t naive_murmur(const char *text, size_t length);

#endif
