/* catenc_model_* and catenc_encoder_*. A model is read-only, so no call claims it. An encoder's
 * handle keeps its model alive, and is claimed for a transform. */
#include "extension.h"

#include "base/error.h"
#include "base/save.h"
#include "report/groups.h"
#include "report/label_keys.h"
#include "report/lookups.h"

static void free_model(void *pointer) {
    catenc_model_free(pointer);
}

static void free_encoder(void *pointer) {
    catenc_encoder_free(pointer);
}

const handle_tag model_tag = {"model", free_model};
const handle_tag encoder_tag = {"encoder", free_encoder};

/* -> (inputs, output count, the entries of a usual sparse row) */
static PyObject *model_shape(PyObject *Py_UNUSED(module), PyObject *object) {
    const handle *owner = unwrap(object, &model_tag);
    if (!owner)
        return NULL;
    const catenc_model *model = owner->pointer;
    PyObject *inputs = PyList_New(0);
    for (size_t i = 0; inputs && i < catenc_model_input_count(model); i++)
        if (!append_name(inputs, catenc_model_input_name(model, i)))
            Py_CLEAR(inputs);
    return Py_BuildValue("Nnn", inputs, (Py_ssize_t)catenc_model_output_count(model),
                         (Py_ssize_t)ce_usual_sparse_width(model));
}

static PyObject *model_report(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument model = {&model_tag, NULL};
    int topic;
    catenc_table *table;
    bool ok = PyArg_ParseTuple(arguments, "O&i", HANDLE(model), &topic);
    if (ok)
        RUN(ok, NULL, catenc_model_report(POINTER(model), (catenc_topic)topic, &table, &error));
    return ok ? table_object(table) : NULL;
}

/* (model, lookup_topic, index) */
static PyObject *model_lookups(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument model = {&model_tag, NULL};
    int topic;
    Py_ssize_t index;
    catenc_table *table;
    bool ok = PyArg_ParseTuple(arguments, "O&in", HANDLE(model), &topic, &index);
    if (ok)
        RUN(ok, NULL,
            ce_report_lookups(POINTER(model), (lookup_topic)topic, (size_t)index, &table, &error));
    return ok ? table_object(table) : NULL;
}

static PyObject *model_categories(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument model = {&model_tag, NULL};
    const char *column;
    catenc_table *table;
    bool ok = PyArg_ParseTuple(arguments, "O&s", HANDLE(model), &column);
    if (ok)
        RUN(ok, NULL, catenc_model_categories(POINTER(model), column, &table, &error));
    return ok ? table_object(table) : NULL;
}

/* (model, column, feature's name or None) */
static PyObject *model_embedding(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument model = {&model_tag, NULL};
    const char *column, *feature;
    catenc_table *table;
    bool ok = PyArg_ParseTuple(arguments, "O&sz", HANDLE(model), &column, &feature);
    if (ok)
        RUN(ok, NULL, catenc_model_embedding(POINTER(model), column, feature, &table, &error));
    return ok ? table_object(table) : NULL;
}

/* (model, feature) -> (the first code, each code's id as the bytes of a uint32) */
static PyObject *model_label_ids(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument model = {&model_tag, NULL};
    Py_ssize_t index;
    int64_t start;
    uint32_t *ids;
    size_t count;
    bool ok = PyArg_ParseTuple(arguments, "O&n", HANDLE(model), &index);
    if (ok)
        RUN(ok, NULL, ce_label_ids(POINTER(model), (size_t)index, &start, &ids, &count, &error));
    return ok ? Py_BuildValue("LN", (long long)start, bytes_object(ids, count * sizeof *ids))
              : NULL;
}

/* (model, feature, some of those bytes) -> list of keys */
static PyObject *model_label_keys(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument model = {&model_tag, NULL};
    Py_ssize_t index, size;
    const char *ids;
    if (!PyArg_ParseTuple(arguments, "O&ny#", HANDLE(model), &index, &ids, &size))
        return NULL;
    PyObject *keys = PyList_New(size / 4);
    for (Py_ssize_t i = 0; keys && i < size / 4; i++) {
        char buffer[CATENC_KEY_BUFFER];
        uint32_t id;
        memcpy(&id, ids + 4 * i, sizeof id);
        PyObject *text = text_object(ce_label_key(POINTER(model), (size_t)index, id, buffer));
        if (!text || PyList_SetItem(keys, i, text) < 0)
            Py_CLEAR(keys);
    }
    return keys;
}

/* (model, path or None): saves to the path, or returns the bytes. */
static PyObject *model_save(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument model = {&model_tag, NULL};
    const char *path;
    void *bytes = NULL;
    size_t size = 0;
    bool ok = PyArg_ParseTuple(arguments, "O&O&", HANDLE(model), parse_path, &path);
    if (ok)
        RUN(ok, NULL,
            path ? catenc_model_save(POINTER(model), path, &error)
                 : catenc_model_to_bytes(POINTER(model), &bytes, &size, &error));
    return ok ? bytes_object(bytes, size) : NULL;
}

/* (bytes, path): for what is made from a model, so that it too is written whole or not at all. */
static PyObject *save_bytes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *bytes, *path;
    Py_ssize_t size;
    bool ok = PyArg_ParseTuple(arguments, "y#y", &bytes, &size, &path);
    if (ok)
        RUN(ok, NULL, ce_save_bytes(bytes, (size_t)size, path, &error));
    return ok ? Py_NewRef(Py_None) : NULL;
}

static PyObject *model_from_bytes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *bytes;
    Py_ssize_t size;
    catenc_model *model;
    bool ok = PyArg_ParseTuple(arguments, "y#", &bytes, &size);
    if (ok)
        RUN(ok, NULL, catenc_model_from_bytes(bytes, (size_t)size, &model, &error));
    return ok ? wrap(&model_tag, model, NULL) : NULL;
}

static PyObject *encoder_create(PyObject *Py_UNUSED(module), PyObject *object) {
    const handle *model = unwrap(object, &model_tag);
    catenc_encoder *encoder;
    catenc_error error;
    if (!model || !succeeded(catenc_encoder_create(model->pointer, &encoder, &error), &error))
        return NULL;
    return wrap(&encoder_tag, encoder, object);
}

/* (encoder, training or None, batch, threads, matrix) */
static PyObject *encoder_transform(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument encoder = {&encoder_tag, NULL}, batch = {&batch_tag, NULL};
    handle_argument training = {&training_tag, NULL};
    PyObject *target;
    int threads;
    matrix_view view;
    if (!PyArg_ParseTuple(arguments, "O&O&O&iO", HANDLE(encoder), parse_handle_or_none, &training,
                          HANDLE(batch), &threads, &target) ||
        !open_matrix(target, rows_of(batch.found),
                     catenc_model_output_count(model_of(encoder.found)), &view))
        return NULL;
    bool ok;
    const catenc_batch *rows = batch_of(batch.found);
    RUN(ok, encoder.found,
        training.found
            ? catenc_encoder_transform_training(POINTER(encoder), POINTER(training), rows, threads,
                                                &view.matrix, &error)
            : catenc_encoder_transform(POINTER(encoder), rows, threads, &view.matrix, &error));
    PyBuffer_Release(&view.buffer);
    return ok ? Py_NewRef(Py_None) : NULL;
}

/* (encoder, training or None, batch, threads) -> blocks of values, indices and row starts */
static PyObject *encoder_transform_sparse(PyObject *module, PyObject *arguments) {
    handle_argument encoder = {&encoder_tag, NULL}, batch = {&batch_tag, NULL};
    handle_argument training = {&training_tag, NULL};
    int threads;
    catenc_matrix made;
    bool ok = PyArg_ParseTuple(arguments, "O&O&O&i", HANDLE(encoder), parse_handle_or_none,
                               &training, HANDLE(batch), &threads);
    if (ok)
        RUN(ok, encoder.found,
            catenc_encoder_transform_sparse(POINTER(encoder),
                                            training.found ? POINTER(training) : NULL,
                                            batch_of(batch.found), threads, &made, &error));
    if (!ok)
        return NULL;
    const size_t rows = (size_t)rows_of(batch.found), entries = (size_t)made.row_starts[rows];
    return Py_BuildValue("NNN", adopt_block(module, made.values, entries * sizeof(double)),
                         adopt_block(module, made.indices, entries * sizeof(int32_t)),
                         adopt_block(module, made.row_starts, (rows + 1) * sizeof(int64_t)));
}

/* Keeps the GIL, which is all that guards the encoder behind encode_row. */
static PyObject *encoder_report(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument encoder = {&encoder_tag, NULL};
    int topic;
    catenc_table *table;
    catenc_error error;
    if (!PyArg_ParseTuple(arguments, "O&i", HANDLE(encoder), &topic) ||
        !succeeded(catenc_encoder_report(POINTER(encoder), (catenc_topic)topic, &table, &error),
                   &error))
        return NULL;
    return table_object(table);
}

/* The texts of CATENC_WARNINGS alone, which every transform asks for. */
static PyObject *encoder_warnings(PyObject *Py_UNUSED(module), PyObject *object) {
    const handle *encoder = unwrap(object, &encoder_tag);
    catenc_table *table;
    catenc_error error;
    if (!encoder ||
        !succeeded(catenc_encoder_report(encoder->pointer, CATENC_WARNINGS, &table, &error),
                   &error))
        return NULL;
    PyObject *texts = PyList_New(0);
    for (size_t row = 0; texts && row < catenc_table_rows(table); row++)
        if (!append_name(texts, catenc_table_text(table, row, 1).data))
            Py_CLEAR(texts);
    catenc_table_free(table);
    return texts;
}

static PyObject *encoder_expect_new_groups(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument encoder = {&encoder_tag, NULL};
    const char *name;
    double share;
    if (!PyArg_ParseTuple(arguments, "O&yd", HANDLE(encoder), &name, &share))
        return NULL;
    ce_expect_new_groups(encoder.found->pointer, name, share);
    Py_RETURN_NONE;
}

/* Bytes as text that is safe to show, spelt as in the core's own messages. */
static PyObject *printable(PyObject *Py_UNUSED(module), PyObject *bytes) {
    char *data;
    Py_ssize_t length;
    if (PyBytes_AsStringAndSize(bytes, &data, &length) < 0)
        return NULL;
    char *shown = PyMem_Malloc(4 * (size_t)length + 1);
    if (!shown)
        return PyErr_NoMemory();
    size_t read;
    const size_t used = ce_escape(data, (size_t)length, shown, 4 * (size_t)length + 1, &read);
    PyObject *text = text_object((catenc_text){shown, used});
    PyMem_Free(shown);
    return text;
}

PyMethodDef model_functions[] = {
    {"printable", printable, METH_O, NULL},
    {"encoder_expect_new_groups", encoder_expect_new_groups, METH_VARARGS, NULL},
    {"model_shape", model_shape, METH_O, NULL},
    {"model_report", model_report, METH_VARARGS, NULL},
    {"model_lookups", model_lookups, METH_VARARGS, NULL},
    {"model_categories", model_categories, METH_VARARGS, NULL},
    {"model_embedding", model_embedding, METH_VARARGS, NULL},
    {"model_label_ids", model_label_ids, METH_VARARGS, NULL},
    {"model_label_keys", model_label_keys, METH_VARARGS, NULL},
    {"model_save", model_save, METH_VARARGS, NULL},
    {"save_bytes", save_bytes, METH_VARARGS, NULL},
    {"model_from_bytes", model_from_bytes, METH_VARARGS, NULL},
    {"encoder_create", encoder_create, METH_O, NULL},
    {"encoder_transform", encoder_transform, METH_VARARGS, NULL},
    {"encoder_transform_sparse", encoder_transform_sparse, METH_VARARGS, NULL},
    {"encoder_report", encoder_report, METH_VARARGS, NULL},
    {"encoder_warnings", encoder_warnings, METH_O, NULL},
    {0},
};
