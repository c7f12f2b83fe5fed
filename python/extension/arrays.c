/* Arrow arrays: taken from a producer, laid over a buffer, or built from Python objects. */
#include <errno.h>
#include <stdio.h>

#include "extension.h"

typedef struct {
    arrow_array arrow; /* first, so that this is an arrow_array too */
    /* For an array made here, which has no release callbacks: */
    char format[32];
    const void *buffers[3];
    Py_buffer views[2];
    void *allocated[3];
} owned_array;

static void free_array(void *pointer) {
    owned_array *self = pointer;
    if (self->arrow.array.release)
        self->arrow.array.release(&self->arrow.array);
    if (self->arrow.schema.release)
        self->arrow.schema.release(&self->arrow.schema);
    for (size_t i = 0; i < 2; i++)
        PyBuffer_Release(&self->views[i]);
    for (size_t i = 0; i < 3; i++)
        PyMem_Free(self->allocated[i]);
    PyMem_Free(self);
}

const handle_kind array_kind = {"array", free_array};

static PyObject *new_array(PyObject *borrowed, owned_array **array) {
    *array = PyMem_Calloc(1, sizeof **array);
    return *array ? wrap(&array_kind, *array, borrowed) : PyErr_NoMemory();
}

/* ---- From a producer ---- */

static void free_stream(void *pointer) {
    struct ArrowArrayStream *stream = pointer;
    if (stream->release)
        stream->release(stream);
    PyMem_Free(stream);
}

static const handle_kind stream_kind = {"stream", free_stream};

static PyObject *fail_used(void) {
    PyErr_SetString(PyExc_ValueError, "this Arrow data has been read already; make it again");
    return NULL;
}

static PyObject *stream_open(PyObject *module, PyObject *capsule) {
    (void)module;
    struct ArrowArrayStream *given = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    if (!given)
        return NULL;
    if (!given->release)
        return fail_used();
    struct ArrowArrayStream *stream = PyMem_Malloc(sizeof *stream);
    if (!stream)
        return PyErr_NoMemory();
    *stream = *given;
    given->release = NULL;
    return wrap(&stream_kind, stream, NULL);
}

/* Reads the schema and, if `reads_rows`, the next array. A producer may compute for a long time. */
static PyObject *read_stream(PyObject *object, bool reads_rows) {
    handle *source = unwrap(object, &stream_kind);
    owned_array *self;
    PyObject *result = source ? new_array(object, &self) : NULL;
    if (!result || !claim(source)) {
        Py_XDECREF(result);
        return NULL;
    }
    struct ArrowArrayStream *stream = source->pointer;
    PyThreadState *thread = PyEval_SaveThread();
    int code = stream->get_schema(stream, &self->arrow.schema);
    if (code == 0 && reads_rows)
        code = stream->get_next(stream, &self->arrow.array);
    PyEval_RestoreThread(thread);
    source->is_busy = false;
    if (code == 0 && (!reads_rows || self->arrow.array.release))
        return result;
    Py_DECREF(result);
    if (code == 0)
        Py_RETURN_NONE;
    const char *message = stream->get_last_error(stream);
    message = message ? message : strerror(code);
    PyErr_Format(strstr(message, "KeyboardInterrupt") ? PyExc_KeyboardInterrupt
                 : code == ENOMEM                     ? PyExc_MemoryError
                 : code == EIO                        ? PyExc_OSError
                                                      : PyExc_ValueError,
                 "the Arrow stream failed: %s", message);
    return NULL;
}

static PyObject *stream_next(PyObject *module, PyObject *stream) {
    (void)module;
    return read_stream(stream, true);
}

/* The names of a table's columns, or None for a stream of one column. */
static PyObject *stream_names(PyObject *module, PyObject *stream) {
    (void)module;
    PyObject *empty = read_stream(stream, false);
    if (!empty)
        return NULL;
    const struct ArrowSchema *schema = &((arrow_array *)((handle *)empty)->pointer)->schema;
    PyObject *names = strcmp(schema->format, "+s") == 0 ? PyList_New(0) : Py_NewRef(Py_None);
    for (int64_t i = 0; names && names != Py_None && i < schema->n_children; i++)
        if (!append_name(names, schema->children[i]->name ? schema->children[i]->name : ""))
            Py_CLEAR(names);
    Py_DECREF(empty);
    return names;
}

static PyObject *array_import(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsules[2];
    if (!PyArg_ParseTuple(arguments, "OO", &capsules[0], &capsules[1]))
        return NULL;
    struct ArrowSchema *schema = PyCapsule_GetPointer(capsules[0], "arrow_schema");
    struct ArrowArray *array = schema ? PyCapsule_GetPointer(capsules[1], "arrow_array") : NULL;
    if (!array)
        return NULL;
    if (!schema->release || !array->release)
        return fail_used();
    owned_array *self;
    PyObject *result = new_array(NULL, &self);
    if (result) {
        self->arrow = (arrow_array){*schema, *array};
        schema->release = NULL;
        array->release = NULL;
    }
    return result;
}

static PyObject *array_length(PyObject *module, PyObject *object) {
    (void)module;
    const handle *array = unwrap(object, &array_kind);
    return array ? PyLong_FromLongLong(((arrow_array *)array->pointer)->array.length) : NULL;
}

/* ---- Made here ---- */

static void describe(owned_array *self, const char *format, Py_ssize_t length, int buffer_count) {
    snprintf(self->format, sizeof self->format, "%s", format);
    self->arrow.schema.format = self->format;
    self->arrow.array = (struct ArrowArray){
        .length = length, .null_count = -1, .n_buffers = buffer_count, .buffers = self->buffers};
}

static bool view_buffer(owned_array *self, size_t place, PyObject *source, Py_ssize_t bits,
                        Py_ssize_t length) {
    if (source == Py_None)
        return true;
    if (PyObject_GetBuffer(source, &self->views[place], PyBUF_SIMPLE) < 0)
        return false;
    self->buffers[place] = self->views[place].buf;
    if (bits > 0 && length >= 0 && length <= self->views[place].len * 8 / bits)
        return true;
    PyErr_SetString(PyExc_ValueError, "a buffer is shorter than its column");
    return false;
}

/* (format, bits a value, length, values, validity bits or None, levels or None) */
static PyObject *array_of_buffer(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *format;
    Py_ssize_t bits, length;
    PyObject *values, *validity, *levels;
    if (!PyArg_ParseTuple(arguments, "snnOOO", &format, &bits, &length, &values, &validity,
                          &levels))
        return NULL;
    const handle *coded = levels == Py_None ? NULL : unwrap(levels, &array_kind);
    owned_array *self;
    PyObject *result = levels == Py_None || coded ? new_array(levels, &self) : NULL;
    if (!result)
        return NULL;
    describe(self, format, length, 2);
    if (coded) {
        self->arrow.schema.dictionary = &((arrow_array *)coded->pointer)->schema;
        self->arrow.array.dictionary = &((arrow_array *)coded->pointer)->array;
    }
    if (!view_buffer(self, 0, validity, 1, length) || !view_buffer(self, 1, values, bits, length))
        Py_CLEAR(result);
    return result;
}

/* Copies the keys, so that nothing depends on the objects once the GIL is released. */
static bool copy_keys(owned_array *self, PyObject *values, PyObject *convert, Py_ssize_t *row) {
    enum { PREFETCH_DISTANCE = 16 };
    Py_ssize_t length = (Py_ssize_t)self->arrow.array.length;
    uint8_t *validity = self->allocated[0];
    int64_t *offsets = self->allocated[1];
    size_t used = 0;
    size_t room = 0;
    for (*row = 0; *row < length; ++*row) {
        char buffer[CATENC_KEY_BUFFER];
        catenc_text text;
        PyObject *value = PyTuple_GetItem(values, *row);
        __builtin_prefetch(PyTuple_GetItem(values, Py_MIN(*row + PREFETCH_DISTANCE, length - 1)));
        int outcome = read_plain_value(value, buffer, &text);
        PyObject *kept = outcome == 0 ? PyObject_CallFunctionObjArgs(convert, value, NULL) : NULL;
        if (outcome <= 0 && !read_converted_value(kept, buffer, &text)) {
            Py_XDECREF(kept);
            return false;
        }
        if (used + text.length >= room) {
            room = 2 * (used + text.length) + 8 * (size_t)length;
            void *grown = PyMem_Realloc(self->allocated[2], room);
            if (!grown) {
                Py_XDECREF(kept);
                return PyErr_NoMemory();
            }
            self->allocated[2] = grown;
        }
        if (text.data) {
            memcpy((char *)self->allocated[2] + used, text.data, text.length);
            validity[*row / 8] |= (uint8_t)(1 << *row % 8);
            used += text.length;
        }
        offsets[*row + 1] = (int64_t)used;
        Py_XDECREF(kept);
    }
    return true;
}

/* (tuple of values, convert). On an exception, the list `failed_at` receives the row. */
static PyObject *array_of_objects(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *values, *convert, *failed_at;
    if (!PyArg_ParseTuple(arguments, "O!OO!", &PyTuple_Type, &values, &convert, &PyList_Type,
                          &failed_at))
        return NULL;
    owned_array *self;
    PyObject *result = new_array(NULL, &self);
    if (!result)
        return NULL;
    Py_ssize_t length = PyTuple_Size(values);
    Py_ssize_t row = 0;
    bool has_text = false; /* without any, a survey is to judge the column by its values */
    for (Py_ssize_t i = 0; i < length && !has_text; i++)
        has_text = PyUnicode_Check(PyTuple_GetItem(values, i));
    describe(self, has_text ? "U" : "Z", length, 3);
    self->allocated[0] = PyMem_Calloc((size_t)length / 8 + 1, 1);
    self->allocated[1] = PyMem_Calloc((size_t)length + 1, sizeof(int64_t));
    if (!self->allocated[0] || !self->allocated[1]) {
        PyErr_NoMemory();
    } else if (copy_keys(self, values, convert, &row)) {
        memcpy((void *)self->buffers, (const void *)self->allocated, sizeof self->buffers);
        return result;
    }
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    Py_XDECREF(PyObject_CallMethod(failed_at, "append", "n", row));
    PyErr_Restore(type, value, traceback);
    Py_DECREF(result);
    return NULL;
}

PyMethodDef array_functions[] = {
    {"stream_open", stream_open, METH_O, NULL},
    {"stream_names", stream_names, METH_O, NULL},
    {"stream_next", stream_next, METH_O, NULL},
    {"array_import", array_import, METH_VARARGS, NULL},
    {"array_length", array_length, METH_O, NULL},
    {"array_of_buffer", array_of_buffer, METH_VARARGS, NULL},
    {"array_of_objects", array_of_objects, METH_VARARGS, NULL},
    {0},
};
