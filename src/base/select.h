/* Finding the k-th smallest of some numbers, in time that follows their count. */
#ifndef CATENC_BASE_SELECT_H
#define CATENC_BASE_SELECT_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    double at;
    double next; /* infinity after the greatest */
} neighbours;

/* The numbers that sorting would put at `place` and after it. None may be NaN, and their order is
 * changed. `*seed` only picks pivots: no input is slow by design, and no result depends on it. */
neighbours ce_select(double *numbers, size_t count, size_t place, uint64_t *seed);

#endif
