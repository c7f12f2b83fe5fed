/* The inside of a catenc_encoder. */
#ifndef CATENC_MODEL_ENCODER_H
#define CATENC_MODEL_ENCODER_H

#include "model/model.h"

/* What new rows have met in one list of ids. A missing key is not also counted as unseen. */
typedef struct {
    int64_t unseen; /* keys, of which a row with members may have several */
    int64_t missing;
    int64_t example_row; /* the first with an unseen key, where there is one */
    quoted example;
    uint32_t checksum; /* of the ids, while these may yet prove to be the training rows */
    /* For members alone: all of them, and the rows with only unseen ones. */
    int64_t members;
    int64_t unseen_rows;
    int64_t unseen_parts; /* for a cross of two: the unseen rows in which either key is too */
    double unseen_in_new_groups; /* the share to expect, or 0; see report/groups.h */
} list_counters;

struct catenc_encoder {
    const catenc_model *model;
    int64_t rows;
    list_counters *counters; /* by list */
    struct row_plan *row;    /* for catenc_encoder_transform_row */
};

catenc_status ce_row_plan_create(const catenc_model *model, struct row_plan **created,
                                 catenc_error *error);
void ce_row_plan_free(struct row_plan *plan);

void ce_counters_add(list_counters *counters, const list_counters *other);

/* The errors for a key under unknown=error, and for too wide a dense output. `parts` holds a key
 * for each of the feature's columns. */
catenc_status ce_fail_unseen(const spec *plan, const feature *asked, const key *parts, int64_t row,
                             catenc_error *error);
catenc_status ce_check_dense_width(size_t outputs, catenc_error *error);

/* For a hash, which has no dictionary to miss in. */
static inline void forget_missing_texts(const spec *plan, const feature *asked, key *parts) {
    for (size_t part = 0; plan->options.missing.keys && part < asked->part_count; part++)
        if (stands_for_missing(term_missing_keys(plan, asked->parts[part]), parts[part]))
            parts[part] = MISSING_KEY;
}

static inline bool feature_may_refuse(const feature *asked) {
    return asked->unknown.kind == RULE_ERROR || asked->missing.kind == RULE_ERROR;
}

/* Whether a row meets unknown=error. A missing key that the pool lacks does, unless it has a rule
 * of its own. */
static inline bool refuses_unseen(const feature *asked, const dictionary *index, uint32_t id) {
    return asked->unknown.kind == RULE_ERROR &&
           (id == unseen_id(index) ||
            (id == unseen_missing_id(index) && asked->missing.kind == RULE_CATEGORY));
}

/* The lists whose ids say if a feature's key is unseen: a kind that computes every row asks only
 * that each part be known. Returns their count. */
static inline size_t judged_lists(const spec *plan, const feature *asked, const size_t **lists) {
    const bool by_parts = encoding_of(asked)->computes_every_row;
    *lists = by_parts ? plan->vocabularies[asked->vocabulary].parts : &asked->vocabulary;
    return by_parts ? asked->part_count : 1;
}

#endif
