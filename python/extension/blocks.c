/* Memory from the core's own pages, for NumPy to make arrays in. */
#include "extension.h"

typedef struct {
    PyObject base;
    void *bytes;
    Py_ssize_t size;
} block;

static PyObject *make_block(PyTypeObject *type, void *bytes, Py_ssize_t size) {
    block *self = type ? (block *)PyType_GenericAlloc(type, 0) : NULL;
    if (!self) {
        catenc_bytes_free(bytes);
        return NULL;
    }
    self->bytes = bytes;
    self->size = size;
    return (PyObject *)self;
}

PyObject *adopt_block(PyObject *module, void *bytes, size_t size) {
    PyObject *type = PyErr_Occurred() ? NULL : PyObject_GetAttrString(module, "Block");
    PyObject *result = make_block((PyTypeObject *)type, bytes, (Py_ssize_t)size);
    Py_XDECREF(type);
    return result;
}

static PyObject *block_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "n", &size))
        return NULL;
    void *bytes = catenc_bytes_create((size_t)size);
    if (!bytes)
        return PyErr_Format(PyExc_MemoryError, "there is no room for an output of %zd bytes", size);
    return make_block(type, bytes, size);
}

static void block_dealloc(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    catenc_bytes_free(((block *)object)->bytes);
    PyObject_Free(object);
    Py_DECREF(type);
}

static int block_view(PyObject *object, Py_buffer *view, int flags) {
    const block *self = (block *)object;
    return PyBuffer_FillInfo(view, object, self->bytes, self->size, 0, flags);
}

int add_block_type(PyObject *module) {
    PyType_Slot slots[] = {{Py_tp_new, __extension__(void *) block_new},
                           {Py_tp_dealloc, __extension__(void *) block_dealloc},
                           {Py_bf_getbuffer, __extension__(void *) block_view},
                           {0, NULL}};
    PyType_Spec spec = {"catenc._core.Block", sizeof(block), 0, Py_TPFLAGS_DEFAULT, slots};
    PyObject *type = PyType_FromSpec(&spec);
    int status = type ? PyModule_AddType(module, (PyTypeObject *)type) : -1;
    Py_XDECREF(type);
    return status;
}
