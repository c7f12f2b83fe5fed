/* folded(name): the key without letter case, Unicode form or repeated blanks. */
#include "dictionary/lookup.h"
#include "keys/unicode.h"
#include "terms/made_text.h"

static catenc_status derive_text(const key_step *step, const char *name, const term_rules *rules,
                                 catenc_text *text, char *room, catenc_error *error) {
    (void)step;
    char buffer[NUMBER_TEXT];
    const catenc_text given = ce_canonical_text(*text, rules, buffer);
    *text = (catenc_text){NULL, 0};
    if (!given.data)
        return CATENC_OK;
    TRY(ce_check_foldable(given, name, rules->first_row, error));
    const size_t length = ce_fold_text(given, FOLD_COMPOSED, room, MAX_KEY_BYTES);
    if (length > MAX_KEY_BYTES)
        return ce_check_key_length(ce_key_of_bytes(room, length), name, rules->first_row, error);
    *text = (catenc_text){room, length};
    return CATENC_OK;
}

const key_function ce_function_folded = {.name = "folded",
                                         .derive = ce_derive_by_text,
                                         .derive_text = derive_text,
                                         .room_bytes = MAX_KEY_BYTES};
