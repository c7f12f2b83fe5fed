/* What functions share whose keys are small whole numbers, their *codes*.
 *
 * A code depends on a value's key alone, so every container agrees with a lone row's text. */
#ifndef CATENC_TERMS_CODER_H
#define CATENC_TERMS_CODER_H

#include "terms/term.h"

enum { CODE_MISSING = -1, CODE_REFUSED = -2 };

typedef struct {
    /* For a key that is not missing. */
    int32_t (*of_key)(const key_step *step, key value);
    /* The same for up to KEY_BLOCK stored values, with anything for a null. It returns false to
     * leave them to `of_key`, and never meets levels. */
    bool (*of_values)(const key_step *step, column_run run, int32_t *codes);
    /* What a refused key is not, and the remedy. */
    const char *(*fault)(key value);
} coder;

/* As a key_function's `derive`. No code is above `largest`. */
catenc_status ce_code_column(const coder *how, int32_t largest, const key_step *step,
                             const column *source, const term_rules *rules, derived_column *result,
                             catenc_error *error);
/* As its `derive_text`, with NUMBER_TEXT bytes of room. */
catenc_status ce_code_text(const coder *how, const key_step *step, const char *name,
                           const term_rules *rules, catenc_text *text, char *room,
                           catenc_error *error);

/* A row's key with its blanks trimmed, or the missing key if it stands for one. */
key ce_value_key(const column *source, size_t row, const term_rules *rules,
                 char printed[CATENC_KEY_BUFFER]);
catenc_status ce_refuse_value(const coder *how, const key_step *step, const char *name, key value,
                              int64_t row, catenc_error *error);

#endif
