/* From a tally to a model, and to the training rows' values.
 *
 * The steps go in order: each vocabulary's counts, each feature's pool and tables, the layout,
 * and last the guards, which read the finished model. The tally is only read, so it can take
 * more rows afterwards. A failure leaves neither a model nor training values. */
#include <assert.h>

#include "base/parallel.h"
#include "guards/guards.h"
#include "model/member_means.h"
#include "tally/memory_check.h"

/* A kind with state goes over its cells many times. */
enum { FITTING_WORK = 64 };

typedef struct {
    const catenc_tally *tally;
    catenc_model *model;
    catenc_training *training;
    target_layout target;
    int threads;
    size_t vocabulary_work; /* of all vocabularies together */
    size_t feature_work;
} freezing;

static size_t vocabulary_work(const catenc_tally *tally, size_t index) {
    return (size_t)tally->dictionaries[index]->size *
           tally->vocabularies[index].sums->kept.shape.folds;
}

static size_t feature_work(const catenc_tally *tally, const feature *asked) {
    if (asked->vocabulary == NO_INDEX)
        return 0;
    const size_t size = tally->dictionaries[asked->vocabulary]->size;
    const size_t pairs = asked->unit ? tally->vocabularies[asked->unit_pairs].waiting.count : 0;
    const accumulator *kept = tally->needs[asked - tally->plan->features].kept;
    if (kept)
        return kept->size * kept->kept.shape.folds *
               (model_kind_of(asked)->compute ? FITTING_WORK : 1);
    return pairs + (model_kind_of(asked)->of_count ? size / 4 : 8 * size); /* the others sort */
}

/* Tasks run side by side, and one may be most of the work, so each has threads of its own in
 * proportion. It gets twice its due, to use the CPUs that smaller tasks leave idle. */
static int threads_of_task(const freezing *job, size_t work, size_t all_work) {
    const size_t threads = (size_t)job->threads;
    return (int)MIN(1 + 2 * threads * work / (all_work + 1), threads);
}

typedef struct {
    vocabulary_tally tallied;
    size_t size;
    double *counts;
    _Atomic uint32_t seen_once;
} counting;

static catenc_status count_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    counting *job = context;
    const vocabulary_tally tallied = job->tallied;
    double *counts = job->counts;
    const size_t first = task * TASK_IDS;
    const size_t end = MIN(first + TASK_IDS, job->size);
    if (category_width(tallied.sums->kept.shape) == 1)
        memcpy(counts + first, tallied.sums->kept.values + first, (end - first) * sizeof *counts);
    else
        for (size_t id = first; id < end; id++) {
            prefetch_past(cells_of(&tallied.sums->kept, id), STREAM_AHEAD);
            counts[id] = cells_count(&tallied.sums->kept, id);
        }
    uint32_t seen_once = 0;
    const double *rows = rows_are_kept(tallied.sightings) ? tallied.sightings->kept.values : counts;
    for (size_t id = first; id < end; id++)
        seen_once += rows[id] == 1;
    job->seen_once += seen_once;
    return CATENC_OK;
}

static catenc_status vocabulary_task(void *context, size_t index, int worker, catenc_error *error) {
    (void)worker;
    const freezing *job = context;
    model_vocabulary *frozen = &job->model->vocabularies[index];
    dictionary *keys = job->tally->dictionaries[index];
    job->model->dictionaries[index] = ce_dictionary_share(keys);
    assert(job->tally->vocabularies[index].sums->size == keys->size);
    ALLOCATE_UNSET(frozen->counts, keys->size, error);
    counting part = {job->tally->vocabularies[index], keys->size, frozen->counts, 0};
    const size_t work = vocabulary_work(job->tally, index);
    TRY(ce_parallel_for(ce_threads_for(threads_of_task(job, work, job->vocabulary_work), work / 4),
                        id_tasks(keys->size), count_task, &part, error));
    frozen->seen_once = part.seen_once;
    frozen->has_checksum = job->tally->checked_rows == job->tally->counted_rows;
    frozen->checksum = part.tallied.checksum;
    frozen->has_rounded_ids = part.tallied.has_rounded_ids;
    return CATENC_OK;
}

static catenc_status gather_evidence(const freezing *job, evidence *known, catenc_error *error) {
    const catenc_tally *tally = job->tally;
    const feature *asked = known->asked;
    known->keys = plan_vocabulary(tally->plan, tally->dictionaries, asked->vocabulary);
    known->folds = feature_is_cross_fitted(tally->plan, asked) ? tally->folds.count : 1;
    if (tally->has_fractional_weights && rows_are_kept(known->needs.rows))
        known->row_counts = &known->needs.rows->kept;
    vocabulary pairs;
    if (asked->unit)
        pairs = plan_vocabulary(tally->plan, tally->dictionaries, asked->unit_pairs);
    return ce_pool_build(asked, &known->keys, job->model->vocabularies[asked->vocabulary].counts,
                         known->needs.pool_rows ? known->needs.pool_rows->kept.values : NULL,
                         asked->unit ? &pairs : NULL,
                         asked->unit ? tally->vocabularies[asked->unit_pairs].waiting
                                     : (pair_list){0},
                         known->threads, &known->within, error);
}

static catenc_status feature_task(void *context, size_t index, int worker, catenc_error *error) {
    (void)worker;
    const freezing *job = context;
    const fit_plan *plan = job->tally->plan;
    const target_layout numbers = {true, 1, (uint32_t[]){CELL_SUM}};
    evidence known = {.plan = plan,
                      .asked = &plan->features[index],
                      .needs = job->tally->needs[index],
                      .target =
                          plan->features[index].measure == LABELS_MEASURE ? &job->target : &numbers,
                      .is_weighted = job->tally->is_weighted};
    known.threads = threads_of_task(job, feature_work(job->tally, known.asked), job->feature_work);
    catenc_status status =
        known.asked->vocabulary == NO_INDEX ? CATENC_OK : gather_evidence(job, &known, error);
    if (status == CATENC_OK)
        status = ce_freeze_feature(&known, &job->model->features[index].table,
                                   job->training ? &job->training->tables[index] : NULL, error);
    if (status == CATENC_OK && job->training && known.needs.sums &&
        feature_has_members(known.asked))
        status = ce_find_sole_folds(&known.needs.sums->kept, known.needs.sums->size,
                                    &job->training->sole_folds[index], error);
    ce_pool_clear(&known.within);
    return status;
}

static catenc_status start_training(freezing *job, catenc_error *error) {
    const catenc_tally *tally = job->tally;
    if (tally->folds.source == FOLDS_MIXED)
        return FAIL(error, CATENC_BAD_USAGE,
                    "the rows got their folds in different ways, or by position in separate parts, "
                    "so they have no out-of-fold values; give every batch the same one of group, "
                    "row id and fold");
    ALLOCATE(job->training, 1, error);
    ALLOCATE(job->training->tables, tally->plan->feature_count, error);
    ALLOCATE(job->training->sole_folds, tally->plan->feature_count, error);
    job->training->table_count = tally->plan->feature_count;
    job->training->model_identity = job->model->identity;
    job->training->tally_identity = tally->identity;
    job->training->tally_rows = tally->rows;
    job->training->folds = tally->folds;
    job->training->positions = tally->positions;
    ce_dictionary_share(tally->folds.names);
    return CATENC_OK;
}

static catenc_status run_guards(const freezing *job, catenc_error *error) {
    const fit_facts fit = {job->tally, job->model};
    catenc_table warnings = TABLE_OF("column", "warning");
    catenc_status status = ce_guard_leaks(&fit, &warnings, error);
    if (status == CATENC_OK)
        status = ce_guard_classes(&fit, &warnings, error);
    if (status == CATENC_OK)
        status = ce_guard_measures(&fit, &warnings, error);
    if (status == CATENC_OK)
        status = ce_guard_weights(&fit, &warnings, error);
    return ce_table_finish(&warnings, status, &job->model->guard_warnings, error);
}

static catenc_status freeze(freezing *job, int threads, bool wants_training, catenc_error *error) {
    const catenc_tally *tally = job->tally;
    const fit_plan *plan = tally->plan;
    if (tally->counted_rows == 0)
        return FAIL(error, CATENC_BAD_DATA, "the pool is empty: %s",
                    tally->rows == 0 ? "there are no rows to fit; give at least one"
                                     : "every weight is zero; give some row a weight above 0");
    TRY(ce_check_memory(tally, NULL, wants_training ? MEMORY_FOR_TRAINING : MEMORY_FOR_MODEL,
                        error));
    TRY(ce_model_start(tally->plan, &job->model, error));
    job->model->rows = tally->counted_rows;
    job->model->fold_count = tally->folds.count;
    job->model->class_count = tally->labels.classes->size;
    TRY(ce_lay_out_target(plan, &tally->labels, &job->target, &job->model->classes, error));
    if (wants_training)
        TRY(start_training(job, error));

    for (size_t i = 0; i < plan->served_vocabulary_count; i++)
        job->vocabulary_work += vocabulary_work(tally, i);
    for (size_t i = 0; i < plan->feature_count; i++)
        job->feature_work += feature_work(tally, &plan->features[i]);
    job->threads = ce_threads_for(threads, job->vocabulary_work / 4);
    TRY(ce_parallel_for(job->threads, plan->served_vocabulary_count, vocabulary_task, job, error));
    job->threads = ce_threads_for(threads, job->feature_work);
    TRY(ce_parallel_for(job->threads, plan->feature_count, feature_task, job, error));
    TRY(ce_model_lay_out(job->model, error));
    return run_guards(job, error);
}

/* The training values, and the guards' view of the folds, come from the halves (see lone_fold.h).
 * Those have the tally's ids, so their tables suit its model and the ids that batches remember. */
static catenc_status freeze_with_halves(freezing *job, int threads, catenc_error *error) {
    TRY(freeze(job, threads, false, error));
    catenc_model *of_halves;
    TRY(catenc_tally_freeze(job->tally->lone.halves, threads, &of_halves, &job->training, error));
    job->training->model_identity = job->model->identity;
    job->training->tally_identity = job->tally->identity;
    catenc_table_free(job->model->guard_warnings);
    job->model->guard_warnings = of_halves->guard_warnings;
    of_halves->guard_warnings = NULL;
    catenc_model_free(of_halves);
    return CATENC_OK;
}

catenc_status catenc_tally_freeze(const catenc_tally *tally, int threads, catenc_model **model,
                                  catenc_training **training, catenc_error *error) {
    freezing job = {.tally = tally};
    catenc_status status = training && tally->lone.halves
                               ? freeze_with_halves(&job, threads, error)
                               : freeze(&job, threads, training != NULL, error);
    ce_release(job.target.positions);
    if (status != CATENC_OK) {
        catenc_model_free(job.model);
        catenc_training_free(job.training);
    }
    *model = status == CATENC_OK ? job.model : NULL;
    if (training)
        *training = status == CATENC_OK ? job.training : NULL;
    return status;
}
