#include "survey/histogram.h"

#include <assert.h>
#include <math.h>

#include "dictionary/order.h"
#include "terms/bins.h"

enum { FEWEST_BUCKETS = 16384, BUCKETS_A_BIN = 128 };

/* Half a step of a float32, in ranks. It puts a float32 and its shortest digits in one bucket. */
#define HALF_STEP (UINT64_C(1) << 28)

void ce_histogram_clear(histogram *own) {
    ce_dictionary_free(own->ranks);
    ce_release(own->buckets);
}

static catenc_status add_block(histogram *own, const bucket *added, size_t count,
                               catenc_error *error) {
    key keys[KEY_BLOCK];
    uint32_t ids[KEY_BLOCK];
    if (!own->ranks)
        TRY(ce_dictionary_create(&own->ranks, error));
    RESERVE(own->buckets, own->ranks->size + count, error);
    for (size_t i = 0; i < count; i++)
        keys[i] =
            integer_key((int64_t)((rank_of_number(added[i].lowest) + HALF_STEP) >> own->shift));
    ce_dictionary_find_block(own->ranks, keys, count, ids);
    for (size_t i = 0; i < count; i++) {
        if (ids[i] == NO_ID)
            TRY(ce_dictionary_add(own->ranks, keys[i], &ids[i], error));
        bucket *kept = &own->buckets[ids[i]];
        *kept = kept->rows == 0
                    ? added[i]
                    : (bucket){MIN(kept->lowest, added[i].lowest),
                               MAX(kept->highest, added[i].highest), kept->rows + added[i].rows};
    }
    return CATENC_OK;
}

catenc_status ce_histogram_coarsen(histogram *own, uint64_t shift, catenc_error *error) {
    assert(shift < 64);
    if (shift <= own->shift)
        return CATENC_OK;
    histogram finer = *own;
    *own = (histogram){.bins = finer.bins, .shift = shift, .has_doubles = finer.has_doubles};
    catenc_status status = CATENC_OK;
    for (size_t done = 0, size = histogram_size(&finer); status == CATENC_OK && done < size;
         done += KEY_BLOCK)
        status = add_block(own, finer.buckets + done, MIN(KEY_BLOCK, size - done), error);
    ce_histogram_clear(&finer);
    return status;
}

catenc_status ce_histogram_add(histogram *own, const bucket *added, size_t count,
                               catenc_error *error) {
    for (size_t done = 0; done < count; done += KEY_BLOCK) {
        TRY(add_block(own, added + done, MIN(KEY_BLOCK, count - done), error));
        while (histogram_size(own) > MAX(FEWEST_BUCKETS, BUCKETS_A_BIN * own->bins))
            TRY(ce_histogram_coarsen(own, own->shift + 1, error));
    }
    return CATENC_OK;
}

/* The rows of a bin. A bucket with more cannot be split, so it counts as one full bin, and the
 * other bins share what is left. */
static double bin_rows(const histogram *own) {
    double share = INFINITY;
    for (;;) {
        uint64_t rows = 0;
        size_t bins = own->bins;
        for (size_t i = 0; i < histogram_size(own); i++) {
            const bool is_full = (double)own->buckets[i].rows > share;
            rows += is_full ? 0 : own->buckets[i].rows;
            bins -= is_full;
        }
        if (!((double)rows / (double)bins < share))
            return share;
        share = (double)rows / (double)bins;
    }
}

/* A number of few digits from `below` on, and well short of `above`. */
static double edge_between(double below, double above) {
    const double gap = above - below;
    for (int digits = 1; below != floor(below) && isfinite(gap) && digits < 16; digits++) {
        const double edge = ce_round_digits(below + gap / 4, digits);
        if (edge >= below && edge - below <= gap / 2)
            return edge;
    }
    return below;
}

static double spelt(const histogram *own, double number) {
    return own->has_doubles ? number : ce_spelt_float((float)number);
}

/* A bucket goes to the bin that its middle row falls in. */
static void print_edges(const histogram *own, const ranked_id *order, byte_buffer *text) {
    const size_t size = histogram_size(own);
    const double share = size > own->bins ? bin_rows(own) : 1;
    const char *separator = "";
    double before = 0;
    for (size_t i = 0, last_bin = 0; i < size; i++) {
        const bucket *next = &own->buckets[order[i].id];
        const double rows = MIN((double)next->rows, share);
        const size_t bin = (size_t)((before + rows / 2) / share);
        if (bin > last_bin) {
            const double below = own->buckets[order[i - 1].id].highest;
            const double edge = edge_between(spelt(own, below), spelt(own, next->lowest));
            ce_buffer_print(text, "%s%s", separator, ce_number(edge).text);
            separator = ", ";
        }
        before += rows;
        last_bin = bin;
    }
}

catenc_status ce_histogram_cut(const histogram *own, byte_buffer *text, catenc_error *error) {
    const size_t size = histogram_size(own);
    ranked_id *order;
    ALLOCATE(order, size, error);
    for (uint32_t id = 0; id < size; id++)
        order[id] = (ranked_id){rank_of_number(own->buckets[id].lowest), id};
    const catenc_status status = ce_sort_ranked(order, size, error);
    ce_buffer_append_string(text, "[");
    if (size == 0) /* any edge will do, and this one keeps two counts of one column apart */
        ce_buffer_print(text, "%zu", own->bins);
    else if (size == 1)
        ce_buffer_append_string(text, ce_number(spelt(own, own->buckets->highest)).text);
    else if (status == CATENC_OK)
        print_edges(own, order, text);
    ce_buffer_append_string(text, "]");
    ce_release(order);
    return status;
}
