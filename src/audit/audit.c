/* Running every check, and the checks of size. */
#include "audit/audit.h"

enum { MANY_CATEGORIES = 1000000, LARGE_FILE = 100 << 20 };

/* A new pair does no harm where it is computed from its parts, and not looked up. */
static bool is_audited(const fit_plan *plan, size_t index) {
    if (plan->vocabularies[index].part_count == 0)
        return ce_speaks_for_column(plan, index);
    for (const feature *own = plan->features; own < plan->features + plan->feature_count; own++)
        if (own->vocabulary == index && !model_kind_of(own)->computes_every_row)
            return true;
    return false;
}

static catenc_status check_file_size(audit_report *report, catenc_error *error) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB"};
    void *bytes;
    size_t size;
    TRY(catenc_model_to_bytes(report->model, &bytes, &size, error));
    catenc_bytes_free(bytes);
    size_t unit = 0;
    double shown = (double)size;
    for (; shown >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        shown /= 1024;
    SAY(report, "the model file takes %s %s", few_digits(shown).text, units[unit]);
    if (size >= LARGE_FILE)
        ADVISE(report,
               "if that is too much to serve, use hash for the largest columns, or drop the "
               "largest crosses");
    ce_add_finding(report, NULL, "file_size", LEVEL_NOTE, (double)size, NAN);
    return CATENC_OK;
}

static void check_vocabulary(audit_report *report) {
    const catenc_model *model = report->model;
    const size_t index = report->vocabulary;
    const model_vocabulary *frozen = &model->vocabularies[index];
    const uint32_t size = model->dictionaries[index]->size;
    SAY(report, "%u categories, of which %u were seen once", size, frozen->seen_once);
    if (size >= MANY_CATEGORIES)
        ADVISE(report, "memory grows with the categories; hash keeps none");
    ce_add_finding(report, NULL, "vocabulary", size >= MANY_CATEGORIES ? LEVEL_NOTE : LEVEL_OK,
                   size, NAN);

    double unseen = ce_expected_shares(model, index).of[SHARE_UNSEEN];
    SAY(report, "expect %s of new %s to be unseen, if they are like the training rows",
        ce_percent(unseen).text, counted_things(model, index));
    if (unseen >= 0.05)
        ADVISE(report, "choose what they get with unknown=, and score that with evaluate");
    ce_add_finding(report, NULL, "expected_unseen", unseen >= 0.05 ? LEVEL_NOTE : LEVEL_OK, unseen,
                   NAN);

    if (ce_is_id_like(model, index)) {
        const bool has_times = ce_has_time_keys(model, index);
        SAY(report, "it %s: %u of its %u keys occur once, so their features say nothing",
            has_times ? "holds times" : "looks like an id", frozen->seen_once, size);
        ADVISE(report, "%s",
               has_times ? TIME_KEYS_ADVICE
                         : "drop it, use a coarser column, or pool the rare keys with min_count=2");
        ce_add_finding(report, NULL, "id_like", LEVEL_WARNING, frozen->seen_once / (double)size,
                       NAN);
    }
    if (frozen->has_rounded_ids) {
        SAY(report, "it held floats too large to be exact, so its ids may be rounded together");
        ADVISE(report, "read it as text or integers, and fit again");
        ce_add_finding(report, NULL, "rounded_ids", LEVEL_WARNING, NAN, NAN);
    }
}

/* A label with listed keys has a vocabulary of its own, so features are checked under theirs. */
static catenc_status check_features(audit_report *report, catenc_error *error) {
    const fit_plan *plan = report->model->plan;
    for (const feature *asked = plan->features; asked < plan->features + plan->feature_count;
         asked++) {
        /* These checks are of a key's value, which a row with members does not get. */
        if (asked->vocabulary != report->vocabulary || feature_has_members(asked))
            continue;
        if (model_kind_of(asked)->of_count)
            TRY(ce_check_collisions(report, asked, error));
        ce_check_unknown_value(report, asked);
    }
    return CATENC_OK;
}

static catenc_status check_all(audit_report *report, double max_unseen, catenc_error *error) {
    const fit_plan *plan = report->model->plan;
    for (size_t i = 0; i < plan->served_vocabulary_count; i++) {
        report->vocabulary = i;
        if (is_audited(plan, i))
            check_vocabulary(report);
        if (ce_speaks_for_column(plan, i))
            TRY(ce_check_twins(report, error));
        TRY(check_features(report, error));
        if (report->audit->rows > 0 && is_audited(plan, i))
            ce_check_new_shares(report, max_unseen);
        if (report->audit->rows > 0 && ce_speaks_for_column(plan, i))
            ce_check_drift(report);
    }
    report->vocabulary = NO_INDEX;
    return check_file_size(report, error);
}

static void add_shares(catenc_table *table, row_shares shares) {
    for (size_t i = 0; i < SHARE_COUNT; i++)
        ce_table_add_string(table, ce_percent(shares.of[i]).text);
}

static catenc_status report_shares(const catenc_audit *audit, catenc_table **result,
                                   catenc_error *error) {
    const catenc_model *model = audit->model;
    catenc_table table =
        TABLE_OF("column", "categories", "rows", "frequent", "rare", "unseen", "missing");
    for (size_t i = 0; i < model->plan->served_vocabulary_count; i++) {
        if (!is_audited(model->plan, i))
            continue;
        ce_table_add_string(&table, model->plan->vocabularies[i].name);
        ce_table_add_number(&table, model->dictionaries[i]->size);
        ce_table_add_string(&table, "expected");
        add_shares(&table, ce_expected_shares(model, i));
        if (audit->rows == 0)
            continue;
        ce_table_add_string(&table, NULL);
        ce_table_add_string(&table, NULL);
        ce_table_add_string(&table, "new");
        add_shares(&table, ce_new_shares(audit, i));
    }
    return ce_table_finish(&table, CATENC_OK, result, error);
}

static catenc_status check_gate(const catenc_audit *audit, double max_unseen, catenc_error *error) {
    if (isnan(max_unseen))
        return CATENC_OK;
    if (max_unseen < 0 || max_unseen > 1)
        return FAIL(error, CATENC_BAD_USAGE,
                    "the most unseen rows must be a share from 0 to 1, such as 0.05, not %s",
                    ce_number(max_unseen).text);
    if (audit->model->plan->served_vocabulary_count == 0)
        return FAIL(error, CATENC_BAD_USAGE,
                    "hash keeps no keys, so this model cannot tell which are unseen; add a count "
                    "feature of the column");
    if (audit->rows == 0)
        return FAIL(error, CATENC_BAD_DATA,
                    "there are no new rows to hold to the unseen limit; give at least one");
    return CATENC_OK;
}

catenc_status catenc_audit_report(const catenc_audit *audit, double max_unseen,
                                  catenc_table **shares, catenc_table **findings,
                                  catenc_error *error) {
    *shares = *findings = NULL;
    TRY(check_gate(audit, max_unseen, error));
    audit_report report = {.audit = audit,
                           .model = audit->model,
                           .table = TABLE_OF("column", "feature", "check", "level", "value",
                                             "expected", "finding", "advice")};
    catenc_status status = check_all(&report, max_unseen, error);
    ce_release(report.finding.data);
    ce_release(report.advice.data);
    TRY(ce_table_finish(&report.table, status, findings, error));
    status = report_shares(audit, shares, error);
    if (status != CATENC_OK) {
        catenc_table_free(*findings);
        *findings = NULL;
    }
    return status;
}
