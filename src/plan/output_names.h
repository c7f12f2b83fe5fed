/* Making the name of an output column safe, and unlike any other.
 *
 * Names hold users' text, from columns and keys. Each routine edits the end of a buffer in
 * place, and leaves one that has failed to grow alone. */
#ifndef CATENC_PLAN_OUTPUT_NAMES_H
#define CATENC_PLAN_OUTPUT_NAMES_H

#include "base/buffer.h"
#include "dictionary/dictionary.h"

/* Replaces, from byte `start` on, what LightGBM, XGBoost, a terminal or a spreadsheet would
 * refuse or misread. */
void ce_clean_name(byte_buffer *name, size_t start);

/* Keeps, from byte `start` on, the first few words and numbers, with one _ between them. */
void ce_keep_words(byte_buffer *name, size_t start);

/* Starts as {0}. */
typedef struct {
    dictionary *names;
    uint32_t *last_suffixes; /* by id, so that many equal names take linear time */
} name_set;

/* Adds the name to `taken`, first appending _2, _3, ... if that is needed to make it new. */
catenc_status ce_claim_name(name_set *taken, byte_buffer *name, catenc_error *error);
void ce_name_set_clear(name_set *taken);

#endif
