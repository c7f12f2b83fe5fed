/* The inside of a catenc_model and of a catenc_training.
 *
 * - A model never changes once it is laid out and guarded, so any number of threads may read it.
 * - It shares its plan and its dictionaries with the tally, which copies a dictionary before it
 *   adds to it. It owns the rest.
 * - Rows are encoded from *lists* of ids: one for each served vocabulary, in the plan's order,
 *   and then one of buckets for each hash.
 * - A catenc_training has the tables that differ for training rows, and suits only the model of
 *   the same freeze. */
#ifndef CATENC_MODEL_MODEL_H
#define CATENC_MODEL_MODEL_H

#include "kinds/kind.h"
#include "model/strands.h"
#include "tally/folds.h"
#include "tally/positions.h"

typedef struct {
    double *counts;     /* by id: rows, or their weights */
    uint32_t seen_once; /* categories with exactly one row */
    bool has_rounded_ids;
    bool has_checksum; /* only a weighted pool needs one, since its counts are not rows */
    uint32_t checksum;
    second_chance chance; /* set by ce_model_lay_out */
} model_vocabulary;

typedef struct {
    value_table table;
    /* Set by ce_model_lay_out: */
    size_t first_output;
    size_t list; /* which list of ids it is encoded from: its vocabulary's, or a hash's own */
    murmur prefix;
} model_feature;

struct catenc_model {
    fit_plan *plan;
    uint64_t identity; /* tells it from any other in this process */
    int64_t rows;
    dictionary **dictionaries; /* like the next, indexed as the plan's served vocabularies */
    model_vocabulary *vocabularies;
    model_feature *features;
    uint32_t fold_count;
    uint32_t class_count; /* of the target; 0 for numbers */
    dictionary *classes;  /* the class of each output of a target feature, or NULL */
    size_t output_count;
    size_t sparse_width;
    size_t fixed_width; /* the same, but for the entries that go by a row's members */
    size_t list_count;
    strand_set strands;
    catenc_table *guard_warnings; /* see guards/guards.h; NULL for a model from a file */
};

struct catenc_training {
    uint64_t model_identity;
    uint64_t tally_identity;
    int64_t tally_rows;
    fold_plan folds;
    row_positions positions;
    atomic_bool follows_head; /* see ce_positions_check_batch; the one field that changes */
    size_t table_count;
    value_table *tables; /* by feature; empty where training rows get the model's values */
    /* By feature: NULL or, for members out of fold, each id's fold if it has only one. Any other
     * id, the two past the vocabulary too, has MAX_FOLDS. */
    uint8_t **sole_folds;
};

/* An empty model, which shares the plan. */
catenc_status ce_model_start(fit_plan *plan, catenc_model **started, catenc_error *error);

/* Places the features' outputs, once their tables are filled. */
catenc_status ce_model_lay_out(catenc_model *model, catenc_error *error);

/* The sum of a vocabulary's counts. */
double ce_pool_weight(const catenc_model *model, size_t index);

static inline vocabulary model_keys(const catenc_model *model, size_t index) {
    return plan_vocabulary(model->plan, model->dictionaries, index);
}

static inline uint32_t model_unseen_id(const catenc_model *model, const feature *asked) {
    return asked->vocabulary == NO_INDEX ? NO_ID : model->dictionaries[asked->vocabulary]->size;
}

static inline bool feature_has_members(const feature *asked) {
    return term_has_members(asked->parts[0]);
}

static inline bool rule_fills_every_column(rule applied) {
    return applied.kind == RULE_NUMBER && applied.number != 0;
}

/* Whether a sparse row has at most an entry for each of its keys. */
static inline bool has_entry_by_key(const feature *asked) {
    return form_of(asked) != FORM_VALUES && !rule_fills_every_column(asked->unknown) &&
           !rule_fills_every_column(asked->missing);
}

static inline bool model_is_multiclass(const catenc_model *model) {
    return model->classes && plan_is_multiclass(model->plan, model->class_count);
}

#endif
