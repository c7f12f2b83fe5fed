/* catenc._commands: the program's own commands, with pyarrow as their Parquet library.
 *
 * `run` lets go of the GIL, and each call of the library takes it back, on whichever of the
 * commands' threads makes the call. A handle is a reference to a Python object. Batches cross by
 * Arrow's C data interface, with no copy. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "base/memory.h"
#include "program/dispatch.h"

/* The module with open_table and Writer, for the one run that a process makes. */
static PyObject *helpers;

/* Moves the pending exception into `error`. The Python side has worded it, and named the file. */
static catenc_status take_exception(catenc_error *error) {
    PyObject *type;
    PyObject *value;
    PyObject *trace;
    PyErr_Fetch(&type, &value, &trace);
    PyErr_NormalizeException(&type, &value, &trace);
    PyObject *text = PyObject_Str(value);
    PyObject *bytes = text ? PyUnicode_AsEncodedString(text, "utf-8", "surrogateescape") : NULL;
    const catenc_status kind =
        PyErr_GivenExceptionMatches(type, PyExc_OSError) ? CATENC_IO_ERROR : CATENC_BAD_FILE;
    const catenc_status status = !bytes || PyErr_GivenExceptionMatches(type, PyExc_MemoryError)
                                     ? FAIL_MEMORY(error)
                                     : FAIL(error, kind, "%s", PyBytes_AsString(bytes));
    PyErr_Clear();
    Py_XDECREF(bytes);
    Py_XDECREF(text);
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(trace);
    return status;
}

/* Ends a call: drops its `result`, which is NULL on failure, and lets go of the GIL. */
static catenc_status leave(PyGILState_STATE state, PyObject *result, catenc_error *error) {
    const catenc_status status = PyErr_Occurred() ? take_exception(error) : CATENC_OK;
    Py_XDECREF(result);
    PyGILState_Release(state);
    return status;
}

/* Moves a struct out of its capsule, as Arrow's PyCapsule interface lays down. */
static void take_schema(PyObject *capsule, struct ArrowSchema *schema) {
    struct ArrowSchema *given = PyCapsule_GetPointer(capsule, "arrow_schema");
    if (given) {
        *schema = *given;
        given->release = NULL;
    }
}

static PyObject *list_of(position_list positions, const bool *only) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < positions.count; i++) {
        if (only && !only[i])
            continue;
        PyObject *item = PyLong_FromSize_t(positions.items[i]);
        if (!item || PyList_Append(list, item) != 0)
            Py_CLEAR(list);
        Py_XDECREF(item);
    }
    return list;
}

static catenc_status open_table(const char *path, void **table, struct ArrowSchema *schema,
                                int64_t *rows, catenc_error *error) {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallMethod(helpers, "open_table", "y", path);
    PyObject *opened;
    PyObject *capsule;
    long long count;
    if (result && PyArg_ParseTuple(result, "OOL", &opened, &capsule, &count)) {
        *table = Py_NewRef(opened);
        *rows = count;
        take_schema(capsule, schema);
    }
    return leave(state, result, error);
}

static catenc_status scan_table(void *table, const parquet_scan *scan, struct ArrowSchema *schema,
                                catenc_error *error) {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallMethod(
        table, "scan", "NNNNn", list_of(scan->read, NULL), list_of(scan->read, scan->as_text),
        list_of(scan->printed, NULL), list_of(scan->held, NULL), (Py_ssize_t)scan->batch_rows);
    if (result)
        take_schema(result, schema);
    return leave(state, result, error);
}

static catenc_status next_batch(void *table, struct ArrowArray *batch, catenc_error *error) {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallMethod(table, "next", NULL);
    struct ArrowArray *given =
        result && result != Py_None ? PyCapsule_GetPointer(result, "arrow_array") : NULL;
    *batch = given ? *given : (struct ArrowArray){0};
    if (given)
        given->release = NULL;
    return leave(state, result, error);
}

static void locate_row(void *table, int64_t *row, byte_buffer *part) {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallMethod(table, "locate", "L", (long long)*row);
    const char *name;
    long long within;
    if (result && PyArg_ParseTuple(result, "yL", &name, &within)) {
        ce_buffer_append_string(part, name);
        *row = within;
    }
    leave(state, result, NULL);
}

static bool has_changed(void *table) {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallMethod(table, "has_changed", NULL);
    const bool changed = result != Py_False;
    leave(state, result, NULL);
    return changed;
}

static PyObject *describe_column(const made_column *column, size_t Py_UNUSED(rows)) {
    return Py_BuildValue("yO", column->name, column->is_text ? Py_True : Py_False);
}

static PyObject *view_of(const void *data, size_t bytes) {
    return PyMemoryView_FromMemory((char *)(data ? data : ""), (Py_ssize_t)bytes, PyBUF_READ);
}

/* Arrow's buffers, which last only as long as the call that they are for. */
static PyObject *lend_column(const made_column *column, size_t rows) {
    if (!column->offsets)
        return Py_BuildValue("ON", Py_None, view_of(column->values, rows * sizeof(double)));
    return Py_BuildValue("NNN", view_of(column->validity, (rows + 7) / 8),
                         view_of(column->offsets, (rows + 1) * sizeof(int32_t)),
                         view_of(column->values, (size_t)column->offsets[rows]));
}

static PyObject *map_columns(PyObject *(*convert)(const made_column *, size_t),
                             const made_column *columns, size_t count, size_t rows) {
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *item = convert(&columns[i], rows);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) != 0)
            Py_CLEAR(list);
    }
    return list;
}

static catenc_status create_writer(int descriptor, const char *name, void *table,
                                   position_list held, const made_column *columns, size_t count,
                                   void **writer, catenc_error *error) {
    const PyGILState_STATE state = PyGILState_Ensure();
    *writer = PyObject_CallMethod(helpers, "Writer", "iyONN", descriptor, name,
                                  table ? (PyObject *)table : Py_None, list_of(held, NULL),
                                  map_columns(describe_column, columns, count, 0));
    return leave(state, NULL, error);
}

static catenc_status write_rows(void *writer, const made_column *columns, size_t count, size_t rows,
                                catenc_error *error) {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallMethod(
        writer, "write", "Nn", map_columns(lend_column, columns, count, rows), (Py_ssize_t)rows);
    return leave(state, result, error);
}

static catenc_status finish_writer(void *writer, catenc_error *error) {
    const PyGILState_STATE state = PyGILState_Ensure();
    return leave(state, PyObject_CallMethod(writer, "finish", NULL), error);
}

static void release_handle(void *handle) {
    if (!handle)
        return;
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallMethod(handle, "close", NULL);
    Py_DECREF((PyObject *)handle);
    leave(state, result, NULL);
}

static const parquet_library pyarrow = {open_table, scan_table,    next_batch,
                                        locate_row, has_changed,   create_writer,
                                        write_rows, finish_writer, release_handle};

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *given) {
    PyObject *list;
    if (!PyArg_ParseTuple(given, "O!O", &PyList_Type, &list, &helpers))
        return NULL;
    const Py_ssize_t count = PyList_Size(list);
    char **words = (char **)ce_allocate((size_t)count + 1, sizeof *words);
    if (!words)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++)
        words[i] = PyBytes_AsString(PyList_GetItem(list, i));
    PyObject *status = NULL;
    if (!PyErr_Occurred()) {
        PyThreadState *saved = PyEval_SaveThread();
        const int code = program_run((int)count, words, &pyarrow);
        PyEval_RestoreThread(saved);
        status = PyLong_FromLong(code);
    }
    ce_release((const void *)words);
    return status;
}

static PyMethodDef functions[] = {{"run", run, METH_VARARGS, NULL}, {0}};

static struct PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, .m_name = "catenc._commands", .m_size = -1, .m_methods = functions,
    .m_doc = "The commands of the catenc program. Private: it changes without notice."};

PyMODINIT_FUNC PyInit__commands(void) {
    return PyModule_Create(&definition);
}
