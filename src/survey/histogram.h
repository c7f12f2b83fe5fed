/* A column's numbers in bounded memory, from which bins of nearly equal size are cut.
 *
 * Numbers share a bucket when their ranks agree but for the last `shift` bits, and the shift is the
 * least that leaves few enough buckets. So a histogram depends on the numbers alone: not on their
 * order, their batches, or the parts that were merged. */
#ifndef CATENC_SURVEY_HISTOGRAM_H
#define CATENC_SURVEY_HISTOGRAM_H

#include "base/buffer.h"
#include "dictionary/dictionary.h"

typedef struct {
    double lowest;
    double highest;
    uint64_t rows;
} bucket;

/* Starts with `bins` set, and the rest zero. */
typedef struct {
    size_t bins;
    uint64_t shift;
    uint64_t has_doubles; /* else its numbers are float32, and stand for their shortest digits */
    dictionary *ranks;    /* an id is a place in `buckets` */
    bucket *buckets;
} histogram;

void ce_histogram_clear(histogram *own);
catenc_status ce_histogram_add(histogram *own, const bucket *added, size_t count,
                               catenc_error *error);
/* Makes the shift at least this, as it must be before another's buckets are added. */
catenc_status ce_histogram_coarsen(histogram *own, uint64_t shift, catenc_error *error);

/* Appends the edges as a list. There is at least one, and fewer than `bins`. */
catenc_status ce_histogram_cut(const histogram *own, byte_buffer *text, catenc_error *error);

static inline size_t histogram_size(const histogram *own) {
    return own->ranks ? own->ranks->size : 0;
}

#endif
