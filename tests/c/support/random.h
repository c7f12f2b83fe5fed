/* A small seeded generator, so that a failing case is the same on every machine. */
#ifndef TESTS_SUPPORT_RANDOM_H
#define TESTS_SUPPORT_RANDOM_H

#include <stddef.h>
#include <stdint.h>

uint64_t random_next(uint64_t *state);
/* In [0, limit). */
size_t random_below(uint64_t *state, size_t limit);
/* In [0, 1). */
double random_uniform(uint64_t *state);

#endif
