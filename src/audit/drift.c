/* Whether a column's categories are as common in the new rows as in the pool.
 *
 * This is a chi-squared test of two samples. Categories too small for it, and unseen keys, are
 * taken as one. Drift must be both beyond chance and large enough to matter. */
#include "audit/audit.h"

#define LEAST_EXPECTED_ROWS 5.0
#define LEAST_Z 4.75 /* one chance in a million */
#define LEAST_MOVED_SHARE 0.02
#define MOVER_Z 3.0

typedef struct {
    double pool_rows;
    double new_rows;
    double groups;
    double chi_squared;
    double
        moved; /* the share of rows that would have to change category, less that due to chance */
} comparison;

/* Returns by how many standard errors the group's share has changed. */
static double compare(comparison *test, double in_pool, double in_new) {
    double both = (in_pool + in_new) / (test->pool_rows + test->new_rows);
    double variance = both * (1 / test->pool_rows + 1 / test->new_rows);
    double change = in_new / test->new_rows - in_pool / test->pool_rows;
    test->groups++;
    test->chi_squared += change * change / variance;
    test->moved += (fabs(change) - sqrt(M_2_PI * variance * (1 - both))) / 2;
    return change / sqrt(variance);
}

/* Wilson and Hilferty: the cube root of a chi-squared variable is nearly normal. */
static bool is_beyond_chance(const comparison *test) {
    double freedom = test->groups - 1;
    double variance = 2 / (9 * freedom);
    return freedom > 0 &&
           (cbrt(test->chi_squared / freedom) - 1 + variance) / sqrt(variance) > LEAST_Z;
}

static void say_drift(audit_report *report, const comparison *test, const leaders *movers) {
    const double *pool_counts = report->model->vocabularies[report->vocabulary].counts;
    const double *met = report->audit->met[report->vocabulary].counts;
    SAY(report, "drift in prevalence: %s of the %s have moved between categories",
        ce_percent(test->moved).text, counted_things(report->model, report->vocabulary));
    for (size_t i = 0; i < movers->count; i++) {
        uint32_t id = movers->ids[i];
        SAY(report, i > 0 ? ", " : "; most of all ");
        ce_say_key(report, id);
        SAY(report, " (%s to %s)", ce_percent(pool_counts[id] / test->pool_rows).text,
            ce_percent(met[id] / test->new_rows).text);
    }
    ADVISE(report, "the model's counts describe the old rows; fit again on newer ones, or use "
                   "history features");
    ce_add_finding(report, NULL, "drift", LEVEL_WARNING, test->moved, 0);
}

void ce_check_drift(audit_report *report) {
    const catenc_model *model = report->model;
    const size_t index = report->vocabulary;
    const double *pool_counts = model->vocabularies[index].counts;
    const double *met = report->audit->met[index].counts;
    comparison test = {.pool_rows = ce_pool_keys(model, index),
                       .new_rows = report->audit->met[index].keys};
    if (ce_pool_weight(model, index) != test.pool_rows) {
        SAY(report, "the pool is weighted and the new rows are not, so their categories' shares "
                    "are not compared");
        ADVISE(report, "to compare them, audit a model fitted without weights");
        ce_add_finding(report, NULL, "prevalence", LEVEL_NOTE, NAN, NAN);
        return;
    }
    const double least =
        LEAST_EXPECTED_ROWS * (test.pool_rows + test.new_rows) / MIN(test.pool_rows, test.new_rows);
    double pool_rest = test.pool_rows;
    double new_rest = test.new_rows;
    leaders movers = {0};
    for (uint32_t id = 0; id < model->dictionaries[index]->size; id++) {
        if (pool_counts[id] + met[id] < least)
            continue;
        pool_rest -= pool_counts[id];
        new_rest -= met[id];
        if (fabs(compare(&test, pool_counts[id], met[id])) > MOVER_Z)
            ce_leaders_offer(&movers, id,
                             fabs(met[id] / test.new_rows - pool_counts[id] / test.pool_rows));
    }
    if (pool_rest + new_rest >= least)
        compare(&test, pool_rest, new_rest);
    if (is_beyond_chance(&test) && test.moved >= LEAST_MOVED_SHARE) {
        say_drift(report, &test, &movers);
        return;
    }
    SAY(report, test.groups > 1 ? "the categories are about as common as they were in training"
                                : "there are too few rows a category to compare their shares");
    ce_add_finding(report, NULL, "prevalence", LEVEL_OK, MAX(test.moved, 0), 0);
}
