#include "support/fitted.h"

#include "base/buffer.h"
#include "base/memory.h"

enum { MOST_COLUMNS = 8 };

typedef struct owned_batch {
    catenc_batch *batch;
    char *texts[MOST_COLUMNS];
    const char **cells[MOST_COLUMNS];
    struct owned_batch *next;
} owned_batch;

static owned_batch *owned_batches;

static void assign_by_name(catenc_batch *batch, const char *name) {
    static const char *const names[] = {[CATENC_TARGET] = "y",
                                        [CATENC_WEIGHT] = "weight",
                                        [CATENC_GROUP] = "group",
                                        [CATENC_ROW_ID] = "id",
                                        [CATENC_FOLD] = "fold"};
    for (size_t role = 0; role < COUNT(names); role++)
        if (strcmp(name, names[role]) == 0)
            assert_ok(catenc_batch_assign(batch, (catenc_role)role, name, &last_error));
}

catenc_batch *batch_of(int64_t first_row, const char *const *columns) {
    owned_batch *owned = allocate(1, sizeof *owned);
    owned->next = owned_batches;
    owned_batches = owned;
    size_t first_rows = 0;
    for (size_t column = 0; columns[column]; column++) {
        assert_true(column < MOST_COLUMNS);
        size_t size = strlen(columns[column]) + 1;
        char *rest = owned->texts[column] = memcpy(allocate(size, 1), columns[column], size);
        const char **cells = owned->cells[column] = allocate(size, sizeof *cells);
        const char *name = strtok_r(rest, ":", &rest);
        size_t rows = 0;
        for (const char *cell; (cell = strtok_r(NULL, " ", &rest));)
            cells[rows++] = strcmp(cell, "_") == 0 ? NULL : cell;
        if (column == 0) {
            first_rows = rows;
            assert_ok(catenc_batch_create(first_row, (int64_t)rows, &owned->batch, &last_error));
        }
        assert_int_equal(rows, first_rows);
        assert_ok(catenc_batch_add_strings(owned->batch, name, cells, &last_error));
        assign_by_name(owned->batch, name);
    }
    return owned->batch;
}

catenc_batch *counting_batch(const char *name, size_t first, size_t rows) {
    const char *names[] = {name, "x", "y"};
    char *columns[COUNT(names) + 1] = {0};
    for (size_t column = 0; column < COUNT(names) - (strcmp(name, "y") == 0); column++) {
        byte_buffer out = {0};
        ce_buffer_print(&out, "%s:", names[column]);
        for (size_t row = 0; row < rows; row++) {
            if (column == 0)
                ce_buffer_print(&out, " %zu", first + row);
            else
                ce_buffer_append_string(&out, column == 1 ? " A" : " 0");
        }
        assert_ok(ce_buffer_finish(&out, &columns[column], &last_error));
    }
    catenc_batch *batch = batch_of(0, (const char *const *)columns);
    for (size_t column = 0; column < COUNT(names); column++)
        ce_release(columns[column]);
    return batch;
}

int release_batches(void **state) {
    (void)state;
    while (owned_batches) {
        owned_batch *owned = owned_batches;
        owned_batches = owned->next;
        catenc_batch_free(owned->batch);
        for (size_t column = 0; column < MOST_COLUMNS; column++) {
            free(owned->texts[column]);
            free(owned->cells[column]);
        }
        free(owned);
    }
    return 0;
}

fitted fitted_freeze(const catenc_tally *tally, int threads, bool with_training) {
    fitted self = {0};
    assert_ok(catenc_tally_freeze(tally, threads, &self.model,
                                  with_training ? &self.training : NULL, &last_error));
    assert_ok(catenc_encoder_create(self.model, &self.encoder, &last_error));
    self.outputs = catenc_model_output_count(self.model);
    self.values = allocate(SMALL_VALUES, sizeof *self.values);
    return self;
}

catenc_tally *tally_of(const char *features, const char *options, catenc_batch *batch) {
    catenc_tally *tally = NULL;
    assert_ok(catenc_tally_create(features, options, &tally, &last_error));
    assert_ok(catenc_tally_add(tally, batch, 1, &last_error));
    return tally;
}

static fitted fit_batch(const char *features, const char *options, catenc_batch *batch,
                        bool with_training) {
    catenc_tally *tally = tally_of(features, options, batch);
    fitted self = fitted_freeze(tally, 1, with_training);
    catenc_tally_free(tally);
    return self;
}

fitted fit(const char *features, const char *options, catenc_batch *batch) {
    return fit_batch(features, options, batch, false);
}

fitted fit_with_training(const char *features, const char *options, catenc_batch *batch) {
    return fit_batch(features, options, batch, true);
}

void fitted_free(fitted *self) {
    catenc_encoder_free(self->encoder);
    catenc_training_free(self->training);
    catenc_model_free(self->model);
    free(self->values);
}

catenc_status try_create(const char *features, const char *options) {
    catenc_tally *tally = NULL;
    catenc_status status = catenc_tally_create(features, options, &tally, &last_error);
    assert_true((status == CATENC_OK) == (tally != NULL));
    catenc_tally_free(tally);
    return status;
}

catenc_status try_fit(const char *features, const char *options, catenc_batch *batch) {
    catenc_tally *tally = NULL;
    catenc_model *model = NULL;
    catenc_training *training = NULL;
    catenc_status status = catenc_tally_create(features, options, &tally, &last_error);
    if (status == CATENC_OK)
        status = catenc_tally_add(tally, batch, 1, &last_error);
    if (status == CATENC_OK)
        status = catenc_tally_freeze(tally, 1, &model, &training, &last_error);
    catenc_training_free(training);
    catenc_model_free(model);
    catenc_tally_free(tally);
    return status;
}

static catenc_matrix matrix_of(const fitted *self) {
    return (catenc_matrix){.layout = CATENC_FLOAT64,
                           .values = self->values,
                           .row_stride = (int64_t)self->outputs,
                           .column_stride = 1};
}

catenc_status try_encode(fitted *self, const catenc_batch *batch) {
    catenc_matrix matrix = matrix_of(self);
    return catenc_encoder_transform(self->encoder, batch, 1, &matrix, &last_error);
}

const double *encode(fitted *self, const catenc_batch *batch) {
    assert_ok(try_encode(self, batch));
    return self->values;
}

const double *encode_training(fitted *self, const catenc_batch *batch) {
    catenc_matrix matrix = matrix_of(self);
    assert_ok(catenc_encoder_transform_training(self->encoder, self->training, batch, 1, &matrix,
                                                &last_error));
    return self->values;
}

catenc_table *model_report(const fitted *self, catenc_topic topic) {
    catenc_table *table = NULL;
    assert_ok(catenc_model_report(self->model, topic, &table, &last_error));
    return table;
}

catenc_table *encoder_report(const fitted *self, catenc_topic topic) {
    catenc_table *table = NULL;
    assert_ok(catenc_encoder_report(self->encoder, topic, &table, &last_error));
    return table;
}

void assert_counters(const fitted *self, size_t feature, size_t rows, size_t unseen,
                     size_t missing) {
    catenc_table *counters = encoder_report(self, CATENC_COUNTERS);
    assert_near(number_at(counters, feature, "rows"), (double)rows);
    assert_near(number_at(counters, feature, "unseen"), (double)unseen);
    assert_near(number_at(counters, feature, "missing"), (double)missing);
    catenc_table_free(counters);
}

/* Frees the bytes. */
static void assert_same_bytes(void *bytes[2], const size_t sizes[2]) {
    assert_int_equal(sizes[0], sizes[1]);
    assert_memory_equal(bytes[0], bytes[1], sizes[0]);
    catenc_bytes_free(bytes[0]);
    catenc_bytes_free(bytes[1]);
}

void assert_same_tally(const catenc_tally *left, const catenc_tally *right) {
    void *bytes[2] = {NULL, NULL};
    size_t sizes[2] = {0, 0};
    assert_ok(catenc_tally_to_bytes(left, &bytes[0], &sizes[0], &last_error));
    assert_ok(catenc_tally_to_bytes(right, &bytes[1], &sizes[1], &last_error));
    assert_same_bytes(bytes, sizes);
}

void assert_same_file(const catenc_model *left, const catenc_model *right) {
    void *bytes[2] = {NULL, NULL};
    size_t sizes[2] = {0, 0};
    assert_ok(catenc_model_to_bytes(left, &bytes[0], &sizes[0], &last_error));
    assert_ok(catenc_model_to_bytes(right, &bytes[1], &sizes[1], &last_error));
    assert_same_bytes(bytes, sizes);
}
