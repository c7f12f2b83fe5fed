/* Whether the value that unseen keys get will mislead a model that never met it in training. */
#include "audit/audit.h"

#define NEIGHBOURING_CODES 0.05 /* of all the codes */
#define CROWDED 1.5             /* times their even share of the rows */
#define FAR_DEVIATIONS 3.0
#define FAR_SHARE 0.01 /* of the rows, at the value or beyond it */

typedef struct {
    const double *values;
    const double *counts;
    size_t size;
    double rows;
    double least;
    double most;
    double mean;
    double squares;
} seen_values;

static seen_values summarise(const catenc_model *model, const feature *asked,
                             const value_table *table) {
    const vocabulary keys = model_keys(model, asked->vocabulary);
    seen_values seen = {.values = table->values,
                        .counts = model->vocabularies[asked->vocabulary].counts,
                        .size = keys.index->size,
                        .least = INFINITY,
                        .most = -INFINITY};
    for (uint32_t id = 0; id < seen.size; id++) {
        if (seen.counts[id] == 0 ||
            (asked->missing.kind != RULE_CATEGORY && vocabulary_is_missing(&keys, id)))
            continue;
        double value = seen.values[id];
        double step = value - seen.mean;
        seen.rows += seen.counts[id];
        seen.mean += step * seen.counts[id] / seen.rows;
        seen.squares += seen.counts[id] * step * (value - seen.mean);
        seen.least = MIN(seen.least, value);
        seen.most = MAX(seen.most, value);
    }
    return seen;
}

/* The share of the rows whose value is from `low` to `high`, and their commonest key. */
static double share_between(const seen_values *seen, double low, double high, uint32_t *commonest) {
    double rows = 0;
    *commonest = NO_ID;
    for (uint32_t id = 0; id < seen->size; id++) {
        if (!(seen->values[id] >= MAX(low, seen->least) &&
              seen->values[id] <= MIN(high, seen->most)))
            continue;
        rows += seen->counts[id];
        if (*commonest == NO_ID || seen->counts[id] > seen->counts[*commonest])
            *commonest = id;
    }
    return rows / seen->rows;
}

/* A tree sends a value past the end of the codes wherever it sends the last of them. */
static void check_neighbours(audit_report *report, const feature *asked, const seen_values *seen,
                             double unknown) {
    double codes = seen->most - seen->least + 1;
    double near = ceil(NEIGHBOURING_CODES * codes);
    double low = unknown < seen->least ? seen->least : seen->most - near + 1;
    uint32_t neighbour;
    double share = share_between(seen, low, low + near - 1, &neighbour);
    bool is_commonest = neighbour == ce_commonest_id(report->model, report->vocabulary);
    if (share <= (is_commonest ? 1 : CROWDED) * near / codes)
        return;
    SAY(report, "unseen keys get %s, beside the codes of popular categories such as ",
        ce_number(unknown).text);
    ce_say_key(report, neighbour);
    SAY(report,
        ": the nearest %s of the codes hold %s of the rows, so a model will treat new keys like "
        "those",
        ce_percent(near / codes).text, ce_percent(share).text);
    ADVISE(report, "use min_count=2 with unknown=rare, so that new keys join the rare ones; or use "
                   "a count or target feature");
    ce_add_finding(report, asked, "unknown_beside_popular", LEVEL_WARNING, share, near / codes);
}

static void check_distance(audit_report *report, const feature *asked, const seen_values *seen,
                           double unknown) {
    uint32_t unused;
    double beyond = unknown < seen->mean ? share_between(seen, -INFINITY, unknown, &unused)
                                         : share_between(seen, unknown, INFINITY, &unused);
    bool is_default =
        unknown == asked->kind->unknown.number && asked->kind->unknown.kind == RULE_NUMBER;
    /* A default is not far if it is the next code, or the count next to one that was seen. */
    bool is_next =
        is_default && (model_kind_of(asked) == &ce_label ||
                       (model_kind_of(asked)->of_count &&
                        seen->least <= model_kind_of(asked)->of_count(asked, 1, seen->rows)));
    if (is_next || beyond >= FAR_SHARE ||
        fabs(unknown - seen->mean) <= FAR_DEVIATIONS * sqrt(seen->squares / seen->rows))
        return;
    SAY(report,
        "unseen keys get %s, far outside the training values, which average %s and run from %s to "
        "%s",
        few_digits(unknown).text, few_digits(seen->mean).text, few_digits(seen->least).text,
        few_digits(seen->most).text);
    if (model_kind_of(asked) == &ce_target)
        ADVISE(report, "a model has not learnt what that means; use unknown=rare or unknown=prior");
    else
        ADVISE(report, "a model has not learnt what that means; if new keys will come, pool the "
                       "smallest categories with min_count and use unknown=rare");
    ce_add_finding(report, asked, "unknown_far_outside", is_default ? LEVEL_NOTE : LEVEL_WARNING,
                   unknown, seen->mean);
}

void ce_check_unknown_value(audit_report *report, const feature *asked) {
    const catenc_model *model = report->model;
    const value_table *table = &model->features[asked - model->plan->features].table;
    bool is_learnt = asked->unknown.kind == RULE_RARE &&
                     (table->rare_categories > 0 || asked->measure != NO_INDEX);
    if (form_of(asked) != FORM_VALUES || table->width > 1 || table->state.numbers || is_learnt ||
        asked->unknown.kind == RULE_ERROR || asked->unknown.kind == RULE_PRIOR)
        return;
    seen_values seen = summarise(model, asked, table);
    double unknown = table->values[seen.size];
    if (isnan(unknown) || seen.rows == 0)
        return;
    if (model_kind_of(asked) == &ce_label && (unknown < seen.least || unknown > seen.most))
        check_neighbours(report, asked, &seen, unknown);
    check_distance(report, asked, &seen, unknown);
}
