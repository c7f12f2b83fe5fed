/* Batches going in, and matrices coming out. */
#include "extension.h"

#include "base/parallel.h"

#include <stdlib.h>

typedef struct {
    catenc_batch *batch;
    Py_ssize_t rows;
} sized_batch;

static void free_batch(void *pointer) {
    sized_batch *self = pointer;
    catenc_batch_free(self->batch);
    PyMem_Free(self);
}

const handle_tag batch_tag = {"batch", free_batch};

catenc_batch *batch_of(const handle *batch) {
    return ((sized_batch *)batch->pointer)->batch;
}

PyObject *make_batch(int64_t first_row, Py_ssize_t rows, PyObject *arrays) {
    sized_batch *self = PyMem_Calloc(1, sizeof *self);
    PyObject *result = self ? wrap(&batch_tag, self, arrays) : PyErr_NoMemory();
    if (!result || !self)
        return NULL;
    self->rows = rows;
    catenc_error error;
    if (!succeeded(catenc_batch_create(first_row, rows, &self->batch, &error), &error))
        Py_CLEAR(result);
    return result;
}

static PyObject *batch_of_nothing(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    return make_batch(0, 0, NULL);
}

bool open_matrix(PyObject *target, Py_ssize_t rows, size_t outputs, matrix_view *view) {
    Py_buffer *dense = &view->buffer;
    if (PyObject_GetBuffer(target, dense, PyBUF_RECORDS) < 0)
        return false;
    const bool is_narrow = strcmp(dense->format, "f") == 0;
    if (dense->ndim != 2 || (!is_narrow && strcmp(dense->format, "d") != 0) ||
        dense->shape[0] != rows || dense->shape[1] != (Py_ssize_t)outputs) {
        PyBuffer_Release(dense);
        PyErr_SetString(PyExc_ValueError, "the output array has the wrong shape or type");
        return false;
    }
    view->matrix = (catenc_matrix){.layout = is_narrow ? CATENC_FLOAT32 : CATENC_FLOAT64,
                                   .values = dense->buf,
                                   .row_stride = dense->strides[0] / dense->itemsize,
                                   .column_stride = dense->strides[1] / dense->itemsize};
    return true;
}

Py_ssize_t rows_of(const handle *batch) {
    return ((sized_batch *)batch->pointer)->rows;
}

/* os.environ takes a microsecond to find that a name is not set. */
static PyObject *thread_share(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    const char *share = getenv("OMP_NUM_THREADS");
    return PyUnicode_DecodeFSDefault(share ? share : "");
}

static PyObject *usable_cpus(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    return PyLong_FromLong(ce_thread_count(0));
}

PyMethodDef batch_functions[] = {
    {"batch_of_nothing", batch_of_nothing, METH_NOARGS, NULL},
    {"usable_cpus", usable_cpus, METH_NOARGS, NULL},
    {"thread_share", thread_share, METH_NOARGS, NULL},
    {0},
};
