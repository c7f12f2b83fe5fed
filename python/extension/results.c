/* What the C core returns, as Python objects and exceptions. */
#include <math.h>

#include "base/text.h"
#include "extension.h"

static PyObject *too_late, *too_far_ahead;

int add_error_types(PyObject *module) {
    too_late = PyErr_NewExceptionWithDoc("catenc.TooLateError",
                                         "An event is older than a history's `lateness` allows.",
                                         PyExc_ValueError, NULL);
    if (PyModule_AddObjectRef(module, "TooLateError", too_late) < 0)
        return -1;
    too_far_ahead = PyErr_NewExceptionWithDoc(
        "catenc.TooFarAheadError", "An event is further ahead than a history's `max_jump` allows.",
        PyExc_ValueError, NULL);
    return PyModule_AddObjectRef(module, "TooFarAheadError", too_far_ahead);
}

bool succeeded(catenc_status status, const catenc_error *error) {
    if (status == CATENC_OK)
        return true;
    PyObject *message =
        PyUnicode_DecodeUTF8(error->message, (Py_ssize_t)strlen(error->message), "replace");
    if (!message)
        return false;
    if (status == CATENC_IO_ERROR) { /* OSError picks its subclass by the number */
        PyObject *exception =
            PyObject_CallFunction(PyExc_OSError, "iO", error->system_error, message);
        if (exception)
            PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
        Py_XDECREF(exception);
    } else {
        PyErr_SetObject(status == CATENC_BAD_TYPE        ? PyExc_TypeError
                        : status == CATENC_NO_MEMORY     ? PyExc_MemoryError
                        : status == CATENC_TOO_LATE      ? too_late
                        : status == CATENC_TOO_FAR_AHEAD ? too_far_ahead
                                                         : PyExc_ValueError,
                        message);
    }
    Py_DECREF(message);
    return false;
}

PyObject *text_object(catenc_text text) {
    if (!text.data)
        Py_RETURN_NONE;
    return PyUnicode_DecodeUTF8(text.data, (Py_ssize_t)text.length, "surrogateescape");
}

bool append_name(PyObject *list, const char *name) {
    PyObject *text = text_object(text_of(name));
    bool ok = text && PyList_Append(list, text) == 0;
    Py_XDECREF(text);
    return ok;
}

static PyObject *cell_object(const catenc_table *table, Py_ssize_t row, size_t column) {
    double number = catenc_table_number(table, (size_t)row, column);
    return isnan(number) ? text_object(catenc_table_text(table, (size_t)row, column))
                         : PyFloat_FromDouble(number);
}

static PyObject *column_object(const catenc_table *table, size_t column) {
    Py_ssize_t rows = (Py_ssize_t)catenc_table_rows(table);
    PyObject *cells = PyList_New(rows);
    for (Py_ssize_t row = 0; cells && row < rows; row++) {
        PyObject *cell = cell_object(table, row, column);
        if (!cell || PyList_SetItem(cells, row, cell) < 0)
            Py_CLEAR(cells);
    }
    const catenc_text name = text_of(catenc_table_name(table, column));
    return cells ? Py_BuildValue("NN", text_object(name), cells) : NULL;
}

PyObject *table_object(catenc_table *table) {
    size_t count = catenc_table_columns(table);
    PyObject *columns = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; columns && i < count; i++) {
        PyObject *column = column_object(table, i);
        if (!column || PyList_SetItem(columns, (Py_ssize_t)i, column) < 0)
            Py_CLEAR(columns);
    }
    catenc_table_free(table);
    return columns;
}

PyObject *bytes_object(void *bytes, size_t size) {
    PyObject *copy = PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size);
    catenc_bytes_free(bytes);
    return copy;
}
