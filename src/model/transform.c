/* Encoding a batch. A task is a range of rows of one strand, which a thread takes from keys to
 * values a tile at a time, while the tile is in the cache. */
#include "base/parallel.h"
#include "measures/labels.h"
#include "model/emit.h"
#include "model/matrix.h"
#include "model/resolve.h"

enum { TILE_IDS = 256 * 1024, LONGEST_TASK = 128 * 1024 };

typedef struct {
    uint32_t *room;
    uint32_t **ids;
    list_counters *counters;
    spelling_cache *caches; /* by list; only those of `part` hold anything */
    const strand *part;
} workspace;

typedef struct {
    const catenc_model *model;
    const catenc_training *training; /* NULL for new rows */
    const catenc_batch *batch;
    const catenc_matrix *matrix;
    resolver bound;
    const batch_ids *remembered; /* NULL where the ids must be looked up */
    fold_reader folds;
    bool goes_by_position; /* the folds are seeded, and not remembered */
    number_list weights;
    const strand *parts;
    size_t part_count;
    size_t most_lists; /* of one part */
    size_t tile_rows;
    size_t task_rows;
    size_t range_count;
    workspace *spaces;
    size_t space_count;
} transformation;

/* Under weights, exclude_self takes away the row's own weight, which no table can hold. */
static void exclude_weights(const transformation *job, const tile *rows, size_t index,
                            double *values) {
    const catenc_model *model = job->model;
    const feature *asked = &model->plan->features[index];
    const value_table *table = &model->features[index].table;
    const double *counts = model->vocabularies[asked->vocabulary].counts;
    for (size_t row = 0; row < rows->count; row++) {
        uint32_t id = rows->ids[asked->vocabulary][row];
        double weight = job->weights.values[rows->first + row];
        bool in_pool = id < model->dictionaries[asked->vocabulary]->size &&
                       (asked->missing.kind == RULE_CATEGORY ||
                        !ce_tile_is_missing(model, rows, asked->vocabulary, row));
        values[row] = in_pool ? encoding_of(asked)->of_count(asked, MAX(counts[id] - weight, 0),
                                                             table->total - weight)
                              : table->values[id];
    }
}

static void emit_features(const transformation *job, const tile *rows, const uint8_t *folds) {
    const catenc_model *model = job->model;
    if (job->matrix->layout == CATENC_SPARSE)
        memset(job->matrix->row_starts + rows->first + 1, 0, rows->count * sizeof(int64_t));
    for (size_t next = 0; next < rows->part->feature_count; next++) {
        const size_t i = rows->part->features[next];
        const model_feature *placed = &model->features[i];
        feature_tile part = {.asked = &model->plan->features[i],
                             .table = &placed->table,
                             .first_output = placed->first_output,
                             .first_row = rows->first,
                             .count = rows->count,
                             .ids = rows->ids[placed->list],
                             .folds = folds};
        if (job->training && job->training->tables[i].values)
            part.table = &job->training->tables[i];
        part.is_large = part.asked->vocabulary != NO_INDEX &&
                        model->dictionaries[placed->list]->size * part.table->folds > CACHED_KEYS;
        double values[LONGEST_TILE];
        if (job->weights.values && part.asked->exclude_self) {
            exclude_weights(job, rows, i, values);
            part.ready = values;
        }
        ce_emit(&part, job->matrix, model->sparse_width);
    }
}

static catenc_status encode_tile(const transformation *job, const workspace *space, size_t first,
                                 size_t count, catenc_error *error) {
    const spec *plan = job->model->plan;
    size_t known = job->remembered ? plan->served_vocabulary_count : 0;
    for (size_t i = 0; i < space->part->list_count; i++) {
        const size_t list = space->part->lists[i];
        space->ids[list] =
            list < known ? job->remembered->ids[list] + first : space->room + i * job->tile_rows;
    }
    tile rows = {space->part, first, count, space->ids};
    TRY(ce_resolve(&job->bound, &rows, known, space->caches, error));
    if (job->goes_by_position)
        TRY(ce_positions_check_keys(&job->training->positions, plan, batch_row(job->batch, first),
                                    count, space->ids, error));
    uint8_t own_folds[LONGEST_TILE];
    const uint8_t *folds = own_folds;
    if (!job->training)
        TRY(ce_review(&job->bound, &rows, space->counters, error));
    else if (plan->needs_folds && job->remembered && !job->folds.split.bit)
        folds = job->remembered->folds + first;
    else if (plan->needs_folds)
        TRY(ce_read_folds(&job->folds, first, count, own_folds, error));
    emit_features(job, &rows, folds);
    return CATENC_OK;
}

static void clear_caches(workspace *space) {
    for (size_t i = 0; space->part && i < space->part->list_count; i++)
        ce_spelling_cache_clear(&space->caches[space->part->lists[i]]);
}

static catenc_status encode_task(void *context, size_t task, int worker, catenc_error *error) {
    transformation *job = context;
    workspace *space = &job->spaces[worker];
    size_t lists = job->model->list_count;
    if (!space->counters) {
        RESERVE_UNSET(space->room, job->most_lists * job->tile_rows, error);
        RESERVE(space->ids, lists, error);
        RESERVE(space->caches, lists, error);
        ALLOCATE(space->counters, lists, error);
    }
    const strand *part = &job->parts[task / job->range_count];
    if (space->part != part)
        clear_caches(space);
    space->part = part;
    const size_t begin = task % job->range_count * job->task_rows;
    const size_t end = MIN(begin + job->task_rows, job->batch->rows);
    for (size_t first = begin; first < end; first += job->tile_rows)
        TRY(encode_tile(job, space, first, MIN(job->tile_rows, end - first), error));
    return CATENC_OK;
}

/* Strands go apart only where each output column lies on its own. They stay together where a rule
 * may refuse a row, since the error names the first such row, and where they share folds that must
 * be worked out again. */
static bool goes_by_strands(const transformation *job) {
    const spec *plan = job->model->plan;
    bool goes = job->batch->rows > LONGEST_TILE && job->matrix->layout != CATENC_SPARSE &&
                job->matrix->row_stride == 1 &&
                (!job->training || job->remembered || !plan->needs_folds);
    for (size_t i = 0; goes && i < plan->feature_count; i++)
        goes = !feature_may_refuse(&plan->features[i]);
    return goes;
}

static void cut_work(transformation *job, size_t threads) {
    const strand_set *strands = &job->model->strands;
    const size_t rows = job->batch->rows;
    const bool is_apart = goes_by_strands(job);
    job->parts = is_apart ? strands->parts : &strands->whole;
    job->part_count = is_apart ? strands->count : 1;
    job->most_lists = is_apart ? strands->most_lists : job->model->list_count;
    job->tile_rows = MIN(MAX(TILE_IDS / job->most_lists, KEY_BLOCK), LONGEST_TILE);
    job->tile_rows = MAX(MIN(job->tile_rows, rows), 1);
    /* Long tasks keep two threads from waiting on the same fresh page of the output. */
    const size_t share = MIN(rows * job->part_count / (8 * threads), LONGEST_TASK);
    job->task_rows = MAX(share / job->tile_rows, 1) * job->tile_rows;
    job->range_count = (rows + job->task_rows - 1) / job->task_rows;
}

static catenc_status prepare_training(transformation *job, catenc_error *error) {
    const catenc_training *training = job->training;
    const spec *plan = job->model->plan;
    const batch_ids *remembered = &job->batch->remembered;
    if (training->model_identity != job->model->identity)
        return FAIL(error, CATENC_BAD_USAGE,
                    "the training values and the model must come from one freeze");
    if (remembered->tally_identity == training->tally_identity &&
        remembered->tally_rows <= training->tally_rows)
        job->remembered = remembered;
    job->folds = (fold_reader){.batch = job->batch,
                               .options = &plan->options,
                               .position = job->batch->first_row,
                               .names = training->folds.names,
                               .split = training->folds.split};
    TRY(ce_fold_source(job->batch, &job->folds.source, error));
    if (plan->needs_folds && job->folds.source != training->folds.source)
        return FAIL(error, CATENC_BAD_USAGE,
                    "the fit's folds were %s, but these rows' would be %s; give the training rows "
                    "the same group, row id or fold as in the fit",
                    ce_fold_source_name(training->folds.source),
                    ce_fold_source_name(job->folds.source));
    job->goes_by_position =
        training->folds.source == FOLDS_SEEDED && !job->remembered && job->batch->rows > 0;
    if (job->goes_by_position)
        TRY(ce_positions_check_batch(&training->positions, training->tally_rows, job->batch,
                                     training->follows_head, error));
    return ce_read_weights(job->batch, &job->weights, error);
}

static catenc_status encode(transformation *job, int threads, catenc_error *error) {
    size_t rows = job->batch->rows;
    TRY(ce_check_matrix(job->model, job->matrix, rows, error));
    if (job->training)
        TRY(prepare_training(job, error));
    TRY(ce_resolver_bind(&job->bound, job->model, job->batch, threads, error));
    if (!job->remembered)
        TRY(ce_resolver_prepare(&job->bound, threads, error));
    threads = ce_threads_for(threads, rows * job->model->plan->feature_count / 2);
    cut_work(job, (size_t)threads);
    ALLOCATE(job->spaces, (size_t)threads, error);
    job->space_count = (size_t)threads;
    TRY(ce_parallel_for(threads, job->part_count * job->range_count, encode_task, job, error));
    if (job->matrix->layout == CATENC_SPARSE)
        ce_pack_sparse(job->matrix, rows, job->model->sparse_width);
    return CATENC_OK;
}

static catenc_status transform(catenc_encoder *encoder, const catenc_training *training,
                               const catenc_batch *batch, int threads, const catenc_matrix *matrix,
                               catenc_error *error) {
    const catenc_model *model = encoder->model;
    transformation job = {.model = model, .training = training, .batch = batch, .matrix = matrix};
    catenc_status status = encode(&job, threads, error);
    if (status == CATENC_OK && job.goes_by_position)
        ((catenc_training *)training)->follows_head =
            batch->first_row == 0 && (int64_t)batch->rows < training->tally_rows;
    bool counts = status == CATENC_OK && !training;
    encoder->rows += counts ? (int64_t)batch->rows : 0;
    for (size_t i = 0; i < job.space_count; i++) {
        workspace *space = &job.spaces[i];
        for (size_t list = 0; counts && space->counters && list < model->list_count; list++)
            ce_counters_add(&encoder->counters[list], &space->counters[list]);
        clear_caches(space);
        ce_release(space->caches);
        ce_release(space->room);
        ce_release((void *)space->ids);
        ce_release(space->counters);
    }
    ce_release(job.spaces);
    ce_resolver_clear(&job.bound);
    ce_release(job.weights.owned);
    return status;
}

catenc_status catenc_encoder_transform(catenc_encoder *encoder, const catenc_batch *batch,
                                       int threads, const catenc_matrix *matrix,
                                       catenc_error *error) {
    return transform(encoder, NULL, batch, threads, matrix, error);
}

catenc_status catenc_encoder_transform_training(catenc_encoder *encoder,
                                                const catenc_training *training,
                                                const catenc_batch *batch, int threads,
                                                const catenc_matrix *matrix, catenc_error *error) {
    if (!training)
        return FAIL(error, CATENC_BAD_USAGE, "training values are needed; ask the freeze for them");
    return transform(encoder, training, batch, threads, matrix, error);
}
