/* Encoding a batch. A task is a range of rows of one strand, which a thread takes from keys to
 * values a tile at a time, while the tile is in the cache. */
#include "base/parallel.h"
#include "measures/labels.h"
#include "model/computed_rows.h"
#include "model/dropout.h"
#include "model/error_rules.h"
#include "model/matrix.h"
#include "model/member_means.h"
#include "model/resolve.h"

/* A tile has about so many ids over all its lists, which is a megabyte. */
enum { TILE_IDS = 256 * 1024, LONGEST_TASK = 128 * 1024 };

typedef struct {
    uint32_t *room;
    uint32_t **ids;
    uint32_t *scratch;
    computing_room computing;
    list_counters *counters;
    spelling_cache *caches; /* by list; only those of `strand` hold anything */
    const strand *strand;
    dropped_ids dropped;
} workspace;

typedef struct {
    const catenc_model *model;
    const catenc_training *training; /* NULL for new rows */
    const catenc_batch *batch;
    const catenc_matrix *matrix;
    catenc_matrix *made; /* NULL, or the matrix again, where its arrays are to be allocated */
    sparse_rows places;
    resolver bound;
    const batch_ids *remembered; /* NULL where the ids must be looked up */
    fold_reader folds;
    bool goes_by_position; /* the folds are seeded, and not remembered */
    number_list weights;
    const strand *strands;
    size_t strand_count;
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
                        !tile_is_missing(model, rows, asked->vocabulary, row));
        values[row] = in_pool ? model_kind_of(asked)->of_count(asked, MAX(counts[id] - weight, 0),
                                                               table->total - weight)
                              : table->values[id];
    }
}

static catenc_status emit_members(const transformation *job, workspace *space, size_t index,
                                  feature_tile part, catenc_error *error) {
    const catenc_model *model = job->model;
    part.starts = job->bound.starts[model->features[index].list] + part.first_row;
    part.unseen_id = model_unseen_id(model, part.asked);
    if (form_of(part.asked) != FORM_VALUES) {
        RESERVE_UNSET(space->scratch, part.starts[part.count] - part.starts[0], error);
        part.scratch = space->scratch;
        ce_emit(&part, job->matrix, job->places);
        return CATENC_OK;
    }
    member_sight sight = {.size = part.unseen_id};
    if (job->training)
        sight.sole_folds = job->training->sole_folds[index];
    if (job->training && part.asked->exclude_self) {
        sight.excluding = &model->vocabularies[part.asked->vocabulary];
        sight.weights = job->weights.values ? job->weights.values + part.first_row : NULL;
        sight.total = model->features[index].table.total;
        sight.missing_id = model->dictionaries[part.asked->vocabulary]->missing_id;
    }
    ce_emit_means(&part, &sight, job->matrix, job->places);
    return CATENC_OK;
}

static catenc_status emit_features(const transformation *job, workspace *space, const tile *rows,
                                   const uint8_t *folds, catenc_error *error) {
    const catenc_model *model = job->model;
    if (job->matrix->layout == CATENC_SPARSE)
        memset(job->matrix->row_starts + rows->first + 1, 0, rows->count * sizeof(int64_t));
    for (size_t next = 0; next < rows->strand->feature_count; next++) {
        const size_t i = rows->strand->features[next];
        const model_feature *placed = &model->features[i];
        feature_tile part = {.asked = &model->plan->features[i],
                             .table = &placed->table,
                             .first_output = placed->first_output,
                             .first_row = rows->first,
                             .count = rows->count,
                             .ids = rows->ids[placed->list],
                             .folds = folds};
        if (job->training && table_is_filled(&job->training->tables[i]))
            part.table = &job->training->tables[i];
        part.is_large = part.asked->vocabulary != NO_INDEX &&
                        model->dictionaries[placed->list]->size * part.table->folds > CACHED_KEYS;
        if (job->bound.starts[placed->list]) {
            TRY(emit_members(job, space, i, part, error));
            continue;
        }
        double values[LONGEST_TILE];
        if (job->weights.values && part.asked->exclude_self) {
            exclude_weights(job, rows, i, values);
            part.ready = values;
        }
        if (part.table->state.numbers)
            TRY(ce_compute_tile(&job->bound, rows, &space->computing, &part, error));
        ce_emit(&part, job->matrix, job->places);
    }
    return CATENC_OK;
}

static catenc_status encode_tile(const transformation *job, workspace *space, size_t first,
                                 size_t count, catenc_error *error) {
    const fit_plan *plan = job->model->plan;
    size_t known = job->remembered ? plan->served_vocabulary_count : 0;
    tile rows = {space->strand, first, count, space->ids};
    for (size_t i = 0; i < space->strand->list_count; i++) {
        const size_t list = space->strand->lists[i];
        if (list < known)
            space->ids[list] =
                job->remembered->ids[list] + tile_keys(&job->bound, &rows, list).first;
    }
    TRY(ce_tile_make_room(&job->bound, &rows, known, &space->room, error));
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
    if (job->training && plan->has_dropout) {
        TRY(ce_drop_keys(job->model, &job->folds, &rows, folds, &space->dropped, error));
        rows.ids = space->dropped.ids;
    }
    return emit_features(job, space, &rows, folds, error);
}

static void clear_caches(workspace *space) {
    for (size_t i = 0; space->strand && i < space->strand->list_count; i++)
        ce_spelling_cache_clear(&space->caches[space->strand->lists[i]]);
}

static catenc_status encode_task(void *context, size_t task, int worker, catenc_error *error) {
    transformation *job = context;
    workspace *space = &job->spaces[worker];
    size_t lists = job->model->list_count;
    if (!space->counters) {
        RESERVE(space->ids, lists, error);
        RESERVE(space->caches, lists, error);
        ALLOCATE(space->counters, lists, error);
    }
    const strand *part = &job->strands[task / job->range_count];
    if (space->strand != part)
        clear_caches(space);
    space->strand = part;
    const size_t begin = task % job->range_count * job->task_rows;
    const size_t end = MIN(begin + job->task_rows, job->batch->rows);
    for (size_t first = begin; first < end; first += job->tile_rows)
        TRY(encode_tile(job, space, first, MIN(job->tile_rows, end - first), error));
    return CATENC_OK;
}

/* Strands go apart only where each output column lies on its own. They stay together where a rule
 * may refuse a row, since the error names the first such row, and where they share folds or a draw
 * of dropout that must be worked out again. */
static bool goes_by_strands(const transformation *job) {
    const fit_plan *plan = job->model->plan;
    bool goes = job->batch->rows > LONGEST_TILE && job->matrix->layout != CATENC_SPARSE &&
                job->matrix->row_stride == 1 && !(job->training && plan->has_dropout) &&
                (!job->training || job->remembered || !plan->needs_folds);
    for (size_t i = 0; goes && i < plan->feature_count; i++)
        goes = !feature_may_refuse(&plan->features[i]);
    return goes;
}

static void cut_work(transformation *job, size_t threads) {
    const strand_set *strands = &job->model->strands;
    const size_t rows = job->batch->rows;
    const bool is_apart = goes_by_strands(job);
    job->strands = is_apart ? strands->each : &strands->whole;
    job->strand_count = is_apart ? strands->count : 1;
    const size_t most_lists = is_apart ? strands->most_lists : job->model->list_count;
    job->tile_rows = MIN(MAX(TILE_IDS / most_lists, KEY_BLOCK), LONGEST_TILE);
    job->tile_rows = MAX(MIN(job->tile_rows, rows), 1);
    /* Long tasks keep two threads from waiting on the same fresh page of the output. */
    const size_t share = MIN(rows * job->strand_count / (8 * threads), LONGEST_TASK);
    job->task_rows = MAX(share / job->tile_rows, 1) * job->tile_rows;
    job->range_count = (rows + job->task_rows - 1) / job->task_rows;
}

static catenc_status prepare_training(transformation *job, catenc_error *error) {
    const catenc_training *training = job->training;
    const fit_plan *plan = job->model->plan;
    const batch_ids *remembered = &job->batch->remembered;
    if (training->model_identity != job->model->identity)
        return FAIL(error, CATENC_BAD_USAGE,
                    "the training values and the model must come from one freeze");
    if (remembered->tally_identity == training->tally_identity &&
        remembered->tally_rows <= training->tally_rows)
        job->remembered = remembered;
    job->folds = (fold_reader){.batch = job->batch,
                               .options = &plan->options,
                               .position = job->remembered
                                               ? remembered->tally_rows - (int64_t)job->batch->rows
                                               : job->batch->first_row,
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

/* A sparse row gets room for its members, and not for their whole vocabulary. */
static catenc_status place_sparse_rows(transformation *job, catenc_error *error) {
    const catenc_model *model = job->model;
    const size_t rows = job->batch->rows;
    job->places.width = model->fixed_width;
    if (model->fixed_width == model->sparse_width)
        return CATENC_OK;
    size_t *places;
    ALLOCATE(places, rows + 1, error);
    job->places.places = places;
    for (size_t i = 0; i < model->plan->feature_count; i++) {
        const model_feature *placed = &model->features[i];
        const size_t *starts = job->bound.starts[placed->list];
        if (starts && has_entry_by_key(&model->plan->features[i]))
            for (size_t row = 0; row < rows; row++)
                places[row + 1] += MIN(starts[row + 1] - starts[row], placed->table.outputs);
    }
    for (size_t row = 0; row < rows; row++)
        places[row + 1] += places[row] + model->fixed_width;
    return CATENC_OK;
}

static catenc_status allocate_sparse(const transformation *job, catenc_error *error) {
    const size_t entries = sparse_place(job->places, job->batch->rows);
    double *values;
    ALLOCATE_UNSET(values, entries, error);
    job->made->values = values;
    ALLOCATE_UNSET(job->made->indices, entries, error);
    ALLOCATE_UNSET(job->made->row_starts, job->batch->rows + 1, error);
    return CATENC_OK;
}

static catenc_status encode(transformation *job, int threads, catenc_error *error) {
    size_t rows = job->batch->rows;
    if (!job->made)
        TRY(ce_check_matrix(job->model, job->matrix, rows, error));
    if (job->training)
        TRY(prepare_training(job, error));
    TRY(ce_resolver_bind(&job->bound, job->model, job->batch, job->remembered, threads, error));
    if (job->matrix->layout == CATENC_SPARSE)
        TRY(place_sparse_rows(job, error));
    if (job->made)
        TRY(allocate_sparse(job, error));
    if (!job->remembered)
        TRY(ce_resolver_prepare(&job->bound, threads, error));
    threads = ce_threads_for(threads, rows * job->model->plan->feature_count / 2 +
                                          job->model->plan->has_members * 8 * rows);
    cut_work(job, (size_t)threads);
    ALLOCATE(job->spaces, (size_t)threads, error);
    job->space_count = (size_t)threads;
    TRY(ce_parallel_for(threads, job->strand_count * job->range_count, encode_task, job, error));
    if (job->matrix->layout == CATENC_SPARSE)
        ce_pack_sparse(job->matrix, rows, job->places);
    return CATENC_OK;
}

static catenc_status transform(catenc_encoder *encoder, const catenc_training *training,
                               const catenc_batch *batch, int threads, const catenc_matrix *matrix,
                               catenc_matrix *made, catenc_error *error) {
    const catenc_model *model = encoder->model;
    transformation job = {
        .model = model, .training = training, .batch = batch, .matrix = matrix, .made = made};
    catenc_status status = encode(&job, threads, error);
    /* The cast is safe: the freeze allocated the training, and this one field is atomic. */
    if (status == CATENC_OK && job.goes_by_position)
        ((catenc_training *)training)->follows_head =
            batch->first_row == 0 && (int64_t)batch->rows < training->tally_rows;
    bool counts = status == CATENC_OK && !training;
    encoder->rows += counts ? (int64_t)batch->rows : 0;
    for (size_t i = 0; i < job.space_count; i++) {
        workspace *space = &job.spaces[i];
        for (size_t list = 0; counts && space->counters && list < model->list_count; list++)
            counters_add(&encoder->counters[list], &space->counters[list]);
        clear_caches(space);
        ce_release(space->caches);
        ce_release(space->room);
        ce_release(space->scratch);
        ce_computing_room_clear(&space->computing);
        ce_dropped_ids_clear(&space->dropped);
        ce_release((void *)space->ids);
        ce_release(space->counters);
    }
    ce_release(job.spaces);
    ce_release(job.places.places);
    ce_resolver_clear(&job.bound);
    ce_release(job.weights.owned);
    return status;
}

catenc_status catenc_encoder_transform(catenc_encoder *encoder, const catenc_batch *batch,
                                       int threads, const catenc_matrix *matrix,
                                       catenc_error *error) {
    return transform(encoder, NULL, batch, threads, matrix, NULL, error);
}

catenc_status catenc_encoder_transform_training(catenc_encoder *encoder,
                                                const catenc_training *training,
                                                const catenc_batch *batch, int threads,
                                                const catenc_matrix *matrix, catenc_error *error) {
    if (!training)
        return FAIL(error, CATENC_BAD_USAGE, "training values are needed; ask the freeze for them");
    return transform(encoder, training, batch, threads, matrix, NULL, error);
}

catenc_status catenc_encoder_transform_sparse(catenc_encoder *encoder,
                                              const catenc_training *training,
                                              const catenc_batch *batch, int threads,
                                              catenc_matrix *matrix, catenc_error *error) {
    catenc_matrix made = {.layout = CATENC_SPARSE};
    const catenc_status status = transform(encoder, training, batch, threads, &made, &made, error);
    if (status != CATENC_OK) {
        ce_release(made.values);
        ce_release(made.indices);
        ce_release(made.row_starts);
    }
    *matrix = status == CATENC_OK ? made : (catenc_matrix){.layout = CATENC_SPARSE};
    return status;
}
