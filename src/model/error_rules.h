/* When unknown=error and missing=error refuse a row. A batch, a lone row and the exports all ask
 * here, so they refuse the same rows. */
#ifndef CATENC_MODEL_ERROR_RULES_H
#define CATENC_MODEL_ERROR_RULES_H

#include "kinds/kind.h"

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
static inline size_t judged_lists(const fit_plan *plan, const feature *asked,
                                  const size_t **lists) {
    const bool by_parts = model_kind_of(asked)->computes_every_row;
    *lists = by_parts ? plan->vocabularies[asked->vocabulary].parts : &asked->vocabulary;
    return by_parts ? asked->part_count : 1;
}

/* `parts` holds a key for each of the feature's columns. */
catenc_status ce_fail_unseen(const fit_plan *plan, const feature *asked, const key *parts,
                             int64_t row, catenc_error *error);

#endif
