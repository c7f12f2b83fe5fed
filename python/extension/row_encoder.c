/* encode_row. It is a method of a C base class, so that a call runs no Python code at all. */
#include "extension.h"

typedef struct {
    PyObject base;
    handle *encoder;
    PyObject *inputs; /* a tuple of names */
    Py_ssize_t input_count;
    Py_ssize_t output_count;
    double *values;
} row_encoder;

enum { INPUTS_ON_STACK = 32 };

typedef struct {
    PyObject *owner; /* keeps the key's bytes alive */
    list_writer list;
    char buffer[CATENC_KEY_BUFFER];
} key_room;

/* A new tuple of the row's values in input order. The subclass's _row_values reads any row that is
 * not a plain tuple, list or dict, and words the errors. */
static PyObject *row_values(row_encoder *self, PyObject *row) {
    PyObject *values = NULL;
    if (PyTuple_CheckExact(row)) {
        values = Py_NewRef(row);
    } else if (PyList_CheckExact(row)) {
        values = PyList_AsTuple(row);
    } else if (PyDict_CheckExact(row)) {
        values = PyTuple_New(self->input_count);
        for (Py_ssize_t i = 0; values && i < self->input_count; i++) {
            PyObject *value = PyDict_GetItemWithError(row, PyTuple_GetItem(self->inputs, i));
            if (!value || PyTuple_SetItem(values, i, Py_NewRef(value)) < 0)
                Py_CLEAR(values);
        }
    }
    if (values ? Py_SIZE(values) == self->input_count : PyErr_Occurred() != NULL)
        return values;
    Py_XDECREF(values);
    values = PyObject_CallMethod((PyObject *)self, "_row_values", "(O)", row);
    if (values && (!PyTuple_CheckExact(values) || Py_SIZE(values) != self->input_count)) {
        PyErr_SetString(PyExc_TypeError, "_row_values must return a value for each input");
        Py_CLEAR(values);
    }
    return values;
}

/* Asks the subclass's _row_key about an unusual value, so that an error can name its column. */
static bool read_key(row_encoder *self, Py_ssize_t input, PyObject *value, key_room *room,
                     catenc_text *key) {
    room->owner = NULL;
    int outcome = read_plain_value(value, room->buffer, key);
    if (outcome != 0)
        return outcome > 0;
    room->owner = PyObject_CallMethod((PyObject *)self, "_row_key", "nO", input, value);
    room->list = (list_writer){0};
    return read_converted_list_or_value(&room->list, room->owner, room->buffer, key);
}

/* No Python code can run between the transform and the last float, so threads that share the
 * encoder and its values cannot interleave. */
static PyObject *encode_keys(row_encoder *self, const catenc_text *keys) {
    const double *values = self->values; /* NULL for a model too wide, which the core refuses */
    const Py_ssize_t count = values ? self->output_count : 0;
    PyObject *result = PyList_New(count);
    if (!result)
        return NULL;
    catenc_error error;
    catenc_status status =
        catenc_encoder_transform_row(self->encoder->pointer, keys, self->values, &error);
    if (status != CATENC_OK && !succeeded(status, &error))
        Py_CLEAR(result);
    for (Py_ssize_t i = 0; result && i < count; i++) {
        PyObject *value = PyFloat_FromDouble(values[i]);
        if (!value || PyList_SetItem(result, i, value) < 0)
            Py_CLEAR(result);
    }
    return result;
}

static PyObject *encode_values(row_encoder *self, PyObject *values, catenc_text *keys,
                               key_room *rooms) {
    Py_ssize_t read = 0;
    bool ok = true;
    for (; ok && read < self->input_count; read++)
        ok = read_key(self, read, PyTuple_GetItem(values, read), &rooms[read], &keys[read]);
    PyObject *result = ok ? encode_keys(self, keys) : NULL;
    while (read-- > 0) {
        if (rooms[read].owner)
            PyMem_Free(rooms[read].list.bytes);
        Py_XDECREF(rooms[read].owner);
    }
    return result;
}

/* Counts its own arguments, since Python's complaint would name this class and give no remedy. */
static PyObject *encode_row(PyObject *object, PyObject *const *arguments, Py_ssize_t count,
                            PyObject *keywords) {
    row_encoder *self = (row_encoder *)object;
    const Py_ssize_t named = keywords ? PyTuple_Size(keywords) : 0;
    if (count + named != 1 ||
        (named && PyUnicode_CompareWithASCIIString(PyTuple_GetItem(keywords, 0), "row") != 0)) {
        PyErr_Format(PyExc_TypeError,
                     "encode_row takes the whole row as one argument: a dict with the keys %R, or "
                     "a list in that order",
                     self->inputs ? self->inputs : Py_None);
        return NULL;
    }
    PyObject *row = arguments[0];
    if (!self->encoder) {
        PyErr_SetString(PyExc_ValueError, "this model is empty; get one from catenc.load or a fit");
        return NULL;
    }
    PyObject *values = row_values(self, row);
    if (!values)
        return NULL;
    PyObject *result;
    if (self->input_count <= INPUTS_ON_STACK) {
        catenc_text keys[INPUTS_ON_STACK];
        key_room rooms[INPUTS_ON_STACK];
        result = encode_values(self, values, keys, rooms);
    } else {
        catenc_text *keys = PyMem_New(catenc_text, self->input_count);
        key_room *rooms = PyMem_New(key_room, self->input_count);
        result = keys && rooms ? encode_values(self, values, keys, rooms) : PyErr_NoMemory();
        PyMem_Free(keys);
        PyMem_Free(rooms);
    }
    Py_DECREF(values);
    return result;
}

/* (encoder, tuple of input names). Once set, they never change. */
static int row_encoder_init(PyObject *object, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    row_encoder *self = (row_encoder *)object;
    handle_argument encoder = {&encoder_tag, NULL};
    PyObject *inputs;
    if (!PyArg_ParseTuple(arguments, "O&O!", HANDLE(encoder), &PyTuple_Type, &inputs))
        return -1;
    const catenc_model *model = model_of(encoder.found);
    if (self->encoder || PyTuple_Size(inputs) != (Py_ssize_t)catenc_model_input_count(model)) {
        PyErr_SetString(PyExc_ValueError, "a model is set up once, with its own inputs");
        return -1;
    }
    self->input_count = PyTuple_Size(inputs);
    self->output_count = (Py_ssize_t)catenc_model_output_count(model);
    /* The core refuses a wider row before it writes anything. */
    if (self->output_count <= CATENC_MAX_DENSE_OUTPUTS)
        self->values = PyMem_New(double, self->output_count);
    if (!self->values && self->output_count <= CATENC_MAX_DENSE_OUTPUTS) {
        PyErr_NoMemory();
        return -1;
    }
    self->inputs = Py_NewRef(inputs);
    self->encoder = (handle *)Py_NewRef((PyObject *)encoder.found);
    return 0;
}

static void row_encoder_dealloc(PyObject *object) {
    row_encoder *self = (row_encoder *)object;
    PyTypeObject *type = Py_TYPE(object);
    Py_XDECREF((PyObject *)self->encoder);
    Py_XDECREF(self->inputs);
    PyMem_Free(self->values);
    (__extension__(freefunc) PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

static PyMethodDef methods[] = {
    {"encode_row", (PyCFunction)(void (*)(void))encode_row, METH_FASTCALL | METH_KEYWORDS,
     "encode_row($self, row)\n--\n\n"
     "Encode one new row: a mapping by column name, or a sequence in `inputs` order.\n\n"
     "Returns a float for each of `outputs`, the same as `transform` gives."},
    {0},
};

int add_row_encoder_type(PyObject *module) {
    PyType_Slot slots[] = {{Py_tp_init, __extension__(void *) row_encoder_init},
                           {Py_tp_dealloc, __extension__(void *) row_encoder_dealloc},
                           {Py_tp_methods, methods},
                           {0, NULL}};
    PyType_Spec spec = {"catenc._core.RowEncoder", sizeof(row_encoder), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    PyObject *type = PyType_FromSpec(&spec);
    int outcome = type ? PyModule_AddType(module, (PyTypeObject *)type) : -1;
    Py_XDECREF(type);
    return outcome;
}
