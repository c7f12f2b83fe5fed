/* A model as plain lookups, from which the exports build SQL and ONNX.
 *
 * Every rule is already applied here, so an export only carries tables:
 * - A key's text leads to an id. Any other text has the id `size`, and a missing key has
 *   `missing_id`, which is `size + 1` where the pool had none.
 * - A cross's tuple of ids leads to an id. Any other tuple has `size + 1` if a part is missing, and
 *   else `size`.
 * - A feature has a row of values for each of those `size + 2` ids. */
#ifndef CATENC_REPORT_LOOKUPS_H
#define CATENC_REPORT_LOOKUPS_H

#include "catenc/catenc.h"

typedef enum {
    /* A row a feature: its vocabulary, outputs and errors, or why it is no lookup. */
    LOOKUP_FEATURES,
    /* A row for each column of a vocabulary; one of a cross names an earlier vocabulary. */
    LOOKUP_VOCABULARIES,
    /* One row: whether the fit has keys=exact. */
    LOOKUP_KEY_RULE,
    /* The texts of the fit's missing=[...]. */
    LOOKUP_MISSING_TEXTS,
    /* The rest are of the vocabulary, or for values the feature, that `index` gives. */
    LOOKUP_STEPS, /* a row for each argument of each key function, the innermost first */
    LOOKUP_KEYS,  /* each text or tuple that has an id, perhaps more than once */
    LOOKUP_VALUES /* for one-hot, the column that is 1, or -1 for zeros, -2 for the unknown number
                     and -3 for the missing one */
} lookup_topic;

catenc_status ce_report_lookups(const catenc_model *model, lookup_topic topic, size_t index,
                                catenc_table **result, catenc_error *error);

#endif
