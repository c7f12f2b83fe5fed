/* The inside of a catenc_audit, and the checks that fill its report.
 *
 * - An audit borrows its model, and keeps counts of the new rows, never the rows.
 * - It applies no rule, so unknown=error stops no audit.
 * - A check only reads. It builds its words with SAY and ADVISE, and ce_add_finding turns them
 *   into a row and empties both. */
#ifndef CATENC_AUDIT_AUDIT_H
#define CATENC_AUDIT_AUDIT_H

#include "report/report.h"

/* A category is frequent from so many training rows. A finding shows so many examples. */
enum { FREQUENT_ROWS = 10, EXAMPLES = 3 };

/* What the new rows held in one vocabulary. */
typedef struct {
    double *counts;     /* by id, with the two past the vocabulary */
    dictionary *unseen; /* a column's first distinct unseen keys; NULL for a cross */
    double *unseen_counts;
    bool has_more_unseen;
    double keys; /* the new rows, or their members */
} new_counts;

struct catenc_audit {
    const catenc_model *model;
    int64_t rows;
    new_counts *met; /* by served vocabulary */
};

typedef enum { LEVEL_OK, LEVEL_NOTE, LEVEL_WARNING, LEVEL_FAILURE } finding_level;

typedef struct {
    const catenc_audit *audit;
    const catenc_model *model;
    catenc_table table;
    size_t vocabulary;   /* that is being checked, or NO_INDEX */
    byte_buffer finding; /* the words of the next row */
    byte_buffer advice;
} audit_report;

#define SAY(report, ...) ce_buffer_print(&(report)->finding, __VA_ARGS__)
#define ADVISE(report, ...) ce_buffer_print(&(report)->advice, __VA_ARGS__)

/* Says a key of the vocabulary, in quotes. */
void ce_say_key(audit_report *report, uint32_t id);
/* Makes a row of what was said and advised. `about` may be NULL, and each number NaN. */
void ce_add_finding(audit_report *report, const feature *about, const char *check,
                    finding_level level, double value, double expected);

static inline number_text few_digits(double number) {
    return ce_number(fabs(number) >= 100 ? round(number) : ce_round_digits(number, 3));
}

/* Whether a key has a value of its own under a feature: it is in the pool, and not in the rare
 * group. */
bool ce_has_own_value(const catenc_model *model, const feature *asked, uint32_t id);

/* Shares of rows, which add up to 1. */
enum { SHARE_FREQUENT, SHARE_RARE, SHARE_UNSEEN, SHARE_MISSING, SHARE_COUNT };
typedef struct {
    double of[SHARE_COUNT];
} row_shares;

/* What the pool predicts: each of its rows, as it looks from all the others. */
row_shares ce_expected_shares(const catenc_model *model, size_t index);
row_shares ce_new_shares(const catenc_audit *audit, size_t index);

/* Each checks the report's vocabulary. */
catenc_status ce_check_collisions(audit_report *report, const feature *asked, catenc_error *error);
void ce_check_unknown_value(audit_report *report, const feature *asked);
catenc_status ce_check_twins(audit_report *report, catenc_error *error);
void ce_check_new_shares(audit_report *report, double max_unseen);
void ce_check_drift(audit_report *report);

/* The places of the largest scores so far, largest first. Starts as {0}. */
typedef struct {
    size_t count;
    uint32_t ids[EXAMPLES];
    double scores[EXAMPLES];
} leaders;

void ce_leaders_offer(leaders *best, uint32_t id, double score);

#endif
