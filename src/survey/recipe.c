/* The features of each chosen column and cross, and the reason for each choice. */
#include <stdio.h>

#include "base/scanner.h"
#include "plan/output_names.h"
#include "report/report.h"
#include "survey/choice.h"

enum { FEW_CATEGORIES = 8, MOST_TREE_CODES = 255, MOST_INDICATORS = 200, LISTED_NAMES = 8 };

/* A column is suspect if it explains this much of the target, far past chance. */
#define SUSPECT_SHARE 0.9
#define SUSPECT_Z 5

/* So many training rows in a hundred should read a column as unseen: more where a model will lean
 * on it, since it explains much of the target alone, and most where text keeps those rows useful.
 */
enum { UNSEEN_PERCENT = 3, STRONG_UNSEEN_PERCENT = 5, SPELT_UNSEEN_PERCENT = 8 };
#define STRONG_SHARE 0.2

typedef enum { BY_COUNT, BY_COUNT_FOR_FOLDS, BY_MEAN, BY_ONEHOT, BY_LABEL } treatment;

typedef struct {
    const choice *job;
    treatment *treatments; /* by column */
    catenc_table table;
    name_set names;
    byte_buffer text;
    byte_buffer name;
} recipe;

/* An out-of-fold mean varies from fold to fold, and trees fit that noise. So where each category
 * has rows enough, and the signal is no larger than the noise, the column keeps its identity. With
 * only a few categories the mean does as well or better. */
static void choose_treatments(const choice *job, treatment *treatments) {
    size_t indicators = 0;
    for (size_t i = 0; job->labels.width > 0 && i < job->used_count; i++) {
        const judged_column *own = &job->columns[job->used[i]];
        const bool is_faint = own->categories.count > FEW_CATEGORIES &&
                              own->categories.count <= MOST_TREE_CODES &&
                              own->alone.gain < own->categories.count;
        const size_t width = own->filled + 1;
        treatment chosen = own->follows_folds ? BY_COUNT_FOR_FOLDS : BY_MEAN;
        if (own->is_well_filled && is_faint && indicators + width <= MOST_INDICATORS)
            chosen = own->remaining.z > least_z(job->used_count) ? BY_ONEHOT : BY_LABEL;
        indicators += chosen == BY_ONEHOT ? width : 0;
        treatments[job->used[i]] = chosen;
    }
}

/* A feature whose usual name is taken, as a*b's is by a column a_x_b, gets one of its own. */
static catenc_status add_feature(recipe *out, const char *kind, const uint32_t *parts, size_t count,
                                 const char *options, catenc_error *error) {
    ce_buffer_print(&out->text, "%s%s(", out->text.length > 0 ? "\n" : "", kind);
    out->name.length = 0;
    for (size_t part = 0; part < count; part++) {
        ce_buffer_append_string(&out->text, part > 0 ? "*" : "");
        ce_print_word(&out->text, out->job->columns[parts[part]].name);
        ce_buffer_print(&out->name, "%s%s", out->job->columns[parts[part]].name,
                        part + 1 < count ? "_x_" : "_");
    }
    ce_buffer_append_string(&out->name, kind);
    ce_buffer_append_string(&out->text, options);
    ce_clean_name(&out->name, 0);
    const size_t usual_length = out->name.length;
    TRY(ce_claim_name(&out->names, &out->name, error));
    if (out->name.length != usual_length) {
        ce_buffer_append_string(&out->text, ", name=");
        ce_print_word(&out->text, out->name.data);
    }
    ce_buffer_append_string(&out->text, ")");
    return CATENC_OK;
}

static catenc_status add_mean(recipe *out, const uint32_t *parts, size_t count,
                              catenc_error *error) {
    return add_feature(out, "target", parts, count, ", unknown=rare", error);
}

static catenc_status add_count(recipe *out, const uint32_t *parts, size_t count,
                               bool is_well_filled, int percent, catenc_error *error) {
    char options[64];
    const int length = snprintf(options, sizeof options, ", log=true%s",
                                is_well_filled ? "" : ", exclude_self=true");
    if (percent > 0)
        snprintf(options + length, sizeof options - (size_t)length, ", dropout=0.%02d", percent);
    return add_feature(out, "count", parts, count, options, error);
}

static void warn_if_suspect(recipe *out, const judged_column *own, double explained) {
    if (explained >= SUSPECT_SHARE)
        ce_table_print(&out->table,
                       "column %s alone explains %s of the target out of fold, so it may be made "
                       "from the target, and scores would be too good; leave it out unless it is "
                       "known before the target is",
                       ce_quote_name(own->name).text, ce_percent(explained).text);
    else
        ce_table_add_string(&out->table, NULL);
}

static catenc_status add_spelt_column(recipe *out, uint32_t index, catenc_error *error) {
    const judged_column *own = &out->job->columns[index];
    ce_table_print(
        &out->table,
        "hardly any value occurs twice, but spelling explains %s of the target's variance",
        ce_percent(own->spelling_gain).text);
    TRY(add_feature(out, "text", &index, 1, "", error));
    ce_table_take(&out->table, &out->text);
    warn_if_suspect(out, own, own->spelling_gain);
    return CATENC_OK;
}

static bool is_strong(const choice *job, const judged_column *own) {
    return own->alone.gain >= STRONG_SHARE * (double)job->rows;
}

/* A key that occurs once reads as unseen already, where its count leaves its own row out. */
static int dropout_percent(const choice *job, const judged_column *own) {
    if (job->labels.width == 0 || own->categories.count <= FEW_CATEGORIES)
        return 0;
    return (own->spelling_gain > 0 ? SPELT_UNSEEN_PERCENT
            : is_strong(job, own)  ? STRONG_UNSEEN_PERCENT
                                   : UNSEEN_PERCENT) -
           (own->is_well_filled ? 0 : (int)(100 * own->once));
}

static catenc_status add_used_column(recipe *out, uint32_t index, catenc_error *error) {
    static const char *const reasons[] = {
        [BY_COUNT] = "; with no target, only counted",
        [BY_COUNT_FOR_FOLDS] = "; only counted, as the folds follow them",
        [BY_MEAN] = "",
        [BY_ONEHOT] = " with a faint signal, which a mean would blur",
        [BY_LABEL] = " with little signal of their own"};
    const judged_column *own = &out->job->columns[index];
    const treatment chosen = out->treatments[index];
    const double explained = own->alone.gain / (double)out->job->rows;
    ce_buffer_print(&out->text, "%s%u categories%s",
                    out->job->survey->halvings > 0 ? "at least " : "", own->categories.count,
                    reasons[chosen]);
    if (chosen >= BY_MEAN && explained >= 0.001)
        ce_buffer_print(&out->text, "; alone they explain %s of the target's variance",
                        ce_percent(explained).text);
    if (own->spelling_gain > 0)
        ce_buffer_print(&out->text, "; spelling explains %s for new keys",
                        ce_percent(own->spelling_gain).text);
    ce_table_take(&out->table, &out->text);
    /* A strong column's few one-offs may be extreme, and are then no guide to its new keys. */
    const bool takes_prior = is_strong(out->job, own) && dropout_percent(out->job, own) > 0;
    if (chosen == BY_MEAN)
        TRY(takes_prior ? add_feature(out, "target", &index, 1, "", error)
                        : add_mean(out, &index, 1, error));
    if (chosen == BY_ONEHOT)
        TRY(add_feature(out, "onehot", &index, 1, ", min_count=50, max_categories=255", error));
    if (chosen == BY_ONEHOT || chosen == BY_LABEL)
        TRY(add_feature(out, "label", &index, 1, ", min_count=5, unknown=rare", error));
    if (chosen != BY_MEAN || own->categories.count > FEW_CATEGORIES)
        TRY(add_count(out, &index, 1, own->is_well_filled, dropout_percent(out->job, own), error));
    if (own->spelling_gain > 0)
        TRY(add_feature(out, "text", &index, 1, "", error));
    ce_table_take(&out->table, &out->text);
    warn_if_suspect(out, own, chosen >= BY_MEAN && own->alone.z > SUSPECT_Z ? explained : 0);
    return CATENC_OK;
}

static const char *const why_left[] = {
    [LEFT_TARGET] = "it is the target, or another spelling of it",
    [LEFT_UNREADABLE] = "its type cannot be a key, or its name is repeated",
    [LEFT_TIMES] = "dates or times; to use them as categories, list it among the columns",
    [LEFT_NUMBERS] = "numbers with fractions; give them to the model as they are",
    [LEFT_WHOLE_NUMBERS] =
        "whole numbers, taken for amounts; if they are categories, list it among the columns",
    [LEFT_NUMBERED_IDS] =
        "whole numbers that look like ids; to use them, list it among the columns",
    [LEFT_CONSTANT] = "it has one value",
    [LEFT_UNIQUE] = "hardly any value occurs twice",
    [LEFT_REPEAT] = "it repeats ",
    [LEFT_OVER_BUDGET] = "the budget went to stronger columns"};

static catenc_status add_column(recipe *out, uint32_t index, catenc_error *error) {
    const judged_column *own = &out->job->columns[index];
    ce_table_add_string(&out->table, own->name);
    ce_table_add_string(&out->table, own->fate <= USED_FOR_SPELLING   ? "yes"
                                     : own->fate == LEFT_NUMBERED_IDS ? "ask"
                                                                      : "no");
    if (own->fate == USED)
        return add_used_column(out, index, error);
    if (own->fate == USED_FOR_SPELLING)
        return add_spelt_column(out, index, error);
    ce_table_print(
        &out->table, "%s%s", why_left[own->fate],
        own->fate == LEFT_REPEAT ? ce_quote_name(out->job->columns[own->original].name).text : "");
    ce_table_add_string(&out->table, NULL);
    if (own->fate == LEFT_TARGET)
        ce_table_print(&out->table,
                       "column %s is the target, or another spelling of it, so it was left out; "
                       "drop it from the table, so that no model reads its labels there",
                       ce_quote_name(own->name).text);
    else
        ce_table_add_string(&out->table, NULL);
    return CATENC_OK;
}

static catenc_status add_cross(recipe *out, const candidate_cross *cross, catenc_error *error) {
    for (size_t part = 0; part < cross->part_count; part++)
        ce_buffer_print(&out->text, "%s%s", part > 0 ? "*" : "",
                        out->job->columns[cross->parts[part]].name);
    ce_table_take(&out->table, &out->text);
    ce_table_add_string(&out->table, "yes");
    if (cross->adds_signal)
        ce_buffer_print(&out->text, "it explains a further %s of the target's variance",
                        ce_percent(cross->remaining.gain / (double)out->job->rows).text);
    else if (cross->is_chosen)
        ce_buffer_append_string(&out->text,
                                "its parts go together, so their pairing is informative");
    if (cross->affinity_gain > 0)
        ce_buffer_print(&out->text, "%sa vector for each key explains a further %s%s",
                        cross->is_chosen ? "; " : "", ce_percent(cross->affinity_gain).text,
                        cross->adds_signal ? "" : " of the target's variance");
    ce_table_take(&out->table, &out->text);
    if (cross->is_chosen && out->job->labels.width > 0)
        TRY(add_mean(out, cross->parts, cross->part_count, error));
    if (cross->is_chosen)
        TRY(add_count(out, cross->parts, cross->part_count, false, 0, error));
    if (cross->affinity_gain > 0)
        TRY(add_feature(out, "affinity", cross->parts, cross->part_count, "", error));
    ce_table_take(&out->table, &out->text);
    ce_table_add_string(&out->table, NULL);
    return CATENC_OK;
}

static catenc_status fail_unusable(const choice *job, catenc_error *error) {
    char names[600] = "";
    size_t length = 0;
    size_t listed = 0;
    for (size_t i = 0;
         i < job->survey->column_count && listed < LISTED_NAMES && length < sizeof names; i++)
        if (job->columns[i].fate == LEFT_NUMBERED_IDS || job->columns[i].fate == LEFT_WHOLE_NUMBERS)
            length += (size_t)snprintf(names + length, sizeof names - length, "%s%s",
                                       listed++ > 0 ? ", " : "",
                                       ce_quote_name(job->columns[i].name).text);
    if (listed > 0)
        return FAIL(error, CATENC_BAD_DATA,
                    "no column is usable as it stands; whole numbers are encoded only when named, "
                    "so if those of %s%s are ids, name them in columns=",
                    names, listed == LISTED_NAMES ? ", ..." : "");
    if (job->survey->column_count == 0)
        return FAIL(error, CATENC_BAD_DATA,
                    "no column is usable, as there is none to encode; add one of categories");
    return FAIL(error, CATENC_BAD_DATA,
                "no column is usable (%s: %s); add one of text in which values recur",
                ce_quote_name(job->columns[0].name).text, why_left[job->columns[0].fate]);
}

catenc_status ce_write_choice(const choice *job, catenc_table **result, catenc_error *error) {
    bool has_any = false;
    for (size_t i = 0; i < job->survey->column_count; i++)
        has_any |= job->columns[i].fate <= USED_FOR_SPELLING;
    if (!has_any)
        return fail_unusable(job, error);
    recipe out = {.job = job};
    ALLOCATE(out.treatments, job->survey->column_count, error);
    choose_treatments(job, out.treatments);
    out.table = TABLE_OF("column", "use", "reason", "features", "warning");
    catenc_status status = CATENC_OK;
    for (uint32_t i = 0; status == CATENC_OK && i < job->survey->column_count; i++)
        status = add_column(&out, i, error);
    for (size_t i = 0; status == CATENC_OK && i < job->cross_count; i++)
        if (job->crosses[i].is_chosen || job->crosses[i].affinity_gain > 0)
            status = add_cross(&out, &job->crosses[i], error);
    ce_name_set_clear(&out.names);
    ce_release(out.treatments);
    ce_release(out.text.data);
    ce_release(out.name.data);
    return ce_table_finish(&out.table, status, result, error);
}
