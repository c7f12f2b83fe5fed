/* The shares of frequent, rare, unseen and missing rows: those expected, and those met. */
#include <assert.h>

#include "audit/audit.h"

row_shares ce_expected_shares(const catenc_model *model, size_t index) {
    const vocabulary keys = model_keys(model, index);
    const double *counts = model->vocabularies[index].counts;
    const double total = ce_pool_weight(model, index);
    const double rows_a_weight = ce_pool_keys(model, index) / total;
    double once = model->vocabularies[index].seen_once;
    double frequent = 0;
    double missing = 0;
    for (uint32_t id = 0; id < keys.index->size; id++) {
        if (vocabulary_is_missing(&keys, id)) {
            missing += counts[id];
            once -= counts[id] == 1;
        } else if (counts[id] * rows_a_weight - 1 >= FREQUENT_ROWS) {
            frequent += counts[id];
        }
    }
    double rest = MAX(total - frequent - missing, 0);
    double unseen = MIN(MAX(once, 0) / rows_a_weight, rest);
    return (row_shares){
        {frequent / total, (rest - unseen) / total, unseen / total, missing / total}};
}

row_shares ce_new_shares(const catenc_audit *audit, size_t index) {
    const catenc_model *model = audit->model;
    const vocabulary keys = model_keys(model, index);
    assert(audit->rows > 0); /* the shares divide by them */
    const double *met = audit->met[index].counts;
    const double rows_a_weight = ce_pool_keys(model, index) / ce_pool_weight(model, index);
    row_shares shares = {{[SHARE_UNSEEN] = met[unseen_id(keys.index)],
                          [SHARE_MISSING] = met[unseen_missing_id(keys.index)]}};
    for (uint32_t id = 0; id < keys.index->size; id++) {
        double rows = model->vocabularies[index].counts[id] * rows_a_weight;
        shares.of[vocabulary_is_missing(&keys, id) ? SHARE_MISSING
                  : rows >= FREQUENT_ROWS          ? SHARE_FREQUENT
                                                   : SHARE_RARE] += met[id];
    }
    for (size_t i = 0; i < SHARE_COUNT; i++)
        shares.of[i] /= audit->met[index].keys;
    return shares;
}

static void say_unseen_keys(audit_report *report, const new_counts *met) {
    leaders commonest = {0};
    for (uint32_t id = 0; id < met->unseen->size; id++)
        ce_leaders_offer(&commonest, id, met->unseen_counts[id]);
    SAY(report, "%s%u unseen key%s; the commonest:", met->has_more_unseen ? "over " : "",
        met->unseen->size, met->unseen->size == 1 ? "" : "s");
    for (size_t i = 0; i < commonest.count; i++)
        SAY(report, "%s %s (%.0f row%s)", i > 0 ? "," : "",
            ce_key_quote(dictionary_key(met->unseen, commonest.ids[i])).text, commonest.scores[i],
            commonest.scores[i] == 1 ? "" : "s");
    SAY(report, "; a seen key: ");
    ce_say_key(report, ce_commonest_id(report->model, report->vocabulary));
    ADVISE(
        report,
        "if they are old keys spelt another way, correct them; if they are new, fit again in time");
    ce_add_finding(report, NULL, "unseen_keys", LEVEL_NOTE, met->unseen->size, NAN);
}

/* A column that has no feature of its own matters through its crosses, so they are named. */
static void say_crosses(audit_report *report) {
    const fit_plan *plan = report->model->plan;
    for (size_t i = 0; i < plan->feature_count; i++)
        if (plan->features[i].part_count == 1 && plan->features[i].vocabulary != NO_INDEX &&
            plan->vocabularies[plan->features[i].vocabulary].term ==
                plan->vocabularies[report->vocabulary].term)
            return;
    size_t crosses = 0;
    for (size_t i = 0; i < plan->served_vocabulary_count; i++)
        for (size_t part = 0; part < plan->vocabularies[i].part_count; part++)
            if (plan->vocabularies[i].parts[part] == report->vocabulary && crosses++ == 0)
                SAY(report, "; it is used only in the cross %s (%s unseen)",
                    ce_quote_name(plan->vocabularies[i].name).text,
                    ce_percent(ce_new_shares(report->audit, i).of[SHARE_UNSEEN]).text);
    if (crosses > 1)
        SAY(report, " and %zu more", crosses - 1);
}

/* The gate is for columns: a cross is unseen whenever a part is, and often when none is. So a cross
 * gets a note where a column would fail or get a warning. */
static finding_level judge_unseen(audit_report *report, double share, double max_unseen) {
    const double rows = report->audit->met[report->vocabulary].keys;
    bool is_far = ce_is_far_more_unseen(report->model, report->vocabulary, share * rows, rows);
    if (!is_far && !(share > max_unseen))
        return LEVEL_OK;
    if (!report->audit->met[report->vocabulary].unseen) {
        if (share > max_unseen)
            SAY(report, "; the limit holds for its columns, and not for a cross");
        ADVISE(report, "see whether its columns have new keys; if only their pairing is new, "
                       "choose what such rows get with unknown=");
        return LEVEL_NOTE;
    }
    if (share > max_unseen)
        SAY(report, "; that is %.0f of %.0f %s, and the limit is %s%%", share * rows, rows,
            counted_things(report->model, report->vocabulary),
            ce_number(ce_round_digits(100 * max_unseen, 6)).text);
    say_crosses(report);
    ADVISE(report, "%s",
           ce_has_time_keys(report->model, report->vocabulary)
               ? NEW_TIMES_ADVICE
               : "check whether the keys' format has changed, or fit again on newer rows");
    return share > max_unseen ? LEVEL_FAILURE : LEVEL_WARNING;
}

static finding_level judge_missing(audit_report *report, double share, double expected) {
    const double rows = report->audit->met[report->vocabulary].keys;
    const double pool_rows = ce_pool_keys(report->model, report->vocabulary);
    double both = (share * rows + expected * pool_rows) / (rows + pool_rows);
    double noise = sqrt(both * (1 - both) * (1 / rows + 1 / pool_rows));
    if (!report->audit->met[report->vocabulary].unseen ||
        fabs(share - expected) <= MAX(0.05, 5 * noise))
        return LEVEL_OK;
    ADVISE(report, "check the step that fills this column, and how it writes a missing value");
    return LEVEL_WARNING;
}

void ce_check_new_shares(audit_report *report, double max_unseen) {
    static const char *const names[SHARE_COUNT] = {"frequent", "rare", "unseen", "missing"};
    const row_shares expected = ce_expected_shares(report->model, report->vocabulary);
    const row_shares met = ce_new_shares(report->audit, report->vocabulary);
    for (size_t i = 0; i < SHARE_COUNT; i++) {
        SAY(report, "%s of the new %s are %s, where the training rows predict %s",
            ce_percent(met.of[i]).text, counted_things(report->model, report->vocabulary), names[i],
            ce_percent(expected.of[i]).text);
        finding_level level = i == SHARE_UNSEEN ? judge_unseen(report, met.of[i], max_unseen)
                              : i == SHARE_MISSING
                                  ? judge_missing(report, met.of[i], expected.of[i])
                                  : LEVEL_OK;
        ce_add_finding(report, NULL, names[i], level, met.of[i], expected.of[i]);
    }
    const new_counts *counts = &report->audit->met[report->vocabulary];
    if (counts->unseen && counts->unseen->size > 0)
        say_unseen_keys(report, counts);
}
