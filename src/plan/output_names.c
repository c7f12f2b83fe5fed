#include "plan/output_names.h"

enum { MOST_WORD_BYTES = 40 };

static bool is_in_word(unsigned char byte) {
    return byte >= 0x80 || byte == '-' || (byte >= '0' && byte <= '9') ||
           ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

void ce_keep_words(byte_buffer *name, size_t start) {
    if (name->failed || name->length == start)
        return;
    size_t end = start;
    bool has_gap = false;
    for (size_t at = start; at < name->length; at++) {
        const char byte = name->data[at];
        if (!is_in_word((unsigned char)byte)) {
            has_gap = true;
            continue;
        }
        if (has_gap && end - start >= MOST_WORD_BYTES)
            break;
        if (has_gap)
            name->data[end++] = '_';
        name->data[end++] = byte;
        has_gap = false;
    }
    name->length = end;
    name->data[end] = '\0';
}

void ce_clean_name(byte_buffer *name, size_t start) {
    for (size_t at = start; !name->failed && at < name->length;) {
        size_t size = ce_printable_length(name->data + at, name->length - at);
        if (size == 0 || strchr(at == 0 ? "\",:[]{}<>=+-@" : "\",:[]{}<>", name->data[at]))
            name->data[at] = '_';
        at += MAX(size, 1);
    }
}

/* LightGBM turns spaces into underscores, so names that differ only so count as one. */
static catenc_status add_name(name_set *taken, const byte_buffer *name, uint32_t *id, bool *is_new,
                              catenc_error *error) {
    char *folded = name->failed ? NULL : ce_duplicate_text(name->data, name->length);
    if (!folded)
        return FAIL_MEMORY(error);
    for (char *space = strchr(folded, ' '); space; space = strchr(space, ' '))
        *space = '_';
    /* The end of a name that is too long for a key is kept, because a suffix goes there. */
    size_t skipped = name->length - MIN(name->length, (size_t)MAX_KEY_BYTES);
    uint32_t count = taken->names->size;
    catenc_status status = ce_dictionary_add(
        taken->names, ce_key_of_bytes(folded + skipped, name->length - skipped), id, error);
    *is_new = taken->names->size > count;
    ce_release(folded);
    return status;
}

catenc_status ce_claim_name(name_set *taken, byte_buffer *name, catenc_error *error) {
    if (!taken->names)
        TRY(ce_dictionary_create(&taken->names, error));
    uint32_t first_id;
    bool is_new;
    TRY(add_name(taken, name, &first_id, &is_new, error));
    for (size_t length = name->length; !is_new;) {
        uint32_t id;
        RESERVE(taken->last_suffixes, taken->names->size, error);
        name->length = length;
        ce_buffer_print(name, "_%u", ++taken->last_suffixes[first_id] + 1);
        TRY(add_name(taken, name, &id, &is_new, error));
    }
    return CATENC_OK;
}

void ce_name_set_clear(name_set *taken) {
    ce_dictionary_free(taken->names);
    ce_release(taken->last_suffixes);
}
