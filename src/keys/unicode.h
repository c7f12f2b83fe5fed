/* Letter case, Unicode forms and letters, for text that need not be UTF-8.
 *
 * A byte that is no part of a UTF-8 character stands for itself, and counts as a letter. Nothing
 * here allocates. A build without utf8proc knows only ASCII, and must not fold anything else into a
 * key. */
#ifndef CATENC_KEYS_UNICODE_H
#define CATENC_KEYS_UNICODE_H

#include "base/memory.h"

/* Whether this build has utf8proc. */
bool ce_knows_unicode(void);

/* Fails, naming the column, for text that this build cannot fold. */
catenc_status ce_check_foldable(catenc_text text, const char *name, int64_t row,
                                catenc_error *error);

typedef enum { FOLD_COMPOSED, FOLD_DECOMPOSED } folded_form;

/* Writes the text case-folded, in NFKC or NFKD, without invisible characters, and with one space
 * for each inner run of blanks. Returns the whole length, even where only `capacity` bytes fit. */
size_t ce_fold_text(catenc_text text, folded_form form, char *room, size_t capacity);

/* Turns into spaces each character past ASCII that is not a letter, a digit or a mark upon one. */
void ce_blank_out_signs(char *text, size_t length);

static inline bool is_ascii_blank(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

#endif
