#include "spec/names.h"

void ce_default_name(const feature *named, byte_buffer *name) {
    for (size_t part = 0; part < named->part_count; part++) {
        ce_buffer_append_string(name, part > 0 ? "_x_" : "");
        ce_term_label(named->parts[part], name);
    }
    if (named->of)
        ce_buffer_print(name, "_%s", named->of);
    ce_buffer_print(name, "_%s", named->kind->name);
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

/* Compares the names as the user would write them, before any is cleaned. */
static catenc_status refuse_repeats(const spec *plan, dictionary *seen, byte_buffer *name,
                                    catenc_error *error) {
    for (size_t i = 0; i < plan->feature_count; i++) {
        const feature *named = &plan->features[i];
        name->length = 0;
        if (named->name)
            ce_buffer_append_string(name, named->name);
        else
            ce_default_name(named, name);
        if (name->failed)
            return FAIL_MEMORY(error);
        uint32_t id;
        TRY(ce_dictionary_add(seen, ce_key_of_bytes(name->data, name->length), &id, error));
        if (id != i)
            return FAIL(error, CATENC_BAD_USAGE,
                        "features %u and %zu would both be named %s; give one of them another name "
                        "with name=",
                        id + 1, i + 1, ce_quote(name->data, name->length).text);
    }
    return CATENC_OK;
}

/* The user's names are claimed first, and stay as they were given. */
static catenc_status make_up_names(spec *plan, name_set *taken, byte_buffer *name,
                                   catenc_error *error) {
    for (size_t i = 0; i < plan->feature_count; i++) {
        if (!plan->features[i].name)
            continue;
        name->length = 0;
        ce_buffer_append_string(name, plan->features[i].name);
        TRY(ce_claim_name(taken, name, error));
    }
    for (size_t i = 0; i < plan->feature_count; i++) {
        if (plan->features[i].name)
            continue;
        name->length = 0;
        ce_default_name(&plan->features[i], name);
        ce_clean_name(name, 0);
        TRY(ce_claim_name(taken, name, error));
        if (name->length > MAX_KEY_BYTES)
            return FAIL(error, CATENC_PAST_LIMIT,
                        "feature %zu's name is longer than the limit of 1 MiB; use name=", i + 1);
        TRY(ce_buffer_finish(name, &plan->features[i].name, error));
    }
    return CATENC_OK;
}

catenc_status ce_name_features(spec *plan, catenc_error *error) {
    dictionary *seen;
    TRY(ce_dictionary_create(&seen, error));
    byte_buffer name = {0};
    name_set taken = {0};
    catenc_status status = refuse_repeats(plan, seen, &name, error);
    if (status == CATENC_OK)
        status = make_up_names(plan, &taken, &name, error);
    ce_dictionary_free(seen);
    ce_name_set_clear(&taken);
    ce_release(name.data);
    return status;
}
