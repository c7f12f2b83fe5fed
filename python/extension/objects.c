/* A column of objects: opening it, and reading it as numbers if it can be. */
#include "objects.h"

static void free_objects(void *pointer) {
    objects *self = pointer;
    PyBuffer_Release(&self->view);
    Py_XDECREF(self->name);
    Py_XDECREF(self->list);
    PyMem_Free(self);
}

const handle_tag objects_tag = {"objects", free_objects};

/* ((convert(value), unreadable(name, error, row), datetime.date), name, list or object array) */
static PyObject *objects_open(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                              Py_ssize_t count) {
    if (count != 3 || !PyTuple_CheckExact(arguments[0]) || Py_SIZE(arguments[0]) != 3)
        return PyErr_Format(PyExc_TypeError, "expected three helpers, a name and objects");
    PyObject *helpers = arguments[0], *values = arguments[2];
    objects *self = PyMem_Calloc(1, sizeof *self);
    PyObject *result = self ? wrap(&objects_tag, self, helpers) : PyErr_NoMemory();
    if (!result || !self)
        return NULL;
    self->name = Py_NewRef(arguments[1]);
    self->convert = PyTuple_GetItem(helpers, 0);
    self->unreadable = PyTuple_GetItem(helpers, 1);
    self->date_type = PyTuple_GetItem(helpers, 2);
    if (PyList_Check(values)) {
        self->list = Py_NewRef(values);
        self->count = PyList_Size(values);
    } else if (PyObject_GetBuffer(values, &self->view, PyBUF_RECORDS_RO) == 0) {
        if (self->view.ndim == 1 && strcmp(self->view.format, "O") == 0)
            self->count = self->view.shape[0];
        else
            PyErr_SetString(PyExc_TypeError, "expected a list, or one column of objects");
    }
    if (PyErr_Occurred())
        Py_CLEAR(result);
    return result;
}

Py_ssize_t object_count(const handle *source) {
    return ((const objects *)source->pointer)->count;
}

void *allocate_buffer(chunked_array *array, size_t place, size_t size) {
    void *bytes = catenc_bytes_create(size + 1);
    if (!bytes)
        return PyErr_NoMemory();
    array->buffers[place] = array->allocated[place] = bytes;
    return bytes;
}

PyObject *start_array(const char *format, Py_ssize_t rows, int buffer_count, size_t size) {
    PyObject *result = make_array(format, rows, buffer_count);
    if (!result)
        return NULL;
    chunked_array *array = array_in(result);
    if (!allocate_buffer(array, 0, (size_t)rows / 8) || !allocate_buffer(array, 1, size)) {
        Py_DECREF(result);
        return NULL;
    }
    memset(array->allocated[0], 0xFF, (size_t)rows / 8 + 1);
    array->only.null_count = 0;
    return result;
}

/* The Arrow format of a number, or 0. NumPy's scalars tell theirs by the buffer protocol. */
static char number_format(PyObject *value, size_t *width) {
    *width = 8;
    if (PyLong_CheckExact(value) || PyFloat_CheckExact(value))
        return PyLong_CheckExact(value) ? 'l' : 'g';
    Py_buffer view;
    if (!PyObject_CheckBuffer(value) || PySequence_Check(value))
        return 0;
    if (PyObject_GetBuffer(value, &view, PyBUF_RECORDS_RO) < 0) {
        PyErr_Clear();
        return 0;
    }
    const bool is_scalar = view.ndim == 0 && view.itemsize <= 8 && strlen(view.format) == 1;
    /* Each string has the Arrow format for a width of 1 to 8 bytes. */
    const char *formats = !is_scalar                     ? NULL
                          : strstr("efd", view.format)   ? "?e?f???g"
                          : strstr("bhilq", view.format) ? "cs?i???l"
                          : strstr("BHILQ", view.format) ? "CS?I???L"
                                                         : NULL;
    *width = (size_t)view.itemsize;
    PyBuffer_Release(&view);
    return formats ? formats[*width - 1] : 0;
}

static inline bool read_number(PyObject *value, size_t width, char *stored) {
    if (PyLong_CheckExact(value)) {
        int overflows;
        int64_t integer = PyLong_AsLongLongAndOverflow(value, &overflows);
        memcpy(stored, &integer, sizeof integer);
        return !overflows;
    }
    if (PyFloat_CheckExact(value)) {
        double number = PyFloat_AsDouble(value);
        memcpy(stored, &number, sizeof number);
        return true;
    }
    Py_buffer view;
    if (PyObject_GetBuffer(value, &view, PyBUF_SIMPLE) < 0)
        return false;
    const bool fits = (size_t)view.len == width;
    if (fits)
        memcpy(stored, view.buf, width);
    PyBuffer_Release(&view);
    return fits;
}

/* The limited API has no other way into a date than its method `toordinal`. */
static bool read_date(PyObject *value, PyObject *to_ordinal, char *stored) {
    enum { ORDINAL_OF_1970 = 719163 };
    PyObject *ordinal = PyObject_CallFunctionObjArgs(to_ordinal, value, NULL);
    if (!ordinal)
        return false;
    const int32_t days = (int32_t)PyLong_AsLong(ordinal) - ORDINAL_OF_1970;
    Py_DECREF(ordinal);
    memcpy(stored, &days, sizeof days);
    return true;
}

/* NULL with no exception unless every value has this type, or is a gap. */
static PyObject *read_alike(const reader *self, PyTypeObject *type, const char *format,
                            size_t width, PyObject *to_ordinal) {
    Py_INCREF((PyObject *)type);
    PyObject *result = start_array(format, self->rows, 2, (size_t)self->rows * width);
    for (Py_ssize_t row = 0; result && row < self->rows; row++) {
        char *stored = (char *)array_in(result)->allocated[1] + (size_t)row * width;
        PyObject *value = next_object(self, row);
        bool ok = false;
        if (value && Py_IS_TYPE(value, type)) {
            ok = to_ordinal ? read_date(value, to_ordinal, stored)
                            : read_number(value, width, stored);
        } else if (value && is_gap(value)) {
            memset(stored, 0, width);
            set_missing(array_in(result), row);
            ok = true;
        }
        if (!ok)
            Py_CLEAR(result);
    }
    Py_DECREF((PyObject *)type);
    return result;
}

/* As numbers they need no printing, and the core can tell when floats are rounded ids. NULL with
 * no exception if they are to be read as text, as are dates that recur, which are quicker coded. */
static PyObject *read_numbers(const reader *self, bool only_floats) {
    PyObject *first = Py_None;
    for (Py_ssize_t row = 0; first && row < self->rows && is_gap(first); row++) {
        PyObject *value = object_at(self, row);
        first = value == Py_None ? first : value;
    }
    if (!first)
        return NULL;
    PyTypeObject *type = Py_TYPE(first);
    if ((PyObject *)type == self->column->date_type && !only_floats &&
        Py_REFCNT(first) < RECURRING_REFERENCES) {
        PyObject *to_ordinal = PyObject_GetAttrString((PyObject *)type, "toordinal");
        PyObject *result = to_ordinal ? read_alike(self, type, "tdD", 4, to_ordinal) : NULL;
        Py_XDECREF(to_ordinal);
        return result;
    }
    size_t width;
    const char format[2] = {number_format(first, &width)};
    if (!format[0] || (only_floats && !strchr("efg", format[0])))
        return NULL;
    return read_alike(self, type, format, width, NULL);
}

/* Turns a conversion's TypeError into one that names the column and the row. */
static void explain(const reader *self, int64_t first_row) {
    PyObject *type, *cause, *traceback;
    PyErr_Fetch(&type, &cause, &traceback);
    PyErr_NormalizeException(&type, &cause, &traceback);
    const objects *column = self->column;
    PyObject *error =
        PyObject_CallFunction(column->unreadable, first_row < 0 ? "OO" : "OOL", column->name, cause,
                              (long long)first_row + self->failed_row);
    if (error)
        PyErr_SetObject(PyExc_TypeError, error);
    Py_XDECREF(error);
    Py_XDECREF(type);
    Py_XDECREF(cause);
    Py_XDECREF(traceback);
}

PyObject *read_objects(const handle *source, Py_ssize_t start, Py_ssize_t rows, int64_t first_row,
                       bool as_text) {
    const objects *column = source->pointer;
    reader self = {.column = column, .list = column->list, .start = start, .rows = rows};
    if (!column->list) {
        self.stride = column->view.strides[0];
        self.pointers = (const char *)column->view.buf + start * self.stride;
    }
    PyObject *result = read_numbers(&self, as_text);
    if (!result && !PyErr_Occurred())
        result = read_texts(&self, !as_text);
    if (!result && PyErr_ExceptionMatches(PyExc_TypeError))
        explain(&self, first_row);
    Py_XDECREF(self.last_given);
    Py_XDECREF(self.last_converted);
    Py_XDECREF(self.dates);
    PyMem_Free(self.lists.bytes);
    return result;
}

PyMethodDef object_functions[] = {
    {"objects_open", (PyCFunction)(void (*)(void))objects_open, METH_FASTCALL, NULL},
    {0},
};
