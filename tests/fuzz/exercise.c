#include "fuzz.h"

/* Wider outputs are slow to name, and show nothing new. */
enum { ROWS = 6, MOST_OUTPUTS = 2000 };

static const char *const keys[ROWS] = {"A", "B", NULL, "7", "A", "a key of more than 16 bytes"};
static const double labels[ROWS] = {0, 1, 1, 0, 1, 0};
static const double times[ROWS] = {1.8e9, 1.8e9, 1.8e9 + 5, 1.8e9 + 5.5, 1.8e9 + 60, 1.9e9};

char *terminated(const uint8_t *data, size_t size) {
    char *copy = calloc(size + 1, 1);
    REQUIRE(copy);
    return memcpy(copy, data, size);
}

static catenc_batch *start_batch(void) {
    catenc_batch *batch;
    REQUIRE(catenc_batch_create(0, ROWS, &batch, NULL) == CATENC_OK);
    catenc_batch_add_doubles(batch, "t", times, NULL);
    catenc_batch_add_doubles(batch, "y", labels, NULL);
    catenc_batch_assign(batch, CATENC_TARGET, "y", NULL);
    return batch;
}

/* The fixtures' measure and time, and t and y, can be read as such. Any other input has the keys.
 */
static void add_input(catenc_batch *batch, const char *name) {
    static const char *const amounts[ROWS] = {"1.5", "2", NULL, "1e9", "0", "2"};
    static const char *const days[ROWS] = {"2024-02-29T23:00:00", NULL, "1969-12-31"};
    if (strcmp(name, "t") != 0 && strcmp(name, "y") != 0)
        catenc_batch_add_strings(batch, name,
                                 strcmp(name, "amount") == 0 ? amounts
                                 : strcmp(name, "day") == 0  ? days
                                                             : keys,
                                 NULL);
}

static void drop(catenc_status status, catenc_table **table) {
    if (status == CATENC_OK)
        catenc_table_free(*table);
}

static void encode(const catenc_model *model, const catenc_training *training,
                   const catenc_batch *batch) {
    const size_t outputs = catenc_model_output_count(model);
    const size_t entries = ROWS * catenc_model_sparse_width(model);
    int64_t row_starts[ROWS + 1];
    catenc_matrix dense = {
        CATENC_FLOAT64, calloc(ROWS * outputs + 1, 8), (int64_t)outputs, 1, 0, 0};
    catenc_matrix sparse = {CATENC_SPARSE, calloc(entries + 1, 8), 0, 0, calloc(entries + 1, 4),
                            row_starts};
    catenc_text *row = calloc(catenc_model_input_count(model), sizeof *row);
    catenc_encoder *encoder;
    catenc_table *table;
    REQUIRE(catenc_encoder_create(model, &encoder, NULL) == CATENC_OK);
    catenc_encoder_transform(encoder, batch, 1, &dense, NULL);
    catenc_encoder_transform(encoder, batch, 1, &sparse, NULL);
    catenc_encoder_transform_row(encoder, row, dense.values, NULL);
    if (training)
        catenc_encoder_transform_training(encoder, training, batch, 1, &dense, NULL);
    drop(catenc_encoder_report(encoder, CATENC_WARNINGS, &table, NULL), &table);
    catenc_encoder_free(encoder);
    free(row);
    free(sparse.indices);
    free(sparse.values);
    free(dense.values);
}

static void audit(const catenc_model *model, const catenc_batch *batch) {
    catenc_audit *begun;
    catenc_table *shares, *findings;
    REQUIRE(catenc_audit_create(model, &begun, NULL) == CATENC_OK);
    if (catenc_audit_add(begun, batch, NULL) == CATENC_OK &&
        catenc_audit_report(begun, 0.5, &shares, &findings, NULL) == CATENC_OK) {
        catenc_table_free(shares);
        catenc_table_free(findings);
    }
    catenc_audit_free(begun);
}

void exercise_model(const catenc_model *model, const catenc_training *training) {
    if (catenc_model_output_count(model) > MOST_OUTPUTS)
        return;
    catenc_batch *batch = start_batch();
    catenc_table *table;
    for (size_t i = 0; i < catenc_model_input_count(model); i++) {
        const char *name = catenc_model_input_name(model, i);
        add_input(batch, name);
        drop(catenc_model_categories(model, name, &table, NULL), &table);
        drop(catenc_model_embedding(model, name, NULL, &table, NULL), &table);
    }
    for (catenc_topic topic = CATENC_OUTPUTS; topic <= CATENC_WARNINGS; topic++)
        drop(catenc_model_report(model, topic, &table, NULL), &table);
    encode(model, training, batch);
    audit(model, batch);
    catenc_batch_free(batch);

    void *bytes;
    size_t size;
    catenc_model *loaded;
    REQUIRE(catenc_model_to_bytes(model, &bytes, &size, NULL) == CATENC_OK);
    REQUIRE(catenc_model_from_bytes(bytes, size, &loaded, NULL) == CATENC_OK || !training);
    catenc_model_free(loaded);
    catenc_bytes_free(bytes);
}

void exercise_tally(catenc_tally *tally) {
    catenc_batch *batch = start_batch();
    for (size_t i = 0; i < catenc_tally_input_count(tally); i++)
        add_input(batch, catenc_tally_input_name(tally, i));
    catenc_tally_add(tally, batch, 1, NULL);
    catenc_batch_free(batch);

    catenc_table *table;
    catenc_model *model;
    catenc_training *training;
    catenc_tally *copy;
    drop(catenc_tally_report(tally, CATENC_FACTS, &table, NULL), &table);
    if (catenc_tally_freeze(tally, 1, &model, &training, NULL) == CATENC_OK) {
        exercise_model(model, training);
        catenc_training_free(training);
        catenc_model_free(model);
    }
    REQUIRE(catenc_tally_copy(tally, &copy, NULL) == CATENC_OK);
    catenc_tally_merge(copy, tally, NULL);
    catenc_tally_free(copy);
}

void exercise_history(catenc_history *history) {
    const size_t outputs = catenc_history_output_count(history);
    catenc_batch *batch = start_batch();
    for (size_t i = 0; i < catenc_history_input_count(history); i++)
        add_input(batch, catenc_history_input_name(history, i));
    catenc_matrix dense = {CATENC_FLOAT64, calloc(ROWS * outputs, 8), (int64_t)outputs, 1, 0, 0};
    catenc_table *table;
    catenc_history_encode(history, batch, 1, &dense, NULL);
    catenc_history_replay(history, batch, 1, &dense, NULL);
    catenc_history_record_labels(history, batch, 1, NULL);
    drop(catenc_history_report(history, CATENC_FACTS, &table, NULL), &table);
    free(dense.values);
    catenc_batch_free(batch);

    void *bytes;
    size_t size;
    REQUIRE(catenc_history_to_bytes(history, &bytes, &size, NULL) == CATENC_OK);
    catenc_bytes_free(bytes);
}
