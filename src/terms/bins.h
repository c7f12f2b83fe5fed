/* How bin reads numbers, for the survey that chooses its edges and for the exports. Both must
 * put a number on the same side of an edge as bin does. */
#ifndef CATENC_TERMS_BINS_H
#define CATENC_TERMS_BINS_H

#include "terms/coder.h"

/* The number that its key spells: 0.1 for the float32 nearest to that. */
double ce_spelt_float(float value);

/* How float32 meets the edge in this place. Both are NaN for any other function. */
typedef struct {
    double limit; /* the largest float32 that is not above the edge */
    double twin;  /* the double that counts as the edge, since it is the edge's float32; or NaN */
} float_edge;
float_edge ce_float_edge(const key_step *step, size_t place);

/* Reads rows of one chunk as bin does, with NaN for a missing one. A float32 may be only widened.
 */
catenc_status ce_read_binned(const key_step *step, const column *source, size_t first, size_t count,
                             const term_rules *rules, double *numbers, catenc_error *error);

#endif
