/* From the columns of a batch, or the texts of a lone row, to those of some terms.
 *
 * A plain column is passed through with no copy. The steps of a term run from the innermost out,
 * and every step's column lasts until the terms are cleared, since the next may borrow from it. */
#ifndef CATENC_TERMS_BINDING_H
#define CATENC_TERMS_BINDING_H

#include "batch/batch.h"
#include "terms/term.h"

/* Starts as {0}, and borrows from the batch. Read-only once bound, so threads share it. */
typedef struct {
    derived_column *columns; /* by term; `keys` has the term's name */
    size_t count;
    derived_column *inner; /* the results of functions that others then read */
    size_t inner_count;
} bound_terms;

/* A term that is NULL is left out. Clear `bound` whatever the outcome. */
catenc_status ce_bind_terms(key_term *const *terms, size_t count, const catenc_batch *batch,
                            const term_rules *rules, bound_terms *bound, catenc_error *error);
void ce_bound_terms_clear(bound_terms *bound);

/* The bytes that ce_term_texts needs for these terms. */
size_t ce_term_room(key_term *const *terms, size_t count);

/* Writes each term's text, given each input's, with no allocation. A term with members gets its
 * input's. */
catenc_status ce_term_texts(key_term *const *terms, size_t count, const catenc_text *inputs,
                            const term_rules *rules, char *room, catenc_text *texts,
                            catenc_error *error);

#endif
