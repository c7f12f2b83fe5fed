/* hash: a bucket for each key, as scikit-learn's FeatureHasher chooses it. */
#include "kinds/hashing.h"

#include "kinds/kind.h"

murmur ce_hash_prefix(const feature *asked) {
    murmur hash = {0};
    for (size_t part = 0; part < asked->part_count; part++) {
        /* Members hash alike however they are written, and as scikit-learn's "tags=a" does. */
        const key_term *term = asked->parts[part];
        const char *name = term_has_members(term) ? term->column : term->name;
        ce_murmur_add(&hash, name, strlen(name));
        ce_murmur_add(&hash, part + 1 < asked->part_count ? "*" : "=", 1);
    }
    return hash;
}

uint32_t ce_hash_code(const feature *asked, murmur prefix, const key *parts) {
    bool is_cross = asked->part_count > 1;
    for (size_t part = 0; part < asked->part_count; part++) {
        char buffer[NUMBER_TEXT];
        catenc_text text = ce_key_text(parts[part], buffer);
        if (!text.data && !is_cross)
            return NO_ID;
        if (is_cross) { /* lengths keep the parts apart, whatever they hold */
            uint32_t length = text.data ? (uint32_t)text.length : UINT32_MAX;
            ce_murmur_add(&prefix, (const char *)&length, sizeof length);
        }
        ce_murmur_add(&prefix, text.data, text.length);
    }
    int32_t hash = ce_murmur_finish(&prefix);
    uint32_t size = hash < 0 ? 0 - (uint32_t)hash : (uint32_t)hash;
    return size % (uint32_t)asked->buckets << 1 | (asked->is_signed && hash < 0);
}

static catenc_status fill(const evidence *known, value_table *table, value_table *training,
                          catenc_error *error) {
    (void)training, (void)error;
    table->outputs = ce_least_outputs(known->asked);
    return CATENC_OK;
}

static const char *check(const feature *parsed) {
    if (parsed->gives_index && term_has_members(parsed->parts[0]))
        return "output=index has room for one key a row, and this has several; leave it out, and "
               "ask for sparse output";
    return parsed->buckets == 0 ? "hash needs its number of buckets, as in buckets=1024" : NULL;
}

const model_kind ce_hash = {
    .language = {"hash",
                 OPTION_BUCKETS | OPTION_SIGNED | OPTION_OUTPUT | OPTION_NAME,
                 {RULE_NUMBER, 0},
                 .keeps_no_vocabulary = true,
                 .is_in_format_1 = true,
                 .check = check},
    .outputs = OUTPUTS_BY_BUCKET,
    .fill = fill,
};
