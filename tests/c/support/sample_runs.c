/* Running a sample through the library. */
#include "support/random.h"
#include "support/sample.h"

typedef struct {
    catenc_batch *batch;
    size_t first_row, rows;
    const char **classes;
    catenc_text *texts[COLUMN_COUNT];
    int64_t *numbers;
    uint8_t *validity;
    const void *buffers[2];
    struct ArrowArray array;
} slice;

static void add_numbers(slice *part, const size_t *levels, size_t rows) {
    static const struct ArrowSchema schema = {.format = "l"};
    part->buffers[0] = part->validity = allocate((rows + 7) / 8, 1);
    part->buffers[1] = part->numbers = allocate(rows, sizeof *part->numbers);
    for (size_t row = 0; row < rows; row++) {
        part->numbers[row] = number_of_level(levels[row]);
        part->validity[row / 8] |= (uint8_t)((levels[row] != MISSING_LEVEL) << row % 8);
    }
    part->array = (struct ArrowArray){
        .length = (int64_t)rows, .null_count = -1, .n_buffers = 2, .buffers = part->buffers};
    assert_ok(catenc_batch_add_arrow(part->batch, "number", &schema, &part->array, &last_error));
}

static void add_target(slice *part, const sample *self) {
    static const char *const names[MOST_CLASSES] = {"ant", "bee", "caterpillar larva", "dog"};
    const double *targets = self->targets + part->first_row;
    if (self->has_classes) {
        part->classes = allocate(part->rows, sizeof *part->classes);
        for (size_t row = 0; row < part->rows; row++)
            part->classes[row] = names[(size_t)targets[row]];
        assert_ok(catenc_batch_add_strings(part->batch, "y", part->classes, &last_error));
    } else {
        assert_ok(catenc_batch_add_doubles(part->batch, "y", targets, &last_error));
    }
    assert_ok(catenc_batch_assign(part->batch, CATENC_TARGET, "y", &last_error));
}

static void fill_slice(slice *part, const sample *self, fold_source folds, bool with_target) {
    static const catenc_role roles[] = {[FOLDS_BY_GROUP] = CATENC_GROUP,
                                        [FOLDS_BY_ROW_ID] = CATENC_ROW_ID,
                                        [FOLDS_GIVEN] = CATENC_FOLD};
    size_t first = part->first_row, rows = part->rows;
    assert_ok(catenc_batch_create((int64_t)first, (int64_t)rows, &part->batch, &last_error));
    add_numbers(part, self->levels[COLUMN_NUMBER] + first, rows);
    for (sample_column column = 0; column < COLUMN_COUNT; column++) {
        if (column == COLUMN_NUMBER)
            continue;
        catenc_text *texts = part->texts[column] = allocate(rows, sizeof *texts);
        for (size_t row = 0; row < rows; row++)
            texts[row] = sample_key(self, column, first + row);
        assert_ok(catenc_batch_add_texts(part->batch, column_names[column], texts, &last_error));
    }
    if (with_target)
        add_target(part, self);
    if (self->weights) {
        assert_ok(catenc_batch_add_doubles(part->batch, "w", self->weights + first, &last_error));
        assert_ok(catenc_batch_assign(part->batch, CATENC_WEIGHT, "w", &last_error));
    }
    if (folds != FOLDS_SEEDED)
        assert_ok(catenc_batch_assign(part->batch, roles[folds], "split", &last_error));
}

/* Ends with a slice that has no batch. */
static slice *cut(const sample *self, sample_plan plan, bool with_target) {
    size_t step = plan.batch_rows ? plan.batch_rows : self->rows + 1;
    slice *parts = allocate(self->rows / step + 2, sizeof *parts);
    for (size_t first = 0; first < self->rows; first += step) {
        slice *part = &parts[first / step];
        part->first_row = first;
        part->rows = step < self->rows - first ? step : self->rows - first;
        fill_slice(part, self, plan.folds, with_target);
    }
    return parts;
}

static void free_slices(slice *parts) {
    for (slice *part = parts; part->batch; part++) {
        catenc_batch_free(part->batch);
        for (sample_column column = 0; column < COLUMN_COUNT; column++)
            free(part->texts[column]);
        free((void *)part->classes);
        free(part->numbers);
        free(part->validity);
    }
    free(parts);
}

static void add_slices(const slice *parts, catenc_tally *tally, int threads) {
    for (; parts->batch; parts++)
        assert_ok(catenc_tally_add(tally, parts->batch, threads, &last_error));
}

void sample_add(const sample *self, catenc_tally *tally, sample_plan plan) {
    slice *parts = cut(self, plan, true);
    add_slices(parts, tally, plan.threads);
    free_slices(parts);
}

catenc_tally *sample_tally(const sample *self, const char *features, sample_plan plan) {
    catenc_tally *tally = NULL;
    assert_ok(catenc_tally_create(features, plan.options, &tally, &last_error));
    sample_add(self, tally, plan);
    return tally;
}

fitted sample_fit(const sample *self, const char *features, sample_plan plan) {
    catenc_tally *tally = sample_tally(self, features, plan);
    fitted model = fitted_freeze(tally, plan.threads, true);
    catenc_tally_free(tally);
    return model;
}

/* ---- Encoding ---- */

/* What a matrix holds before it is written, so that a cell that is skipped shows. */
enum { UNWRITTEN = 0x5A };

static void *unwritten(size_t count, size_t size) {
    return memset(allocate(count, size), UNWRITTEN, count * size);
}

static catenc_matrix matrix_for(const fitted *model, size_t rows, sample_writing writing) {
    size_t cells = rows * model->outputs, entries = rows * catenc_model_sparse_width(model->model);
    if (writing == WRITE_SPARSE)
        return (catenc_matrix){.layout = CATENC_SPARSE,
                               .values = unwritten(entries, sizeof(double)),
                               .indices = unwritten(entries, sizeof(int32_t)),
                               .row_starts = unwritten(rows + 1, sizeof(int64_t))};
    if (writing == WRITE_FLOAT32)
        return (catenc_matrix){.layout = CATENC_FLOAT32,
                               .values = unwritten(cells, sizeof(float)),
                               .row_stride = 1,
                               .column_stride = (int64_t)rows};
    bool spaced = writing == WRITE_SPACED_COLUMNS;
    return (catenc_matrix){.layout = CATENC_FLOAT64,
                           .values = unwritten(spaced ? 2 * cells : cells, sizeof(double)),
                           .row_stride = spaced ? 2 : (int64_t)model->outputs,
                           .column_stride = spaced ? 2 * (int64_t)rows : 1};
}

/* A row's entries must be in order, and none may be a stored zero. */
static void read_sparse(catenc_matrix matrix, size_t rows, size_t outputs, double *values) {
    const double *stored = matrix.values;
    bool is_sound = matrix.row_starts[0] == 0;
    for (size_t row = 0; row < rows; row++) {
        int32_t last = -1;
        for (int64_t entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; entry++) {
            int32_t output = matrix.indices[entry];
            is_sound &= output > last && (size_t)output < outputs && stored[entry] != 0;
            if (is_sound)
                values[row * outputs + (size_t)output] = stored[entry];
            last = output;
        }
    }
    assert_true(is_sound);
}

static void read_dense(catenc_matrix matrix, size_t rows, size_t outputs, double *values) {
    const unsigned char *bytes = matrix.values;
    bool has_gaps = matrix.row_stride == 2 && matrix.column_stride > 1, gaps_are_whole = true;
    for (size_t row = 0; row < rows; row++) {
        for (size_t output = 0; output < outputs; output++) {
            size_t place = row * (size_t)matrix.row_stride + output * (size_t)matrix.column_stride;
            values[row * outputs + output] = matrix.layout == CATENC_FLOAT32
                                                 ? ((const float *)matrix.values)[place]
                                                 : ((const double *)matrix.values)[place];
            gaps_are_whole &= !has_gaps || bytes[(place + 1) * sizeof(double)] == UNWRITTEN;
        }
    }
    assert_true(gaps_are_whole);
}

/* Frees the slices. */
static double *encode_slices(slice *parts, size_t rows, fitted *model, sample_plan plan,
                             bool training) {
    double *values = allocate(rows * model->outputs, sizeof *values);
    for (const slice *part = parts; part->batch; part++) {
        catenc_matrix matrix = matrix_for(model, part->rows, plan.writing);
        if (training)
            assert_ok(catenc_encoder_transform_training(
                model->encoder, model->training, part->batch, plan.threads, &matrix, &last_error));
        else
            assert_ok(catenc_encoder_transform(model->encoder, part->batch, plan.threads, &matrix,
                                               &last_error));
        double *own = values + part->first_row * model->outputs;
        if (matrix.layout == CATENC_SPARSE)
            read_sparse(matrix, part->rows, model->outputs, own);
        else
            read_dense(matrix, part->rows, model->outputs, own);
        free(matrix.values);
        free(matrix.indices);
        free(matrix.row_starts);
    }
    free_slices(parts);
    return values;
}

double *sample_encode(const sample *self, fitted *model, sample_plan plan) {
    return encode_slices(cut(self, plan, false), self->rows, model, plan, false);
}

double *sample_encode_training(const sample *self, fitted *model, sample_plan plan) {
    return encode_slices(cut(self, plan, false), self->rows, model, plan, true);
}

double *sample_encode_row_by_row(const sample *self, fitted *model) {
    double *values = unwritten(self->rows * model->outputs, sizeof *values);
    for (size_t row = 0; row < self->rows; row++) {
        catenc_text keys[COLUMN_COUNT];
        sample_row_keys(self, row, model->model, keys);
        assert_ok(catenc_encoder_transform_row(model->encoder, keys, values + row * model->outputs,
                                               &last_error));
    }
    return values;
}

double *sample_fit_and_encode(const sample *self, const char *features, sample_plan plan) {
    slice *parts = cut(self, plan, true);
    for (slice *part = parts; part->batch; part++)
        catenc_batch_remember(part->batch);
    catenc_tally *tally = NULL;
    assert_ok(catenc_tally_create(features, plan.options, &tally, &last_error));
    add_slices(parts, tally, plan.threads);
    fitted model = fitted_freeze(tally, plan.threads, true);
    catenc_tally_free(tally);
    double *values = encode_slices(parts, self->rows, &model, plan, true);
    fitted_free(&model);
    return values;
}

size_t *sample_folds(const sample *self, sample_plan plan, size_t *fold_count) {
    sample probe = *self;
    probe.has_classes = false;
    probe.weights = NULL;
    probe.targets = allocate(self->rows, sizeof *probe.targets);
    uint64_t state = 1;
    for (size_t row = 0; row < self->rows; row++)
        probe.targets[row] = random_uniform(&state);
    double *means = sample_fit_and_encode(&probe, "target(constant, m=0)", plan);

    size_t *folds = allocate(self->rows, sizeof *folds);
    size_t found = 0;
    /* The distinct means gather at the front, behind the row being read. */
    for (size_t row = 0; row < self->rows; row++) {
        while (folds[row] < found && means[folds[row]] != means[row])
            folds[row]++;
        if (folds[row] == found)
            means[found++] = means[row];
    }
    *fold_count = found;
    free(means);
    free(probe.targets);
    return folds;
}
