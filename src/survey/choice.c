#include "survey/choice.h"

#include "dictionary/order.h"

/* A few wild labels must not decide which crosses are kept. */
#define WIDEST_LABEL 5.0

static catenc_status order_rows(const catenc_survey *survey, uint32_t **order,
                                catenc_error *error) {
    ranked_id *items;
    ALLOCATE(*order, survey->rows, error);
    ALLOCATE(items, survey->rows, error);
    for (uint32_t row = 0; row < survey->rows; row++)
        items[row] = (ranked_id){survey->hashes[row], row};
    catenc_status status = ce_sort_ranked(items, survey->rows, error);
    for (size_t i = 0; i < survey->rows; i++)
        (*order)[i] = items[i].id;
    ce_release(items);
    return status;
}

/* Centres each output, and scales them together to a variance of 1. */
static void standardise(residuals labels, size_t rows) {
    double squares = 0;
    for (double *values = labels.values; values < labels.values + labels.width; values++) {
        const double first = *values; /* so that a constant comes to exactly 0 */
        double mean = 0;
        for (size_t row = 0; row < rows; row++)
            mean += (values[row * labels.width] -= first) / (double)rows;
        for (size_t row = 0; row < rows; row++) {
            values[row * labels.width] -= mean;
            squares += values[row * labels.width] * values[row * labels.width];
        }
    }
    for (size_t i = 0; squares > 0 && i < rows * labels.width; i++)
        labels.values[i] /= sqrt(squares / (double)rows);
}

static void mark_commonest_classes(const choice *job, const uint32_t *order) {
    const double *labels = job->survey->labels;
    size_t counts[MAX_CLASSES] = {0};
    for (size_t row = 0; row < job->rows; row++)
        counts[(size_t)labels[row]]++;
    for (size_t output = 0; output < job->labels.width; output++) {
        size_t commonest = 0;
        for (size_t id = 0; id < MAX_CLASSES; id++)
            commonest = counts[id] > counts[commonest] ? id : commonest;
        for (size_t row = 0; counts[commonest] > 0 && row < job->rows; row++)
            job->labels.values[row * job->labels.width + output] =
                labels[order[row]] == (double)commonest;
        counts[commonest] = 0;
    }
}

static bool has_three_values(const double *values, size_t count) {
    double second = values[0];
    for (size_t i = 0; i < count; i++) {
        if (values[i] != values[0] && second != values[0] && values[i] != second)
            return true;
        second = values[i] == values[0] ? second : values[i];
    }
    return false;
}

static catenc_status read_labels(choice *job, const uint32_t *order, catenc_error *error) {
    const catenc_survey *survey = job->survey;
    const size_t classes = survey->target.classes->size;
    job->classes = plan_is_multiclass(survey->plan, classes) ? MAX(classes, 1) : 1;
    job->labels.width = survey->has_target ? MIN(classes > 2 ? classes : 1, MOST_WIDTH) : 0;
    ALLOCATE(job->labels.values, job->rows * job->labels.width, error);
    double *values = job->labels.values;
    if (classes > 0)
        mark_commonest_classes(job, order);
    for (size_t row = 0; survey->has_target && classes == 0 && row < job->rows; row++)
        values[row] = survey->labels[order[row]];
    standardise(job->labels, job->rows);
    if (job->labels.width == 1 && has_three_values(values, job->rows)) {
        for (size_t row = 0; row < job->rows; row++)
            values[row] = fmax(fmin(values[row], WIDEST_LABEL), -WIDEST_LABEL);
        standardise(job->labels, job->rows);
    }
    job->left = (residuals){ce_duplicate(values, job->rows * job->labels.width, sizeof *values),
                            job->labels.width};
    return job->left.values ? CATENC_OK : FAIL_MEMORY(error);
}

static catenc_status choose(choice *job, uint32_t **order, catenc_table **table,
                            catenc_error *error) {
    if (job->rows == 0)
        return FAIL(
            error, CATENC_BAD_DATA,
            "the pool is empty: there are no rows to choose features from; give at least one");
    TRY(order_rows(job->survey, order, error));
    TRY(read_labels(job, *order, error));
    TRY(ce_find_folds(job, *order, error));
    TRY(ce_signal_room_create(job->rows, &job->room, error));
    ALLOCATE(job->scratch.ids, job->rows, error);
    TRY(ce_judge_columns(job, *order, error));
    TRY(ce_choose_crosses(job, error));
    TRY(ce_try_kinds(job, *order, error));
    return ce_write_choice(job, table, error);
}

catenc_status catenc_survey_choose(const catenc_survey *survey, catenc_table **table,
                                   catenc_error *error) {
    if (survey->edges)
        return ce_edges_choose(survey->edges, table, error);
    choice job = {.survey = survey, .rows = survey->rows};
    uint32_t *order = NULL;
    *table = NULL;
    catenc_status status = choose(&job, &order, table, error);
    for (size_t i = 0; job.columns && i < survey->column_count; i++)
        ce_release(job.columns[i].categories.ids);
    ce_release(job.columns);
    ce_release(job.used);
    ce_release(job.labels.values);
    ce_release(job.left.values);
    ce_release(job.folds);
    ce_release(job.crosses);
    ce_release(job.scratch.ids);
    ce_signal_room_clear(&job.room);
    ce_release(order);
    return status;
}
