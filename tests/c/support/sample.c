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
    if (shape == TARGET_MANY_TEXTS)
        return floor((effect + noise) / 2 * MOST_CLASSES);
    return shape == TARGET_REAL ? 100 * effect + 30 * noise - 40 : noise < effect;
}

static double draw_weight(weight_shape shape, uint64_t *state) {
    if (random_below(state, 8) == 0)
        return 0;
    return shape == WEIGHTS_WHOLE ? (double)(1 + random_below(state, 3))
                                  : 0.3 + 2 * random_uniform(state);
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
    self.has_classes = shape.target >= TARGET_TWO_TEXTS;
    if (shape.weights != WEIGHTS_NONE) {
        self.weights = allocate(self.rows, sizeof *self.weights);
        for (size_t row = 0; row < self.rows; row++)
            self.weights[row] = draw_weight(shape.weights, &state);
    }
    return self;
}

void sample_free(sample *self) {
    for (sample_column column = 0; column < COLUMN_COUNT; column++) {
        free(self->levels[column]);
        free(self->keys[column]);
    }
    free(self->targets);
    free(self->weights);
}

static void *pick(const void *values, size_t size, const size_t *rows, size_t count) {
    char *picked = allocate(count, size);
    for (size_t i = 0; i < count; i++)
        memcpy(picked + i * size, (const char *)values + rows[i] * size, size);
    return picked;
}

sample sample_pick(const sample *self, const size_t *rows, size_t count) {
    sample picked = *self;
    picked.rows = count;
    for (sample_column column = 0; column < COLUMN_COUNT; column++) {
        size_t bytes = self->level_count[column] * KEY_ROOM;
        picked.keys[column] = memcpy(allocate(bytes, 1), self->keys[column], bytes);
        picked.levels[column] = pick(self->levels[column], sizeof(size_t), rows, count);
    }
    picked.targets = pick(self->targets, sizeof(double), rows, count);
    picked.weights = self->weights ? pick(self->weights, sizeof(double), rows, count) : NULL;
    return picked;
}

void sample_reverse(sample *self) {
    size_t *rows = allocate(self->rows, sizeof *rows);
    for (size_t row = 0; row < self->rows; row++)
        rows[row] = self->rows - 1 - row;
    sample reversed = sample_pick(self, rows, self->rows);
    free(rows);
    sample_free(self);
    *self = reversed;
}

catenc_text sample_key(const sample *self, sample_column column, size_t row) {
    size_t level = self->levels[column][row];
    const char *key = self->keys[column][level];
    return (catenc_text){level == MISSING_LEVEL ? NULL : key, strlen(key)};
}

void sample_row_keys(const sample *self, size_t row, const catenc_model *model, catenc_text *keys) {
    for (size_t input = 0; input < catenc_model_input_count(model); input++)
        for (sample_column column = 0; column < COLUMN_COUNT; column++)
            if (strcmp(catenc_model_input_name(model, input), column_names[column]) == 0)
                keys[input] = sample_key(self, column, row);
}
