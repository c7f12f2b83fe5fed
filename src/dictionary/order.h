/* Sorting ids: by their keys, by their counts, or by any 64-bit rank.
 *
 * Every sort is stable, so the result follows from the input alone, and none has a slow worst
 * case. */
#ifndef CATENC_DICTIONARY_ORDER_H
#define CATENC_DICTIONARY_ORDER_H

#include "dictionary/dictionary.h"

/* Each allocates a list of all ids in the contract's sorted order: numeric when every key is an
 * integer, else by bytes, with missing last. Tuples sort by their parts' orders in turn. */
catenc_status ce_sorted_ids(const dictionary *index, uint32_t **sorted, catenc_error *error);
catenc_status ce_sorted_tuples(const dictionary *index, const dictionary *const *parts,
                               size_t part_count, uint32_t **sorted, catenc_error *error);

typedef struct {
    uint64_t rank;
    uint32_t id;
} ranked_id;

/* Sorts by rank; equal ranks keep their order. */
catenc_status ce_sort_ranked(ranked_id *items, size_t count, catenc_error *error);
/* The same, given room for as many more. */
void ce_sort_ranked_in(ranked_id *items, ranked_id *spare, size_t count);

/* Puts the ids with the largest counts first; equal counts keep their order. */
catenc_status ce_sort_by_count(uint32_t *ids, size_t count, const double *counts,
                               catenc_error *error);

/* A rank that orders as the number does. A positive double orders as its bits, and a negative
 * one in reverse; the top bit then puts the positive ones last. */
static inline uint64_t rank_of_number(double number) {
    number += 0.0; /* -0 becomes 0 */
    uint64_t bits = load64(&number);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static inline double number_of_rank(uint64_t rank) {
    const uint64_t bits = rank >> 63 ? rank ^ UINT64_C(1) << 63 : ~rank;
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

#endif
