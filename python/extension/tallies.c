/* catenc_tally_*. */
#include "extension.h"
#include "tally/savepoint.h"

static void free_tally(void *pointer) {
    catenc_tally_free(pointer);
}

static void free_training(void *pointer) {
    catenc_training_free(pointer);
}

const handle_tag tally_tag = {"tally", free_tally};
const handle_tag training_tag = {"training", free_training};

/* Returns the tally, its inputs, and whether it needs a target. */
static PyObject *tally_object(catenc_tally *tally) {
    PyObject *inputs = PyList_New(0);
    for (size_t i = 0; inputs && i < catenc_tally_input_count(tally); i++)
        if (!append_name(inputs, catenc_tally_input_name(tally, i)))
            Py_CLEAR(inputs);
    PyObject *needs_target = catenc_tally_needs_target(tally) ? Py_True : Py_False;
    return Py_BuildValue("NNO", wrap(&tally_tag, tally, NULL), inputs, needs_target);
}

static PyObject *tally_create(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *features, *options;
    catenc_tally *tally;
    bool ok = PyArg_ParseTuple(arguments, "ss", &features, &options);
    if (ok)
        RUN(ok, NULL, catenc_tally_create(features, options, &tally, &error));
    return ok ? tally_object(tally) : NULL;
}

static PyObject *tally_copy(PyObject *Py_UNUSED(module), PyObject *object) {
    handle *tally = unwrap(object, &tally_tag);
    catenc_tally *copy;
    bool ok = tally;
    if (ok)
        RUN(ok, tally, catenc_tally_copy(tally->pointer, &copy, &error));
    return ok ? tally_object(copy) : NULL;
}

/* (tally, batch, threads) */
static PyObject *tally_add(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument tally = {&tally_tag, NULL}, batch = {&batch_tag, NULL};
    int threads;
    bool ok = PyArg_ParseTuple(arguments, "O&O&i", HANDLE(tally), HANDLE(batch), &threads);
    if (ok)
        RUN(ok, tally.found,
            catenc_tally_add(POINTER(tally), batch_of(batch.found), threads, &error));
    return ok ? Py_NewRef(Py_None) : NULL;
}

static PyObject *tally_begin(PyObject *Py_UNUSED(module), PyObject *object) {
    handle *tally = unwrap(object, &tally_tag);
    bool ok = tally;
    if (ok)
        RUN(ok, tally, ce_savepoint_set(tally->pointer, &error));
    return ok ? Py_NewRef(Py_None) : NULL;
}

/* (tally, whether to keep what was added since tally_begin). The caller holds the tally's lock, so
 * any claim is that of a thread which a fork left behind. */
static PyObject *tally_end(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument tally = {&tally_tag, NULL};
    int keeps;
    catenc_error error;
    if (!PyArg_ParseTuple(arguments, "O&p", HANDLE(tally), &keeps))
        return NULL;
    tally.found->is_busy = false;
    if (keeps)
        ce_savepoint_drop(POINTER(tally));
    return succeeded(ce_savepoint_restore(POINTER(tally), &error), &error) ? Py_NewRef(Py_None)
                                                                           : NULL;
}

static PyObject *tally_merge(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument tally = {&tally_tag, NULL}, other = {&tally_tag, NULL};
    if (!PyArg_ParseTuple(arguments, "O&O&", HANDLE(tally), HANDLE(other)) || !claim(other.found))
        return NULL;
    bool ok;
    RUN(ok, tally.found == other.found ? NULL : tally.found,
        catenc_tally_merge(POINTER(tally), POINTER(other), &error));
    other.found->is_busy = false;
    return ok ? Py_NewRef(Py_None) : NULL;
}

/* (tally, threads, wants training) -> (model, training or None) */
static PyObject *tally_freeze(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument tally = {&tally_tag, NULL};
    int threads, wants_training;
    catenc_model *model;
    catenc_training *training = NULL;
    bool ok = PyArg_ParseTuple(arguments, "O&ip", HANDLE(tally), &threads, &wants_training);
    if (ok)
        RUN(ok, tally.found,
            catenc_tally_freeze(POINTER(tally), threads, &model, wants_training ? &training : NULL,
                                &error));
    if (!ok)
        return NULL;
    return Py_BuildValue("NN", wrap(&model_tag, model, NULL),
                         training ? wrap(&training_tag, training, NULL) : Py_NewRef(Py_None));
}

/* (tally, path or None): saves to the path, or returns the bytes. */
static PyObject *tally_save(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument tally = {&tally_tag, NULL};
    const char *path;
    void *bytes = NULL;
    size_t size = 0;
    bool ok = PyArg_ParseTuple(arguments, "O&O&", HANDLE(tally), parse_path, &path);
    if (ok)
        RUN(ok, tally.found,
            path ? catenc_tally_save(POINTER(tally), path, &error)
                 : catenc_tally_to_bytes(POINTER(tally), &bytes, &size, &error));
    return ok ? bytes_object(bytes, size) : NULL;
}

static PyObject *tally_from_bytes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *bytes;
    Py_ssize_t size;
    catenc_tally *tally;
    bool ok = PyArg_ParseTuple(arguments, "y#", &bytes, &size);
    if (ok)
        RUN(ok, NULL, catenc_tally_from_bytes(bytes, (size_t)size, &tally, &error));
    return ok ? tally_object(tally) : NULL;
}

static PyObject *tally_report(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument tally = {&tally_tag, NULL};
    int topic;
    catenc_table *table;
    bool ok = PyArg_ParseTuple(arguments, "O&i", HANDLE(tally), &topic);
    if (ok)
        RUN(ok, tally.found,
            catenc_tally_report(POINTER(tally), (catenc_topic)topic, &table, &error));
    return ok ? table_object(table) : NULL;
}

PyMethodDef tally_functions[] = {
    {"tally_report", tally_report, METH_VARARGS, NULL},
    {"tally_create", tally_create, METH_VARARGS, NULL},
    {"tally_copy", tally_copy, METH_O, NULL},
    {"tally_add", tally_add, METH_VARARGS, NULL},
    {"tally_begin", tally_begin, METH_O, NULL},
    {"tally_end", tally_end, METH_VARARGS, NULL},
    {"tally_merge", tally_merge, METH_VARARGS, NULL},
    {"tally_freeze", tally_freeze, METH_VARARGS, NULL},
    {"tally_save", tally_save, METH_VARARGS, NULL},
    {"tally_from_bytes", tally_from_bytes, METH_VARARGS, NULL},
    {0},
};
