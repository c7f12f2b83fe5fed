/* The tables that describe a model, and what they share.
 *
 * A report only reads, and its table owns a copy of every text, so it outlives the model. An
 * `index` is that of a served vocabulary. */
#ifndef CATENC_REPORT_REPORT_H
#define CATENC_REPORT_REPORT_H

#include "base/table.h"
#include "model/model.h"

catenc_status ce_report_inputs(const fit_plan *plan, catenc_table **result, catenc_error *error);
catenc_status ce_report_outputs(const catenc_model *model, catenc_table **result,
                                catenc_error *error);
catenc_status ce_report_fit_warnings(const catenc_model *model, catenc_table **result,
                                     catenc_error *error);

/* Appends the name of one output of a feature that has a column for each class. */
void ce_print_class_output(const catenc_model *model, const feature *asked, size_t output,
                           byte_buffer *name);

/* Whether a vocabulary is the one that speaks for its column: not a cross, nor a listed label's
 * where the column has another. */
bool ce_speaks_for_column(const fit_plan *plan, size_t index);

/* The pool's rows or, where they have members, all of those: exact unless rows are weighted. */
double ce_pool_keys(const catenc_model *model, size_t index);

/* What a vocabulary's counts and shares are of. */
static inline const char *counted_things(const catenc_model *model, size_t index) {
    return model->plan->vocabularies[index].has_members ? "members" : "rows";
}

/* The Good-Turing estimate of the share of new rows, or members, that will be unseen. */
static inline double expected_unseen(const catenc_model *model, size_t index) {
    return model->vocabularies[index].seen_once / ce_pool_keys(model, index);
}

/* Whether nearly every key occurs once. */
bool ce_is_id_like(const catenc_model *model, size_t index);

/* Whether the keys are dates or timestamps, going by the commonest. */
bool ce_has_time_keys(const catenc_model *model, size_t index);
#define TIME_KEYS_ADVICE "use a part of it that recurs, with hour(), weekday() or month()"
#define NEW_TIMES_ADVICE                                                                           \
    "the column holds times, so later ones are always new; unless their format has "               \
    "changed, " TIME_KEYS_ADVICE

/* Whether `unseen` of `rows` new rows are far more than the pool predicts. */
bool ce_is_far_more_unseen(const catenc_model *model, size_t index, double unseen, double rows);

/* The id of the commonest key that is not missing, where there is one. */
uint32_t ce_commonest_id(const catenc_model *model, size_t index);

/* A share for people: "0%", "0.04%", "27%". */
number_text ce_percent(double share);

#endif
