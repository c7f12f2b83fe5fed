#include "support/sample.h"

#include <inttypes.h>

#include "support/random.h"

const char *const column_names[COLUMN_COUNT] = {"word", "number", "few", "constant", "split"};

int64_t number_of_level(size_t level) {
    int64_t size = level % 5 == 0 ? INT64_MAX - (int64_t)level : (int64_t)level * 3;
    return level % 3 == 0 ? -size : size;
}

static void write_key(char *key, sample_column column, size_t level) {
    static const char prefix[] = "keys-of-many-lengths-share-this-prefix";
    if (column == COLUMN_NUMBER)
        snprintf(key, KEY_ROOM, "%" PRId64, number_of_level(level));
    else
        snprintf(key, KEY_ROOM, "%.*s%u", (int)(1 + level * 7 % 37), prefix, (unsigned)level);
}

static size_t draw_level(const sample *self, sample_shape shape, sample_column column, size_t row,
                         uint64_t *state) {
    if (column == COLUMN_CONSTANT)
        return 1;
    if (column == COLUMN_SPLIT)
        return 1 + (row < shape.splits || !shape.splits ? row : random_below(state, shape.splits));
    if (random_uniform(state) < shape.missing_share)
        return MISSING_LEVEL;
    double draw = random_uniform(state);
    return 1 + (size_t)(draw * draw * (double)(self->level_count[column] - 1));
}

static double draw_target(const sample *self, target_shape shape, size_t row, uint64_t *state) {
    uint64_t word = self->levels[COLUMN_WORD][row];
    uint64_t number = ~self->levels[COLUMN_NUMBER][row];
    double effect = (random_uniform(&word) + random_uniform(&number)) / 2;
    double noise = random_uniform(state);
    return shape == TARGET_BINARY ? noise < effect : 100 * effect + 30 * noise - 40;
}

sample sample_create(sample_shape shape) {
    sample self = {.rows = shape.rows,
                   .level_count = {shape.categories + 1, shape.categories + 1, 4, 2,
                                   (shape.splits ? shape.splits : shape.rows) + 1}};
    uint64_t state = shape.seed;
    for (sample_column column = 0; column < COLUMN_COUNT; column++) {
        self.keys[column] = allocate(self.level_count[column], KEY_ROOM);
        for (size_t level = 1; level < self.level_count[column]; level++)
            write_key(self.keys[column][level], column, level);
        self.levels[column] = allocate(self.rows, sizeof(size_t));
        for (size_t row = 0; row < self.rows; row++)
            self.levels[column][row] = draw_level(&self, shape, column, row, &state);
    }
    self.targets = allocate(self.rows, sizeof *self.targets);
    for (size_t row = 0; row < self.rows; row++)
        self.targets[row] = draw_target(&self, shape.target, row, &state);
    return self;
}

void sample_free(sample *self) {
    for (sample_column column = 0; column < COLUMN_COUNT; column++) {
        free(self->levels[column]);
        free(self->keys[column]);
    }
    free(self->targets);
}

void sample_reverse(sample *self) {
    for (size_t low = 0, high = self->rows - 1; low < high; low++, high--) {
        for (sample_column column = 0; column < COLUMN_COUNT; column++) {
            size_t level = self->levels[column][low];
            self->levels[column][low] = self->levels[column][high];
            self->levels[column][high] = level;
        }
        double target = self->targets[low];
        self->targets[low] = self->targets[high];
        self->targets[high] = target;
    }
}

catenc_text sample_key(const sample *self, sample_column column, size_t row) {
    size_t level = self->levels[column][row];
    const char *key = self->keys[column][level];
    return (catenc_text){level == MISSING_LEVEL ? NULL : key, strlen(key)};
}

/* ---- Batches ---- */

typedef struct {
    catenc_batch *batch;
    size_t first_row;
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

static void fill_slice(slice *part, const sample *self, size_t rows, fold_source folds,
                       bool with_target) {
    static const catenc_role roles[] = {[FOLDS_BY_GROUP] = CATENC_GROUP,
                                        [FOLDS_BY_ROW_ID] = CATENC_ROW_ID,
                                        [FOLDS_GIVEN] = CATENC_FOLD};
    size_t first = part->first_row;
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
    if (with_target) {
        assert_ok(catenc_batch_add_doubles(part->batch, "y", self->targets + first, &last_error));
        assert_ok(catenc_batch_assign(part->batch, CATENC_TARGET, "y", &last_error));
    }
    if (folds != FOLDS_SEEDED)
        assert_ok(catenc_batch_assign(part->batch, roles[folds], "split", &last_error));
}

/* Ends with a slice that has no batch. */
static slice *cut(const sample *self, sample_plan plan, bool with_target) {
    size_t step = plan.batch_rows ? plan.batch_rows : self->rows;
    slice *parts = allocate(self->rows / step + 2, sizeof *parts);
    for (size_t first = 0; first < self->rows; first += step) {
        slice *part = &parts[first / step];
        part->first_row = first;
        fill_slice(part, self, step < self->rows - first ? step : self->rows - first, plan.folds,
                   with_target);
    }
    return parts;
}

static void free_slices(slice *parts) {
    for (slice *part = parts; part->batch; part++) {
        catenc_batch_free(part->batch);
        for (sample_column column = 0; column < COLUMN_COUNT; column++)
            free(part->texts[column]);
        free(part->numbers);
        free(part->validity);
    }
    free(parts);
}

static fitted fit_slices(const slice *parts, const char *features, sample_plan plan) {
    catenc_tally *tally = NULL;
    assert_ok(catenc_tally_create(features, plan.options, &tally, &last_error));
    for (; parts->batch; parts++)
        assert_ok(catenc_tally_add(tally, parts->batch, plan.threads, &last_error));
    fitted model = fitted_freeze(tally, plan.threads, true);
    catenc_tally_free(tally);
    return model;
}

/* Frees the slices. */
static double *encode_slices(slice *parts, size_t rows, fitted *model, int threads, bool training) {
    double *values = allocate(rows * model->outputs, sizeof *values);
    for (const slice *part = parts; part->batch; part++) {
        catenc_matrix matrix = {.layout = CATENC_FLOAT64,
                                .values = values + part->first_row * model->outputs,
                                .row_stride = (int64_t)model->outputs,
                                .column_stride = 1};
        if (training)
            assert_ok(catenc_encoder_transform_training(
                model->encoder, model->training, part->batch, threads, &matrix, &last_error));
        else
            assert_ok(catenc_encoder_transform(model->encoder, part->batch, threads, &matrix,
                                               &last_error));
    }
    free_slices(parts);
    return values;
}

fitted sample_fit(const sample *self, const char *features, sample_plan plan) {
    slice *parts = cut(self, plan, true);
    fitted model = fit_slices(parts, features, plan);
    free_slices(parts);
    return model;
}

double *sample_encode(const sample *self, fitted *model, sample_plan plan) {
    return encode_slices(cut(self, plan, false), self->rows, model, plan.threads, false);
}

double *sample_encode_training(const sample *self, fitted *model, sample_plan plan) {
    return encode_slices(cut(self, plan, false), self->rows, model, plan.threads, true);
}

double *sample_fit_and_encode(const sample *self, const char *features, sample_plan plan) {
    slice *parts = cut(self, plan, true);
    for (slice *part = parts; part->batch; part++)
        catenc_batch_remember(part->batch);
    fitted model = fit_slices(parts, features, plan);
    double *values = encode_slices(parts, self->rows, &model, plan.threads, true);
    fitted_free(&model);
    return values;
}

size_t *sample_folds(const sample *self, sample_plan plan, size_t *fold_count) {
    sample probe = *self;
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
