/* Single Python values as the text of keys. Only the core says how a typed value is spelt. */
#include "extension.h"

static bool format_value(const char *format, const void *value, char *buffer, catenc_text *text) {
    catenc_error error;
    return succeeded(catenc_key_format(format, value, buffer, text, &error), &error);
}

int read_plain_value(PyObject *value, char buffer[CATENC_KEY_BUFFER], catenc_text *text) {
    Py_ssize_t length = 0;
    *text = (catenc_text){NULL, 0};
    if (PyUnicode_CheckExact(value)) {
        text->data = PyUnicode_AsUTF8AndSize(value, &length);
        text->length = (size_t)length;
        if (!text->data && PyErr_ExceptionMatches(PyExc_UnicodeEncodeError))
            PyErr_Clear();
        return text->data ? 1 : PyErr_Occurred() ? -1 : 0;
    }
    if (PyLong_CheckExact(value)) {
        int overflows;
        int64_t integer = PyLong_AsLongLongAndOverflow(value, &overflows);
        return overflows ? 0 : format_value("l", &integer, buffer, text) ? 1 : -1;
    }
    if (PyFloat_CheckExact(value)) {
        double number = PyFloat_AsDouble(value);
        return format_value("g", &number, buffer, text) ? 1 : -1;
    }
    if (PyBool_Check(value)) {
        uint8_t bit = value == Py_True;
        return format_value("b", &bit, buffer, text) ? 1 : -1;
    }
    if (PyBytes_CheckExact(value)) {
        *text = (catenc_text){PyBytes_AsString(value), (size_t)PyBytes_Size(value)};
        return 1;
    }
    return value == Py_None;
}

bool read_converted_value(PyObject *value, char buffer[CATENC_KEY_BUFFER], catenc_text *text) {
    int outcome = value ? read_plain_value(value, buffer, text) : -1;
    if (outcome == 0)
        PyErr_SetString(PyExc_TypeError, "a value cannot be read as a key");
    return outcome > 0;
}

static PyObject *format_key(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *format;
    const char *bytes;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "sy#", &format, &bytes, &size))
        return NULL;
    char value[32] = {0}; /* the widest Arrow value */
    memcpy(value, bytes, Py_MIN((size_t)size, sizeof value));
    char buffer[CATENC_KEY_BUFFER];
    catenc_text text;
    return format_value(format, value, buffer, &text) ? text_object(text) : NULL;
}

PyMethodDef value_functions[] = {
    {"format_key", format_key, METH_VARARGS, NULL},
    {0},
};
