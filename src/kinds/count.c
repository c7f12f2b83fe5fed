/* count and frequency: n, and n / N. */
#include "base/parallel.h"
#include "kinds/kind.h"

static double count_value(const feature *asked, double n, double total) {
    (void)total;
    return asked->log ? log1p(n) : n;
}

static double frequency_value(const feature *asked, double n, double total) {
    (void)asked;
    return total > 0 ? n / total : 0;
}

enum { SMALL_COUNTS = 64 };

typedef struct {
    const evidence *known;
    double own_rows;
    double small[SMALL_COUNTS]; /* the values of the counts that most categories share */
    double *values;
} filling;

static double value_of(const filling *job, double n) {
    const feature *asked = job->known->asked;
    return model_kind_of(asked)->of_count(asked, MAX(n - job->own_rows, 0),
                                          job->known->within.total - job->own_rows);
}

static catenc_status fill_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const filling *job = context;
    const feature *asked = job->known->asked;
    const pool *within = &job->known->within;
    const size_t first = task * TASK_IDS;
    const size_t end = MIN(first + TASK_IDS, within->size);
    if (model_kind_of(asked)->of_count == count_value && !asked->log && job->own_rows == 0 &&
        !within->places) {
        memcpy(job->values + first, within->counts + first, (end - first) * sizeof(double));
        return CATENC_OK;
    }
    for (size_t id = first; id < end; id++) {
        double n = pool_count(within, id);
        job->values[id] =
            n < SMALL_COUNTS && n == (double)(int)n ? job->small[(int)n] : value_of(job, n);
    }
    return CATENC_OK;
}

/* Fills the table with `own_rows` taken from each count: 1 for exclude_self, and else 0. */
static catenc_status fill_less(const evidence *known, double own_rows, value_table *table,
                               catenc_error *error) {
    const size_t size = known->within.size;
    TRY(ce_value_table_allocate(table, size, 1, 1, error));
    filling job = {.known = known, .own_rows = own_rows, .values = table->values};
    for (int n = 0; n < SMALL_COUNTS; n++)
        job.small[n] = value_of(&job, n);
    return ce_parallel_for(ce_threads_for(known->threads, size / 4), id_tasks(size), fill_task,
                           &job, error);
}

static catenc_status fill(const evidence *known, value_table *table, value_table *training,
                          catenc_error *error) {
    if (training && known->asked->exclude_self)
        TRY(fill_less(known, 1, training, error));
    return fill_less(known, 0, table, error);
}

static const char *check(const feature *parsed) {
    if (parsed->exclude_self && parsed->unit)
        return "exclude_self cannot go with unit, since a unit may have other rows; drop one";
    if (parsed->exclude_self && feature_pools(parsed))
        return "exclude_self cannot go with min_count, min_frequency or max_categories; drop one";
    return NULL;
}

enum { OPTIONS_OF_COUNTS = OPTIONS_OF_VOCABULARY | OPTION_UNIT | OPTION_EXCLUDE_SELF };

const model_kind ce_count = {
    .language = {"count",
                 OPTIONS_OF_COUNTS | OPTION_LOG,
                 {RULE_NUMBER, 0},
                 .is_in_format_1 = true,
                 .check = check},
    .fill = fill,
    .of_count = count_value,
};

const model_kind ce_frequency = {
    .language =
        {"frequency", OPTIONS_OF_COUNTS, {RULE_NUMBER, 0}, .is_in_format_1 = true, .check = check},
    .fill = fill,
    .of_count = frequency_value,
};
