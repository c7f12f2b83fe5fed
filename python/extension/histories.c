/* catenc_history_*. Python holds a lock around each use of a history. */
#include "catenc/history.h"
#include "extension.h"
#include "history/savepoint.h"
#include "history/warnings.h"

typedef struct {
    catenc_history *history;
    Py_ssize_t held; /* rows that will get values, which a replay's matrix must match */
    /* Room for one row: its keys, and then its time. */
    catenc_text *texts;
    char (*buffers)[CATENC_KEY_BUFFER];
    double *values;
    size_t warnings; /* that stood after the last row */
} history_state;

static void free_history(void *pointer) {
    history_state *self = pointer;
    catenc_history_free(self->history);
    PyMem_Free(self->texts);
    PyMem_Free(self->buffers);
    PyMem_Free(self->values);
    PyMem_Free(self);
}

static const handle_tag history_tag = {"history", free_history};

#define STATE(argument) ((history_state *)POINTER(argument))

/* Returns the history, its inputs, how many of them are keys, and whether it needs a target. */
static PyObject *history_object(catenc_history *history) {
    const size_t count = catenc_history_input_count(history);
    history_state *self = PyMem_Calloc(1, sizeof *self);
    if (!self) {
        catenc_history_free(history);
        return PyErr_NoMemory();
    }
    *self =
        (history_state){history,
                        0,
                        PyMem_Calloc(count + 1, sizeof *self->texts),
                        PyMem_Calloc(count + 1, sizeof *self->buffers),
                        PyMem_Calloc(catenc_history_output_count(history), sizeof *self->values),
                        0};
    PyObject *inputs =
        self->texts && self->buffers && self->values ? PyList_New(0) : PyErr_NoMemory();
    for (size_t i = 0; inputs && i < count; i++)
        if (!append_name(inputs, catenc_history_input_name(history, i)))
            Py_CLEAR(inputs);
    Py_ssize_t keys = (Py_ssize_t)catenc_history_key_count(history);
    PyObject *needs_target = catenc_history_needs_target(history) ? Py_True : Py_False;
    return Py_BuildValue("NNnO", wrap(&history_tag, self, NULL), inputs, keys, needs_target);
}

static PyObject *history_create(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *features, *options;
    catenc_history *history;
    bool ok = PyArg_ParseTuple(arguments, "ss", &features, &options);
    if (ok)
        RUN(ok, NULL, catenc_history_create(features, options, &history, &error));
    return ok ? history_object(history) : NULL;
}

static PyObject *history_from_bytes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *bytes;
    Py_ssize_t size;
    catenc_history *history;
    bool ok = PyArg_ParseTuple(arguments, "y#", &bytes, &size);
    if (ok)
        RUN(ok, NULL, catenc_history_from_bytes(bytes, (size_t)size, &history, &error));
    return ok ? history_object(history) : NULL;
}

/* (history, path or None): saves to the path, or returns the bytes. */
static PyObject *history_save(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument self = {&history_tag, NULL};
    const char *path;
    void *bytes = NULL;
    size_t size = 0;
    bool ok = PyArg_ParseTuple(arguments, "O&O&", HANDLE(self), parse_path, &path);
    if (ok)
        RUN(ok, self.found,
            path ? catenc_history_save(STATE(self)->history, path, &error)
                 : catenc_history_to_bytes(STATE(self)->history, &bytes, &size, &error));
    return ok ? bytes_object(bytes, size) : NULL;
}

static PyObject *history_report(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument self = {&history_tag, NULL};
    int topic;
    catenc_table *table;
    bool ok = PyArg_ParseTuple(arguments, "O&i", HANDLE(self), &topic);
    if (ok)
        RUN(ok, self.found,
            catenc_history_report(STATE(self)->history, (catenc_topic)topic, &table, &error));
    return ok ? table_object(table) : NULL;
}

static bool gives_values(int purpose) {
    return purpose == CATENC_TO_REPLAY || purpose == CATENC_TO_ASK;
}

/* (history, batch, purpose, threads) */
static PyObject *history_hold(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument self = {&history_tag, NULL}, batch = {&batch_tag, NULL};
    int purpose, threads;
    if (!PyArg_ParseTuple(arguments, "O&O&ii", HANDLE(self), HANDLE(batch), &purpose, &threads))
        return NULL;
    bool ok;
    RUN(ok, self.found,
        catenc_history_hold(STATE(self)->history, batch_of(batch.found), (catenc_purpose)purpose,
                            threads, &error));
    STATE(self)->held += ok && gives_values(purpose) ? rows_of(batch.found) : 0;
    return ok ? Py_NewRef(Py_None) : NULL;
}

/* (history, whether to keep the call that was made). The caller holds the history's lock, so any
 * claim is that of a thread which a fork left behind. */
static PyObject *history_end(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument self = {&history_tag, NULL};
    int keeps;
    if (!PyArg_ParseTuple(arguments, "O&p", HANDLE(self), &keeps))
        return NULL;
    if (keeps)
        ce_history_savepoint_drop(STATE(self)->history);
    ce_history_savepoint_restore(STATE(self)->history);
    STATE(self)->held = 0;
    STATE(self)->warnings = 0;
    self.found->is_busy = false;
    Py_RETURN_NONE;
}

/* (history, purpose, threads, matrix or None): makes the call that rows were held for. */
static PyObject *history_finish(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument self = {&history_tag, NULL};
    int purpose, threads;
    PyObject *target;
    matrix_view view = {0};
    if (!PyArg_ParseTuple(arguments, "O&iiO", HANDLE(self), &purpose, &threads, &target))
        return NULL;
    catenc_history *history = STATE(self)->history;
    if (gives_values(purpose) &&
        !open_matrix(target, STATE(self)->held, catenc_history_output_count(history), &view))
        return NULL;
    bool ok;
    RUN(ok, self.found,
        ce_history_savepoint_set(history, &error) != CATENC_OK ? CATENC_NO_MEMORY
        : purpose == CATENC_TO_REPLAY
            ? catenc_history_replay(history, NULL, threads, &view.matrix, &error)
        : purpose == CATENC_TO_ASK
            ? catenc_history_replay_at(history, threads, &view.matrix, &error)
        : purpose == CATENC_TO_RECORD
            ? catenc_history_record(history, NULL, threads, &error)
            : catenc_history_record_labels(history, NULL, threads, &error));
    PyBuffer_Release(&view.buffer);
    STATE(self)->held = ok ? 0 : STATE(self)->held;
    return ok ? Py_NewRef(Py_None) : NULL;
}

/* (history, batch, threads, matrix) */
static PyObject *history_encode(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument self = {&history_tag, NULL}, batch = {&batch_tag, NULL};
    int threads;
    PyObject *target;
    matrix_view view;
    if (!PyArg_ParseTuple(arguments, "O&O&iO", HANDLE(self), HANDLE(batch), &threads, &target) ||
        !open_matrix(target, rows_of(batch.found),
                     catenc_history_output_count(STATE(self)->history), &view))
        return NULL;
    bool ok;
    RUN(ok, self.found,
        catenc_history_encode(STATE(self)->history, batch_of(batch.found), threads, &view.matrix,
                              &error));
    PyBuffer_Release(&view.buffer);
    return ok ? Py_NewRef(Py_None) : NULL;
}

/* Reads `keys` keys and a time, and returns as read_plain_value does. */
static int read_row(const handle *history, PyObject *row, size_t keys) {
    const history_state *self = history->pointer;
    if (history->is_busy || PyTuple_Size(row) != (Py_ssize_t)keys + 1) {
        PyErr_SetString(PyExc_ValueError, "a row needs each key and a time, and a history at rest");
        return -1;
    }
    int outcome = 1;
    for (size_t i = 0; outcome > 0 && i <= keys; i++)
        outcome = read_plain_value(PyTuple_GetItem(row, (Py_ssize_t)i), self->buffers[i],
                                   &self->texts[i]);
    return outcome;
}

static PyObject *row_values(const history_state *state) {
    PyObject *result = PyList_New((Py_ssize_t)catenc_history_output_count(state->history));
    for (Py_ssize_t i = 0; result && i < Py_SIZE(result); i++) {
        PyObject *value = PyFloat_FromDouble(state->values[i]);
        if (!value || PyList_SetItem(result, i, value) < 0)
            Py_CLEAR(result);
    }
    return result;
}

/* A warning may stand for the life of a service, so Python hears only when their number changes. */
static PyObject *has_no_news(history_state *state) {
    const size_t before = state->warnings;
    state->warnings = ce_history_warning_count(state->history);
    return PyBool_FromLong(state->warnings == 0 || state->warnings == before);
}

typedef enum { TO_ENCODE, TO_RECORD, TO_SERVE } row_call;

/* (history, row), and to record it a label. Returns None if Python must first convert some value.
 */
static PyObject *call_with_row(PyObject *arguments, row_call call) {
    handle_argument self = {&history_tag, NULL};
    PyObject *row;
    double label = NAN;
    if (!PyArg_ParseTuple(arguments, call == TO_RECORD ? "O&O!d" : "O&O!", HANDLE(self),
                          &PyTuple_Type, &row, &label))
        return NULL;
    history_state *state = STATE(self);
    catenc_history *history = state->history;
    const size_t keys =
        call == TO_ENCODE ? catenc_history_key_count(history) : catenc_history_input_count(history);
    const int outcome = read_row(self.found, row, keys);
    if (outcome <= 0)
        return outcome < 0 ? NULL : Py_NewRef(Py_None);
    const catenc_text *texts = state->texts;
    catenc_error error;
    const catenc_status status =
        call == TO_ENCODE
            ? catenc_history_encode_row(history, texts, texts[keys], state->values, &error)
        : call == TO_RECORD
            ? catenc_history_record_row(history, texts, texts[keys], label, &error)
            : catenc_history_serve(history, texts, texts[keys], label, state->values, &error);
    if (!succeeded(status, &error))
        return NULL;
    return call == TO_ENCODE   ? row_values(state)
           : call == TO_RECORD ? has_no_news(state)
                               : Py_BuildValue("NN", row_values(state), has_no_news(state));
}

/* Returns the row's values. */
static PyObject *history_encode_row(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return call_with_row(arguments, TO_ENCODE);
}

/* Returns True, or False if the history has warnings to report. */
static PyObject *history_record_row(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return call_with_row(arguments, TO_RECORD);
}

/* Returns the row's values, and what history_record_row does. */
static PyObject *history_serve(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return call_with_row(arguments, TO_SERVE);
}

/* (history, column, key): returns True, or None if Python must first convert the key. */
static PyObject *history_forget(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument self = {&history_tag, NULL};
    const char *column;
    PyObject *value;
    char buffer[CATENC_KEY_BUFFER];
    catenc_text key;
    if (!PyArg_ParseTuple(arguments, "O&sO", HANDLE(self), &column, &value))
        return NULL;
    int outcome = read_plain_value(value, buffer, &key);
    if (outcome <= 0)
        return outcome < 0 ? NULL : Py_NewRef(Py_None);
    bool ok;
    RUN(ok, self.found, catenc_history_forget(STATE(self)->history, column, key, &error));
    return ok ? Py_NewRef(Py_True) : NULL;
}

/* (history), or (history, a new position): returns its position. */
static PyObject *history_position(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument self = {&history_tag, NULL};
    long long position = 0;
    if (!PyArg_ParseTuple(arguments, "O&|L", HANDLE(self), &position))
        return NULL;
    if (PyTuple_Size(arguments) > 1)
        catenc_history_set_position(STATE(self)->history, position);
    return PyLong_FromLongLong(catenc_history_position(STATE(self)->history));
}

PyMethodDef history_functions[] = {
    {"history_create", history_create, METH_VARARGS, NULL},
    {"history_from_bytes", history_from_bytes, METH_VARARGS, NULL},
    {"history_save", history_save, METH_VARARGS, NULL},
    {"history_report", history_report, METH_VARARGS, NULL},
    {"history_hold", history_hold, METH_VARARGS, NULL},
    {"history_end", history_end, METH_VARARGS, NULL},
    {"history_finish", history_finish, METH_VARARGS, NULL},
    {"history_encode", history_encode, METH_VARARGS, NULL},
    {"history_encode_row", history_encode_row, METH_VARARGS, NULL},
    {"history_record_row", history_record_row, METH_VARARGS, NULL},
    {"history_serve", history_serve, METH_VARARGS, NULL},
    {"history_forget", history_forget, METH_VARARGS, NULL},
    {"history_position", history_position, METH_VARARGS, NULL},
    {0},
};
